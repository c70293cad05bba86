"""Prints, for each loop of a profile, whether it took scratch memory."""

import json
import sys
from pathlib import Path

for loop in sorted(json.loads(Path(sys.argv[1]).read_text())["loops"], key=lambda own: own["line"]):
    print(f":{loop['line']}: {'scratch' if loop['scratch_bytes'] else 'no scratch'}")
