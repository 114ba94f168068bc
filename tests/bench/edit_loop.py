"""From an edit to its checked result and to its profile, beside nvcc and ncu. Needs a GPU."""

import itertools
import shutil
import tempfile
from pathlib import Path

from harness import CASES, ROOT, Results, Server, median_ms, run

ORIGINAL = (CASES / "slow" / "bank_conflicts.cu").read_text()
paddings = itertools.count(33)

results = Results()
with tempfile.TemporaryDirectory() as name, Server() as server:
    folder = Path(name)
    shutil.copy(ROOT / "tests" / "bench" / "transpose_main.cu", folder)
    target = server.call("cuda_profile", source=ORIGINAL)["target"]

    def edit():
        """Changes the machine code, so that no cache has seen it."""
        (folder / "kernel.cu").write_text(ORIGINAL.replace("[32][32]", f"[32][{next(paddings)}]"))
        return str(folder / "kernel.cu")

    def build_and(*command):
        edit()
        run(
            "nvcc",
            f"-arch={target}",
            "-lineinfo",
            "-DN=4096",
            "transpose_main.cu",
            "-o",
            "program",
            cwd=folder,
        )
        run(*command, "./program", cwd=folder)

    def profile(_):
        report = server.call("cuda_profile", file=edit())
        assert report["counters"] and report["lines"], report

    ours = median_ms(lambda _: server.call("cuda_run", file=edit()), 21)
    results.against("edit to checked result", ours, "nvcc + program", median_ms(lambda _: build_and(), 5), 15)
    ncu = ("ncu", "--set", "full", "--clock-control", "none", "--kernel-name", "transpose")
    ours = median_ms(profile, 11)
    results.against(
        "edit to profile", ours, "nvcc + ncu --set full", median_ms(lambda _: build_and(*ncu), 3), 10
    )
results.exit()
