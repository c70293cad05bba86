"""What compass's own profile says about a program's kernel."""

import json
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .catalogue import COMPASS, Program
from .runner import sample
from .settings import Settings


@dataclass(frozen=True)
class Schedule:
    line: int
    work: int
    critical_path: int
    modelled_speedup_16: float
    modelled_speedup_64: float


@dataclass(frozen=True)
class Profile:
    serial_share: float
    """Of the timed section's serial time, the part in loops that reach the dispatcher."""
    schedules: list[Schedule]


def kernel_loops(settings: Settings, program: Program, mode: str) -> tuple[float, list[Any]]:
    """The timed section's seconds, and the kernel's loops in the first process's profile."""
    with tempfile.TemporaryDirectory() as folder:
        environment = {"COMPASS_MODE": mode, "COMPASS_PROFILE": f"{folder}/%p.json"}
        seconds = sample(settings, program, COMPASS, environment).seconds
        # A program with no transformed loop has no runtime, and writes nothing.
        first = min(Path(folder).glob("*.json"), default=None)
        loops = json.loads(first.read_text())["loops"] if first else []
    return seconds, [loop for loop in loops if Path(loop["file"]).name == program.kernel.name]


def measure_profile(settings: Settings, program: Program) -> Profile:
    seconds, loops = kernel_loops(settings, program, "off")
    share = sum(loop["time"]["wall_ns"] for loop in loops) / 1e9 / seconds
    schedules = [
        Schedule(
            loop["line"],
            schedule["work"],
            schedule["critical_path"],
            schedule["speedup_16_percent"] / 100,
            schedule["speedup_64_percent"] / 100,
        )
        for loop in kernel_loops(settings, program, "auto")[1]
        if (schedule := loop.get("schedule"))
    ]
    return Profile(share, schedules)
