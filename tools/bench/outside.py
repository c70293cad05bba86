"""Sections that another part of the project measures with a program of its own.

The program is called with `--build DIR --json FILE`. It prints its own table, and writes JSON
that becomes the section's.
"""

import json
import subprocess
import tempfile
from pathlib import Path

from .catalogue import ROOT
from .process import BenchError
from .settings import Settings

CANDIDATES = {"formats": ROOT / "mlir-dialect/bench/run"}
OUTSIDE = {name: program for name, program in CANDIDATES.items() if program.exists()}


def run_outside(settings: Settings, name: str, arguments: list[str]) -> object:
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "section.json")
        command = [str(OUTSIDE[name]), "--build", str(settings.build), "--json", str(output)]
        print(f"\n{name}\n", flush=True)
        if status := subprocess.run([*command, *arguments]).returncode:
            raise BenchError(f"the section {name} ended with status {status}")
        return json.loads(output.read_text())
