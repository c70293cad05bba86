"""Stands in for a profiled program: writes the profile that its argument names."""

import json
import os
import sys
from pathlib import Path

MS = 1_000_000
PHASES = ["guard", "inspector", "distribution", "executor", "merge"]
COUNTS = ["serial_calls", "guards_passed", "guards_failed", "guards_reused", "scratch_bytes"]
COUNTS += ["schedules_built", "schedules_reused"]
MARKUP = '</script></svg><img src=x onerror="document.title=1">&amp;\x1b[2J'


def loop(file, line, threads, calls=100, fields=None, **milliseconds):
    """A loop whose threads all work throughout, for the given wall time in each phase."""
    phases = {f"{phase}_ns": round(milliseconds.get(phase, 0) * MS) for phase in PHASES}
    wall = sum(phases.values())
    waits = {f"{name}_ns": 0 for name in ["synchronisation", "imbalance", "limited", "management"]}
    thread = {"calls": calls, "iterations": calls * 1000 // threads, "work": phases, **waits}
    time = {"wall_ns": wall, "engaged_ns": wall * threads, "nested_ns": 0}
    body = {"calls": calls, "iterations": calls * 1000, "executor_ns": phases["executor_ns"]}
    return {
        **{"file": file, "line": line, "column": 3, "function": "solve"},
        **dict.fromkeys(COUNTS, 0),
        **{"parallel_calls": calls, "iterations": calls * 1000, "bodies": {"rows": body}},
        **{"failures": {}, "phases": phases, "time": time | {"threads": [thread] * threads}},
        **(fields or {}),
    }


def findings():
    shape = {"work": 900, "critical_path": 300, "speedup_16_percent": 280}
    scheduled = {"schedules_built": 1, "schedules_reused": 99, "scratch_bytes": 3 << 20}
    scheduled["schedule"] = shape | {"speedup_64_percent": 300}
    failure = {"count": 3, "position": 4711}
    failed = {"guards_failed": 3, "failures": {"`perm` is injective": failure}}
    guarded = {"guards_passed": 100, "scans": {"col": 100}}
    return [
        loop("a.c", 10, 2, fields=guarded, guard=90, executor=410),
        loop("a.c", 20, 2, fields=scheduled, inspector=14, executor=200),
        loop("a.c", 30, 2, fields=scheduled, inspector=10, distribution=60, executor=50),
        loop("a.c", 40, 2, fields=failed, executor=40, merge=26),
    ]


def markup():
    failures = {MARKUP: {"count": 1, "position": None}}
    return [
        loop("source.c", 2, 2, calls=9, fields={"function": MARKUP}, executor=900),
        loop(MARKUP + "<b>", 1, 2, calls=1000, fields={"failures": failures}, executor=500),
        loop("missing.c", 1, 2, calls=80, executor=1100),
    ]


threads = int(os.environ.get("OMP_NUM_THREADS", 2))
rank = int(os.environ.get("PMI_RANK", 0))
loops = {
    "findings": findings,
    "markup": markup,
    "rank": lambda: [loop("a.c", 10, 2, executor=200 + 400 * rank)],
    "many": lambda: [loop("a.c", line, 2, executor=line / 1000) for line in range(1, 10_001)],
    "law": lambda: [loop("a.c", 10, threads, executor=10 + 800 / threads, merge=2 * threads)],
}[sys.argv[1]]()
profile = {
    **{"format": "compass-profile", "version": 1, "program": "/bin/mock", "rank": rank},
    **{"pid": os.getpid(), "born": 1, "threads": threads, "cores": 16, "start_ns": 1},
    "wall_ns": sum(loop["time"]["wall_ns"] for loop in loops) + 100 * MS,
    **{"loops": loops, "regions": []},
}
Path(os.environ["COMPASS_PROFILE"].replace("%p", str(os.getpid()))).write_text(json.dumps(profile))
