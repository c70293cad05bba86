"""Counts what really ran, from the profiles of the forced runs on two threads."""

import re
from collections import Counter
from dataclasses import dataclass, field

from .compare import LoopProfile, Result
from .program import Program

ORIGINAL = "original"


def _transformed(loops: list[LoopProfile]) -> bool:
    return any(name != ORIGINAL for loop in loops for name in loop["bodies"])


def _kind_of_guard(text: str) -> str:
    return re.sub(r"`[^`]*`|\d+", "_", text)


@dataclass
class Tally:
    programs: int = 0
    # Programs that did each thing.
    did: Counter[str] = field(default_factory=Counter)
    # Calls.
    bodies: Counter[str] = field(default_factory=Counter)
    fallbacks: Counter[str] = field(default_factory=Counter)
    events: Counter[str] = field(default_factory=Counter)
    # Programs with each feature, and those of them whose nest was transformed.
    features: Counter[str] = field(default_factory=Counter)
    transformed_features: Counter[str] = field(default_factory=Counter)

    def add(self, program: Program, result: Result) -> None:
        self.programs += 1
        self.did["ran a transformed loop"] += _transformed(result.loops)
        self.did["ran a transformed loop in the nest"] += _transformed(result.nest_loops)
        self.did["ran the nest on threads"] += any(x["parallel_calls"] for x in result.nest_loops)
        self.did["had a guard fail"] += any(loop["guards_failed"] for loop in result.loops)
        self.features.update(program.features)
        if _transformed(result.nest_loops):
            self.transformed_features.update(program.features)
        for loop in result.loops:
            for name, body in loop["bodies"].items():
                self.bodies[name] += body["calls"]
            for text, failure in loop["failures"].items():
                self.fallbacks[_kind_of_guard(text)] += failure["count"]
            for name, count in loop.items():
                if name.startswith(("guards_", "schedules_")):
                    self.events[name.replace("_", " ")] += count

    @property
    def share_transformed(self) -> float:
        return self.did["ran a transformed loop in the nest"] / self.programs

    def report(self) -> str:
        lines = ["Programs, under force on two threads:"]
        lines += [f"{n:9} {n / self.programs:4.0%}  {text}" for text, n in self.did.items()]
        for title, counts in [
            ("Calls of each body", self.bodies),
            ("Fallbacks, by the guard that failed", self.fallbacks),
            ("Guards and schedules", self.events),
        ]:
            lines += ["", f"{title}:"]
            lines += [f"{n:9}  {text}" for text, n in counts.most_common()] or ["     none"]
        lines += ["", "Programs with each feature, and the share whose nest ran transformed:"]
        for text, n in sorted(self.features.items()):
            lines.append(f"{n:9} {self.transformed_features[text] / n:4.0%}  {text}")
        return "\n".join(lines)
