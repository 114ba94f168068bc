"""Compiles real .cu files beside `nvcc -cubin`, and looks for kernels that only nvcc finds. Needs no GPU.

Each line of standard input is a file and its flags, as a shell would split them.
"""

import re
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from harness import Results, Server, run

TARGET = "sm_90"


def timed(action, *arguments):
    start = time.perf_counter()
    return action(*arguments), (time.perf_counter() - start) * 1e3


def nvcc_kernels(file, flags):
    """Their names without template arguments, or None if it does not compile."""
    with tempfile.TemporaryDirectory() as folder:
        command = [
            "nvcc",
            f"-arch={TARGET}",
            "-cubin",
            "-Xptxas=-v",
            *flags,
            file,
            "-o",
            Path(folder) / "out",
        ]
        done = subprocess.run(command, capture_output=True, text=True)
    return None if done.returncode else re.findall(r"entry function '([^']*)'", done.stderr)


def lost_kernels(symbols, report):
    """A library's own kernels, which only host code launches, are not the file's."""
    names = {
        re.sub(r"^void |[<(].*", "", name.replace("(anonymous namespace)::", ""))
        for name in run("c++filt", *symbols, "_").splitlines()[:-1]
    }
    known = " ".join(
        [kernel["name"] for kernel in report["kernels"]] + [item["message"] for item in report["findings"]]
    )
    return [
        name for name in names if not re.match(r"(cub|thrust)\b", name) and name.split("::")[-1] not in known
    ]


compiled, through_nvcc, times, files = 0, 0, [], [shlex.split(line) for line in sys.stdin]
with Server() as server:
    server.call("cuda_compile", source="__global__ void warm() {}")
    for file, *flags in files:
        arguments = {"file": file, "flags": flags, "target": TARGET, "format": "json", "detail": "full"}
        result, ours_ms = timed(
            server.request, "tools/call", {"name": "cuda_compile", "arguments": arguments}
        )
        report = result.get("structuredContent", {"findings": [{"message": result["content"][0]["text"]}]})
        symbols, theirs_ms = timed(nvcc_kernels, file, flags)
        if "kernels" not in report:
            peer = "" if symbols is None else "; nvcc compiles it"
            print(f"{file}: {report['findings'][0]['message'][:120]}{peer}")
        elif lost := lost_kernels(symbols or [], report):
            print(f"{file}: lost {', '.join(lost)}")
        else:
            compiled += 1
            through_nvcc += any(finding["rule"] == "compiler" for finding in report["findings"])
            times += [] if symbols is None else [(ours_ms, theirs_ms)]

results = Results()
for name, count, share in (
    ("with no kernel lost", compiled, 0.97),
    ("without nvcc", compiled - through_nvcc, 0.9),
):
    results.add(name, f"{count} of {len(files)}", f"{share:.0%}", count >= share * len(files))
ours, theirs = (statistics.median(side) for side in zip(*times, strict=True))
results.against(f"median of {len(times)} that both compile", ours, "nvcc -cubin", theirs, 5)
results.exit()
