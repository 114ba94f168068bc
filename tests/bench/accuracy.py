"""cuda_profile's figures beside ncu's, for the same launches from a cold cache. Needs a GPU."""

import csv
import statistics
import sys

from harness import CASES, PROGRAM, Results, Server, run

DURATION = "gpu__time_duration.sum"
NCU_ROUNDS = 3


def ncu_figures(file, kernel, metrics):
    """ncu profiles the launch inside `cuda-mcp run`, so both tools see the same code and data."""
    rounds = []
    for _ in range(NCU_ROUNDS):
        output = run(
            *("ncu", "--target-processes", "all", "--clock-control", "none", "--cache-control", "all"),
            *("--kernel-name", kernel, "--metrics", ",".join(metrics), "--csv", "--print-units", "base"),
            *(PROGRAM, "run", file),
        )
        rows = csv.DictReader(line for line in output.splitlines() if line.startswith('"'))
        rounds.append({row["Metric Name"]: float(row["Metric Value"].replace(",", "")) for row in rows})
    return {metric: statistics.median(values[metric] for values in rounds) for metric in metrics}


def difference(metric, ours, theirs):
    """Relative, with a floor under figures so near zero that they are noise in both tools."""
    floor = 10 if "pct" in metric else 2**22 if "bytes" in metric else 1000 if metric.endswith(".sum") else 1
    return abs(ours - theirs) / max(abs(theirs), floor)


files = sys.argv[1:] or sorted(map(str, (CASES / "slow").glob("*.cu")))
with Server() as server:
    reports = {file: server.call("cuda_profile", file=file) for file in files}
results = Results()
for file, report in reports.items():
    name, ours = file.rsplit("/")[-1], report["counters"]
    theirs = ncu_figures(file, report["launch"]["name"], list(ours))
    gap = report["time_us"] * 1e3 / theirs[DURATION] - 1
    figures = f"{report['time_us']:.2f} us; ncu {theirs[DURATION] / 1e3:.2f} us; {gap:+.1%}"
    results.add(f"{name} time", figures, "3%", abs(gap) <= 0.03)
    gaps = sorted(
        ((difference(metric, ours[metric], theirs[metric]), metric) for metric in ours), reverse=True
    )
    results.add(f"{name} counters", f"worst of {len(gaps)}: {gaps[0][0]:.1%}", "5%", gaps[0][0] <= 0.05)
    for gap, metric in gaps:
        if gap > 0.05:
            print(f"    {metric}: {ours[metric]:.5g}; ncu {theirs[metric]:.5g}")
results.exit()
