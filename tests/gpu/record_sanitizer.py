"""Saves what compute-sanitizer's four tools print for sample kernels, and cuda_debug's reports, in a folder.

Usage: record_sanitizer.py FOLDER [FILE.cu ...]
"""

import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "bench"))
from harness import CASES, PROGRAM, ROOT  # noqa: E402

BUGS = "curvature pack_values gemv running_median transpose block_sum reverse_runs causal_scores column_sums"
SANITIZER = shutil.which("compute-sanitizer") or "/usr/local/cuda/bin/compute-sanitizer"
# Its second argument is the tool's name.
WRAPPER = f"""#!/bin/sh
[ "$1" = --help ] && exec {shlex.quote(SANITIZER)} --help
{shlex.quote(SANITIZER)} "$@" 2>&1 | tee "$RECORD.$2.log"
"""


def shorten(log):
    """Keeps three errors and the summary, with paths from the repository's root."""
    errors = log.read_text().replace(f"{ROOT}/", "").split("========= \n")
    log.write_text("========= \n".join(errors if len(errors) <= 5 else errors[:3] + errors[-1:]))


def record(source):
    stem = folder / source.stem
    with open(f"{stem}.report", "w") as report:
        subprocess.run(
            [PROGRAM, "debug", source, "--sanitize", "--timeout_s", "20"],
            stdout=report,
            stderr=subprocess.STDOUT,
            cwd=ROOT,
            env={**os.environ, "CUDA_MCP_SANITIZER": str(wrapper), "RECORD": str(stem)},
        )
    for log in folder.glob(f"{source.stem}.*.log"):
        shorten(log)


folder = Path(sys.argv[1]).resolve()
folder.mkdir(parents=True, exist_ok=True)
sources = [Path(name).resolve() for name in sys.argv[2:]]
with tempfile.TemporaryDirectory() as temporary, ThreadPoolExecutor(3) as pool:
    wrapper = Path(temporary) / "compute-sanitizer"
    wrapper.write_text(WRAPPER)
    wrapper.chmod(0o700)
    list(pool.map(record, sources or [CASES / "bugs" / f"{name}.cu" for name in BUGS.split()]))
