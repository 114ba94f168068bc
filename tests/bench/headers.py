"""An edit to a kernel that has large headers, through a warm server, beside NVRTC alone. Needs no GPU."""

import ctypes
import itertools
import statistics
import time
from pathlib import Path

from harness import Results, Server, median_ms

TARGET = "sm_90"
ROUNDS = 7
KERNELS = {
    "cooperative groups": """
        #include <cooperative_groups.h>
        #include <cooperative_groups/reduce.h>
        namespace cg = cooperative_groups;
        __global__ void total(float *sum, const float *x) {
          auto warp = cg::tiled_partition<32>(cg::this_thread_block());
          float value = cg::reduce(warp, EDIT * x[blockIdx.x * blockDim.x + threadIdx.x], cg::plus<float>());
          if (warp.thread_rank() == 0) atomicAdd(sum, value);
        }""",
    "CUB": """
        #include <cub/block/block_reduce.cuh>
        __global__ void total(float *sum, const float *x) {
          using Reduce = cub::BlockReduce<float, 256>;
          __shared__ Reduce::TempStorage storage;
          float value = Reduce(storage).Sum(EDIT * x[blockIdx.x * blockDim.x + threadIdx.x]);
          if (threadIdx.x == 0) atomicAdd(sum, value);
        }""",
}
edits = itertools.count(2)


def edited(kernel):
    """Changes the machine code, so that no cache has seen it."""
    return kernel.replace("EDIT", str(next(edits)))


class Nvrtc:
    """The server's own NVRTC, warm in this process."""

    def __init__(self, toolkit):
        path = Path(toolkit["nvrtc_path"])
        for builtins in path.parent.glob("libnvrtc-builtins.so.*"):
            ctypes.CDLL(builtins)
        self.library = ctypes.CDLL(path)
        include = path.parents[1] / "include"
        options = [f"-arch={TARGET}", "-lineinfo", f"-I{include}", f"-I{include}/cccl"]
        if [int(part) for part in toolkit["nvrtc"].split(".")] >= [12, 9]:
            options.append("-no-cache")
        self.options = (ctypes.c_char_p * len(options))(*(option.encode() for option in options))

    def compile(self, source):
        program = ctypes.c_void_p()
        self.library.nvrtcCreateProgram(ctypes.byref(program), source.encode(), b"total.cu", 0, None, None)
        assert self.library.nvrtcCompileProgram(program, len(self.options), self.options) == 0
        self.library.nvrtcDestroyProgram(ctypes.byref(program))


def measure(name, kernel):
    def ours(_):
        server.call("cuda_compile", source=edited(kernel), target=TARGET)

    first_ms = median_ms(ours, 1)
    time.sleep(3)  # The server precompiles the headers while its caller thinks.
    pairs = [
        (median_ms(ours, 1), median_ms(lambda _: nvrtc.compile(edited(kernel)), 1)) for _ in range(ROUNDS)
    ]
    ours_ms, plain_ms = (statistics.median(times) for times in zip(*pairs, strict=True))
    results.add(f"{name}: first compile", f"{first_ms:.0f} ms")
    results.against(f"{name}: an edit", ours_ms, "NVRTC", plain_ms, 5)


results = Results()
with Server() as server:
    nvrtc = Nvrtc(server.call("cuda_gpu_list")["toolkit"])
    for item in KERNELS.items():
        measure(*item)
results.exit()
