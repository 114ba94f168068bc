"""The emulator's execution time alone, beside Oclgrind's. Needs no GPU; `--alone` leaves Oclgrind out."""

import statistics
import sys

from harness import CASES, KERNELS, Results, Server
from oclgrind import oclgrind_ms

MATMUL = CASES / "memory" / "matmul_tiled.cu"


def emulator_ms(file, n=None, flags=()):
    arguments = {"file": str(file), "device": "emulator", "detail": "full", "flags": flags}
    reports = [server.call("cuda_run", **arguments, set={"n": n} if n else {}) for _ in range(5)]
    return statistics.median(report["emulation"]["seconds"] for report in reports) * 1e3


results = Results()
with Server() as server:
    if "--alone" not in sys.argv:
        for kernel, n in [
            ("matmul", 256),
            ("mandelbrot", 256),
            ("sparse_rows", 1 << 16),
            ("histogram", 1 << 20),
        ]:
            ours = emulator_ms(MATMUL if kernel == "matmul" else KERNELS / f"{kernel}.cu", n)
            results.against(f"{kernel}, n = {n}", ours, "Oclgrind", oclgrind_ms(kernel, n), 200)
    results.below("matmul, n = 1024", emulator_ms(MATMUL, 1024) / 1e3, "s", 3)
    results.add("matmul with -G, n = 256", f"{emulator_ms(MATMUL, 256, ['-G']):.1f} ms")
    for file in sorted(KERNELS.glob("*.cu")):
        results.add(
            file.stem, f"{emulator_ms(file):.1f} ms; with -G {emulator_ms(file, None, ['-G']):.1f} ms"
        )
results.exit()
