"""Times the OpenCL twins of the benchmark kernels on Oclgrind."""

import random
import tempfile
from pathlib import Path

from harness import KERNELS, median_ms, run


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


def oclgrind_ms(kernel, n, *options):
    """Less the time of one work-group with the same arguments, which is mostly compiling and reading them."""
    whole, group, arguments = TWINS[kernel](n)

    def timed(size):
        lines = [KERNELS / "twins.cl", kernel, "{} {} 1".format(*size), "{} {} 1".format(*group), *arguments]
        with tempfile.TemporaryDirectory() as folder:
            simulation = Path(folder) / "launch.sim"
            simulation.write_text("\n".join(map(str, lines)) + "\n")
            return median_ms(lambda _: run("oclgrind-kernel", *options, simulation), 1)

    return timed(whole) - timed(group)
