"""Checks the JSON of `compass report` for a run on the given number of ranks."""

import json
import os
import sys

ranks, run = int(sys.argv[1]), json.load(sys.stdin)["run"]
processes = run["processes"]
assert [process["name"] for process in processes] == [f"rank {n}" for n in range(ranks)], processes
threads = sum(process["threads"] for process in processes)
assert threads <= max(ranks, len(os.sched_getaffinity(0))), processes
kernels = [row for row in run["rows"] if row["place"]["file"].endswith("kernel.c")]
assert any(all(row["by_process"]) for row in kernels), run["rows"]
