"""From an edit to a memory analysis of a 4096 x 4096 transpose. With `--gpu`, with a GPU's counters too."""

import itertools
import sys

from harness import CASES, Results, Server, median_ms

ORIGINAL = (CASES / "slow" / "bank_conflicts.cu").read_text()
edits = itertools.count(1)  # Each gives other machine code, and keeps the conflict.


def analyze(device):
    source = ORIGINAL.replace("int n) {", f"int n) {{ if (n == -{next(edits)}) return;")
    report = server.call("cuda_analyze_memory", source=source, device=device)
    assert report["findings"][0]["rule"] == "bank-conflict", report
    assert (device == "emulator") != ("l2_hit_rate" in report["memory"]), report


results = Results()
with Server() as server:
    rows = [("on the emulator", "emulator", 200)]
    if "--gpu" in sys.argv:
        rows += [("with the GPU's counters", "auto", 500), ("counted on the GPU", "0", None)]
    for name, device, limit in rows:
        analyze(device)
        time = median_ms(lambda _, device=device: analyze(device), 9)
        results.below(name, time, "ms", limit) if limit else results.add(name, f"{time:.0f} ms")
results.exit()
