"""Runs a command with profiling on, and prints what its loops did: a line for each process."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

with tempfile.TemporaryDirectory() as folder:
    environment = os.environ | {"COMPASS_PROFILE": f"{folder}/%p"}
    subprocess.run(sys.argv[1:], env=environment, check=True, timeout=120)
    profiles = [json.loads(path.read_text()) for path in Path(folder).iterdir()]

for profile in sorted(profiles, key=lambda profile: profile["start_ns"]):
    loops = [loop for loop in profile["loops"] if loop["function"].startswith("update")]
    parallel = sum(loop["parallel_calls"] for loop in loops)
    team = max((len(loop["time"]["threads"]) for loop in loops), default=1)
    scratch = max((loop["scratch_bytes"] for loop in loops), default=0)
    regions = sum(r["calls"] for r in profile["regions"] if r["construct"] == "parallel")
    print(f"parallel={parallel} team={team} regions={regions} scratch-mb={scratch >> 20}")
