"""What the benchmarks share: a client for the server, timers, and the table of results."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
CASES = ROOT / "tests" / "cases"
KERNELS = ROOT / "tests" / "bench" / "kernels"
PROGRAM = ROOT / "build" / "cuda-mcp"


class Server:
    """A cuda-mcp on stdio, with an empty cache of its own."""

    def __init__(self):
        self.cache = tempfile.TemporaryDirectory()
        self.process = subprocess.Popen(
            [PROGRAM],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            cwd=ROOT,
            env={**os.environ, "XDG_CACHE_HOME": self.cache.name},
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.stdin.close()
        self.process.wait()
        self.cache.cleanup()

    def request(self, method, params):
        message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        self.process.stdin.write(json.dumps(message).encode() + b"\n")
        self.process.stdin.flush()
        return json.loads(self.process.stdout.readline())["result"]

    def call(self, tool, **arguments):
        """The report, which must be a pass: a fast failure is not a result."""
        result = self.request("tools/call", {"name": tool, "arguments": {**arguments, "format": "json"}})
        report = result.get("structuredContent", {})
        if report.get("verdict") != "pass":
            sys.exit(f"{tool} did not pass: {result['content'][0]['text']}")
        return report


def run(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


def median_ms(action, rounds):
    """Calls action(0), action(1), ... and returns their median time."""
    times = []
    for index in range(rounds):
        start = time.perf_counter()
        action(index)
        times.append((time.perf_counter() - start) * 1e3)
    return statistics.median(times)


class Results:
    def __init__(self):
        self.missed = 0

    def add(self, name, figures, target=None, met=True):
        self.missed += not met
        judgement = f"target {target}: {'met' if met else 'MISSED'}" if target else ""
        print(f"{name:34} {figures:62} {judgement}", flush=True)

    def against(self, name, ours_ms, peer, peer_ms, factor):
        figures = f"{ours_ms:.1f} ms; {peer} {peer_ms:.0f} ms; {peer_ms / ours_ms:.1f}x"
        self.add(name, figures, f"{factor}x", peer_ms / ours_ms >= factor)

    def below(self, name, value, unit, limit):
        self.add(name, f"{value:.2f} {unit}", f"under {limit} {unit}", value < limit)

    def exit(self):
        sys.exit(1 if self.missed else 0)
