"""Prints, for each loop of a profile, how often its guards and schedules were made and reused."""

import json
import sys
from pathlib import Path

for loop in sorted(json.loads(Path(sys.argv[1]).read_text())["loops"], key=lambda own: own["line"]):
    print(
        f":{loop['line']}: guards-reused={loop['guards_reused']} failed={loop['guards_failed']}"
        f" schedules-built={loop['schedules_built']} reused={loop['schedules_reused']}"
    )
