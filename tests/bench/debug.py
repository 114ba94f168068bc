"""cuda_debug beside Oclgrind, and its memory. With `--gpu`, beside compute-sanitizer."""

import itertools
import re
import shutil
import sys
import tempfile
from pathlib import Path

from harness import CASES, ROOT, Results, Server, median_ms, run
from oclgrind import oclgrind_ms

results = Results()


def beside_oclgrind():
    with Server() as server:
        arguments = {"file": str(CASES / "memory" / "matmul_tiled.cu"), "set": {"n": 256}}
        server.call("cuda_debug", **arguments)
        ours = median_ms(lambda _: server.call("cuda_debug", **arguments), 7)
    results.against(
        "matmul, n = 256", ours, "Oclgrind --data-races", oclgrind_ms("matmul", 256, "--data-races"), 50
    )


def peak_bytes(tool, **arguments):
    """Of the emulator's process, in a server of its own."""
    with Server() as server:
        server.call(tool, device="emulator", **arguments)
        threads = Path(f"/proc/{server.process.pid}/task").iterdir()
        children = [pid for thread in threads for pid in (thread / "children").read_text().split()]
        emulators = [pid for pid in children if "emulator" in Path(f"/proc/{pid}/cmdline").read_text()]
        statuses = [Path(f"/proc/{pid}/status").read_text() for pid in emulators]
        return 1024 * max(int(re.search(r"VmHWM:\s*(\d+)", each)[1]) for each in statuses)


def memory():
    n = 2048
    arguments = {"file": str(CASES / "bugs" / "transpose.cu"), "set": {"n": n, "FIXED": 1}}
    added = peak_bytes("cuda_debug", **arguments) - peak_bytes("cuda_run", **arguments)
    results.below("checkers' memory, transpose", added / (2 * 4 * n * n), "times the bytes touched", 4)


def beside_sanitizer():
    original = (CASES / "bugs" / "transpose.cu").read_text().replace("#define FIXED 0", "#define FIXED 1")
    paddings = itertools.count(33)
    with tempfile.TemporaryDirectory() as name, Server() as server:
        folder = Path(name)
        shutil.copy(ROOT / "tests" / "bench" / "transpose_main.cu", folder)
        target = server.call("cuda_debug", source=original)["target"]

        def edit():
            (folder / "kernel.cu").write_text(original.replace("[32][33]", f"[32][{next(paddings) + 1}]"))
            return str(folder / "kernel.cu")

        def peer(_):
            edit()
            run(
                "nvcc",
                f"-arch={target}",
                "-lineinfo",
                "-DN=64",
                "transpose_main.cu",
                "-o",
                "program",
                cwd=folder,
            )
            for tool in ("memcheck", "racecheck", "synccheck", "initcheck"):
                run("compute-sanitizer", "--tool", tool, "--error-exitcode", "1", "./program", cwd=folder)

        ours = median_ms(lambda _: server.call("cuda_debug", file=edit()), 21)
        results.against("edit to verdict", ours, "nvcc + four sanitizers", median_ms(peer, 3), 15)


if "--gpu" in sys.argv:
    beside_sanitizer()
else:
    beside_oclgrind()
    memory()
results.exit()
