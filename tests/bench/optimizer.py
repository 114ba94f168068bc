"""The optimizer's targets, on a GPU. Arguments pick among: edit, verdicts, tune, optimize.

The peers are CuPy with Triton's do_bench, and Kernel Tuner. One that is not installed is left out.
"""

import itertools
import json
import sys
import tempfile
import time
from importlib.util import find_spec
from pathlib import Path

from harness import CASES, Results, Server, median_ms

TRANSPOSE = (CASES / "slow" / "bank_conflicts.cu").read_text()
MATMUL = CASES / "tune" / "matmul.cu"
SPACE = {"BX": [16, 32], "BY": [4, 8, 16], "TX": [1, 2, 4, 8], "TY": [1, 2, 4, 8], "BK": [8, 16]}
SPINNER = """/* launch
int n = 132 * 256; float y[n];
spin<<<n / 256, 256>>>(y);
expect y[i] = -0.5;
*/
__global__ void spin(float *y) {
  float v = threadIdx.x * 1e-3f;
  for (int t = 0; t < STEPS; t++) v = v * v - 0.74f;
  y[blockIdx.x * 256 + threadIdx.x] = fabsf(v + 0.5f) < 0.1f ? -0.5f : v;
}"""
results = Results()


def saved(folder, name, text):
    (Path(folder) / name).write_text(text)
    return str(Path(folder) / name)


def edit():
    paddings = itertools.count(33)

    def source():
        return TRANSPOSE.replace("[32][32]", f"[32][{next(paddings)}]")

    with Server() as server:
        server.call("cuda_benchmark", source=source())
        ours = median_ms(lambda _: server.call("cuda_benchmark", source=source()), 21)
    results.below("edit to checked timing", ours, "ms", 75)
    if not (find_spec("cupy") and find_spec("triton")):
        return
    import cupy
    from triton.testing import do_bench

    x = cupy.random.rand(4096, 4096, dtype=cupy.float32)
    y = cupy.empty_like(x)

    def peer(_):
        kernel = cupy.RawKernel(source().replace("__global__", 'extern "C" __global__'), "transpose")
        do_bench(lambda: kernel((128, 128), (32, 8), (y, x, cupy.int32(4096))))

    peer(0)
    results.against("edit to checked timing", ours, "CuPy + do_bench", median_ms(peer, 11), 2)


def verdicts():
    with tempfile.TemporaryDirectory() as folder, Server() as server:

        def count(baseline, source, wanted):
            file = saved(folder, "baseline.cu", baseline)
            reports = [server.call("cuda_benchmark", source=source, baseline=file) for _ in range(100)]
            figures = f"{reports[0]['time_us']:.0f} us, {reports[0]['speedup']:.3f}x"
            return sum(report["comparison"] in wanted for report in reports), figures

        spinner, longer = SPINNER.replace("STEPS", "48000"), SPINNER.replace("STEPS", "49440")
        for name, source in (("transpose", TRANSPOSE), ("spinner", spinner)):
            wrong, figures = count(source, source, ("faster", "slower"))
            results.add(f"{name} against itself", f"{wrong} of 100 differ; {figures}", "1", wrong <= 1)
        found, figures = count(longer, spinner, ("faster",))
        results.add("3% less work", f"{found} of 100 find it; {figures}", "95", found >= 95)


def kernel_tuner_s():
    import kernel_tuner
    import numpy

    n = 2048
    a, b = (numpy.random.rand(n, n).astype(numpy.float32) for _ in range(2))
    lines = [line for line in MATMUL.read_text().splitlines() if not line.startswith("#define")]
    start = time.perf_counter()
    kernel_tuner.tune_kernel(
        "matmul",
        "\n".join(lines),
        (n, n),
        [numpy.zeros_like(a), a, b, numpy.int32(n)],
        SPACE,
        block_size_names=["BX", "BY"],
        grid_div_x=["BX", "TX"],
        grid_div_y=["BY", "TY"],
        answer=[a @ b, None, None, None],
        atol=0.1,
        lang="cupy",
        quiet=True,
    )
    return time.perf_counter() - start


def tune():
    start = time.perf_counter()
    with Server() as server:
        report = server.call("cuda_tune", file=str(MATMUL), space=SPACE, detail="full")
        seconds = time.perf_counter() - start
        assert len(report["ranking"]) == 192, report
        results.below("192 configurations, cold", seconds, "s", 3.7)
        times = [
            server.call("cuda_benchmark", file=str(MATMUL), set=each["set"])["time_us"]
            for each in report["ranking"]
        ]
    behind = 100 * (times[0] / min(times) - 1)
    results.below(f"the winner, at {times[0]:.0f} us", behind, "% behind the best", 2)
    if find_spec("kernel_tuner"):
        results.against("192 configurations, cold", seconds * 1e3, "Kernel Tuner", kernel_tuner_s() * 1e3, 10)


def optimize():
    expected = json.loads((CASES / "slow" / "expected.json").read_text())
    with Server() as server:
        for name, case in expected.items():
            file = CASES / "slow" / name
            repaired = file.read_text()
            for old, new in case["repair"]:
                repaired = repaired.replace(old, new, 1)
            start = time.perf_counter()
            report = server.call("cuda_optimize", file=str(file))
            seconds = time.perf_counter() - start
            listed = server.call("cuda_benchmark", source=repaired, baseline=str(file))["speedup"]
            figures = f"{report['speedup']:.2f}x in {seconds:.1f} s; the listed repair {listed:.2f}x"
            results.add(name, figures, "90%, in 10 s", report["speedup"] >= 0.9 * listed and seconds < 10)
        diff = server.call("cuda_optimize", source=TRANSPOSE.replace("[32][32]", "[32][33]"))["diff"]
        results.add("a kernel at the roof", "changed" if diff else "unchanged", "unchanged", not diff)


for part in (edit, verdicts, tune, optimize):
    if len(sys.argv) == 1 or part.__name__ in sys.argv:
        part()
results.exit()
