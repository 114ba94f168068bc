"""What the server costs by itself. Needs no GPU."""

import re
import statistics
import time
from pathlib import Path

from harness import Results, Server, median_ms

results = Results()
start_ms, resident_mib = [], []
for _ in range(21):
    start = time.perf_counter()
    with Server() as server:
        client = {"name": "bench", "version": "1"}
        server.request(
            "initialize", {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}
        )
        server.request("tools/list", {})
        start_ms.append((time.perf_counter() - start) * 1e3)
        status = Path(f"/proc/{server.process.pid}/status").read_text()
        resident_mib.append(int(re.search(r"VmHWM:\s*(\d+)", status)[1]) / 1024)
results.below("start to tools/list", statistics.median(start_ms), "ms", 10)
results.below("peak memory by then", max(resident_mib), "MiB", 10)

with Server() as server:
    repeat_ms = median_ms(
        lambda _: server.call("cuda_compile", file="tests/cases/slow/bank_conflicts.cu"), 101
    )
results.below("repeated compile", repeat_ms, "ms", 2)
results.exit()
