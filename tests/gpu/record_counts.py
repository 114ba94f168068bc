"""Prints tests/cases/counted/expected.json: Nsight Compute's counts for each kernel there.

Usage: record_counts.py REPORT.ncu-rep, which is written too.
"""

import csv
import json
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "bench"))
from harness import CASES, Server, run  # noqa: E402

METRICS = {
    "global_sectors": "memory_l2_theoretical_sectors_global",
    "local_sectors": "memory_l2_theoretical_sectors_local",
    "shared_wavefronts": "memory_l1_wavefronts_shared",
    "shared_wavefronts_ideal": "memory_l1_wavefronts_shared_ideal",
}
FILES = sorted((CASES / "counted").glob("*.cu"))

if sys.argv[1] == "--run":
    with Server() as server:
        for file in FILES:
            server.call("cuda_run", file=str(file))
    sys.exit()

run(
    *(
        "ncu",
        "--target-processes",
        "all",
        "--clock-control",
        "none",
        "--kernel-name",
        "regex:^(?!cuda_mcp_|script_)",
    ),
    *(
        "--metrics",
        ",".join([*METRICS.values(), "memory_l2_theoretical_sectors_global_ideal", "inst_executed"]),
        "--force-overwrite",
        "--export",
        sys.argv[1],
        sys.executable,
        __file__,
        "--run",
    ),
)
table = run("ncu", "--import", sys.argv[1], "--page", "raw", "--csv", "--print-units", "base")
rows = list(csv.DictReader(table.splitlines()))[1:]  # The first has the units.
records = [
    f'  "{file.name}": '
    + json.dumps(
        {key: int(float(row.get(metric, "").replace(",", "") or 0)) for key, metric in METRICS.items()}
    )
    for file, row in zip(FILES, rows, strict=True)
]
print("{\n" + ",\n".join(records) + "\n}")
