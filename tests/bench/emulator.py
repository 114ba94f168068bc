"""The emulator's execution time alone, beside Oclgrind's. Needs no GPU; `--alone` leaves Oclgrind out."""

import random
import statistics
import sys
import tempfile
from pathlib import Path

from harness import CASES, ROOT, Results, Server, median_ms, run

KERNELS = ROOT / "tests" / "bench" / "kernels"
MATMUL = CASES / "memory" / "matmul_tiled.cu"


def floats(count):
    return f"<size={4 * count} float fill=0.5>"


def integers(count, below):
    return f"<size={4 * count} int> " + " ".join(str(random.randrange(below)) for _ in range(count))


def scalar(value):
    return f"<size=4 int> {value}"


# For each kernel and n: Oclgrind's global size, local size and arguments.
TWINS = {
    "matmul": lambda n: ((n, n), (32, 32), [floats(n * n)] * 3 + [scalar(n)]),
    "mandelbrot": lambda n: (
        (n, n),
        (16, 16),
        [floats(n * n).replace("float fill=0.5", "int fill=0"), scalar(n)],
    ),
    "sparse_rows": lambda n: ((n, 1), (256, 1), [floats(n), floats(n), integers(16 * n, n), scalar(n)]),
    "histogram": lambda n: ((n // 16, 1), (256, 1), [integers(256, 1), integers(n, 256)]),
}


def oclgrind_ms(kernel, n):
    """Less the time of one work-group with the same arguments, which is mostly compiling and reading them."""
    whole, group, arguments = TWINS[kernel](n)

    def timed(size):
        lines = [KERNELS / "twins.cl", kernel, "{} {} 1".format(*size), "{} {} 1".format(*group), *arguments]
        with tempfile.TemporaryDirectory() as folder:
            simulation = Path(folder) / "launch.sim"
            simulation.write_text("\n".join(map(str, lines)) + "\n")
            return median_ms(lambda _: run("oclgrind-kernel", simulation), 1)

    return timed(whole) - timed(group)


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
