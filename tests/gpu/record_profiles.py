"""Prints tests/cases/slow/profiles.json: the GPU's evidence for each slow case and for its repair."""

import json
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "bench"))
from harness import CASES, Server  # noqa: E402

EVIDENCE = ("device", "target", "time_us", "counters", "lines")

records = []
with Server() as server:
    for name, case in json.loads((CASES / "slow" / "expected.json").read_text()).items():
        source = repaired = (CASES / "slow" / name).read_text()
        for old, new in case["repair"]:
            repaired = repaired.replace(old, new)
        for key, text in ((name, source), (f"{name} repaired", repaired)):
            report = server.call("cuda_profile", source=text, detail="full")
            records.append(f"{json.dumps(key)}: {json.dumps({field: report[field] for field in EVIDENCE})}")
print("{\n" + ",\n".join(records) + "\n}")
