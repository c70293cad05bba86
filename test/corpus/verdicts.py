"""lit's `%verdicts`: checks what compass did with the marked loops of one corpus file.

Usage: %same FLAGS SOURCE | verdicts.py SOURCE

A marker is a comment above a loop's first line, with the verdict that the loop deserves:

    // EXPECT: Guarded
    // EXPECT: Proved|Scheduled
    // MISSED: why compass does not give that verdict yet

`Proved` and `Guarded` are one class. A loop that is not serial must also have run on threads, so a
guard that always fails earns nothing. Only the data can tell a scatter with repeats from one
without, so `Guarded` with a schedule to fall back on also meets `Scheduled`.

`MISSED` excuses a miss, but not `Proved` for a serial loop.
"""

import re
import sys
from dataclasses import dataclass, field
from pathlib import Path

CLASSES = {
    "Proved": "independent",
    "Guarded": "independent",
    "Scheduled": "ordered",
    "Serial": "serial",
}
COMMENT = re.compile(r"\s*(?://|!) ?(.*)")
REMARK = re.compile(rf"(.*?):(\d+):(?:\d+:)? (?:remark: )?(({'|'.join(CLASSES)}): .*?)( \[-R.*)?")
DISPATCH = re.compile(r"(.*?):(\d+): parallel=(\d+) .*")


@dataclass
class Loop:
    """A marked loop. Lines count from 1."""

    source: Path
    marker_line: int
    line: int
    expected: list[str]
    excuse: str | None
    # LLVM may have copied the loop, and each copy has a verdict.
    remarks: dict[str, str] = field(default_factory=dict)
    ran_on_threads: bool = False

    @property
    def place(self) -> str:
        return f"{self.source.name}:{self.line}"

    @property
    def is_serial(self) -> bool:
        return self.expected[0] == "Serial"

    @property
    def is_unsound(self) -> bool:
        return self.is_serial and "Proved" in self.remarks

    @property
    def is_parallel(self) -> bool:
        return self.ran_on_threads and bool(self.remarks.keys() - {"Serial"})

    @property
    def miss(self) -> str | None:
        """How the outcome falls short of the marker, if it does."""
        if not self.remarks:
            return "no verdict"
        allowed = {CLASSES[verdict] for verdict in self.expected}
        right = [
            text
            for verdict, text in self.remarks.items()
            if CLASSES[verdict] in allowed or ("ordered" in allowed and "; otherwise " in text)
        ]
        wrong = [text for text in self.remarks.values() if text not in right]
        if self.is_serial:
            return wrong[0] if wrong else None
        if not right:
            return wrong[0]
        return None if self.ran_on_threads else f"never ran on threads; {right[0]}"


def marked_loops(source: Path) -> list[Loop]:
    lines = source.read_text().splitlines()
    loops = []
    for marker, text in enumerate(lines):
        if not re.match(r"\s*(//|!) EXPECT:", text):
            continue
        first, comments = marker, []
        while comment := COMMENT.match(lines[first]):
            comments.append(comment[1])
            first += 1
        verdicts, missed, excuse = " ".join(comments).removeprefix("EXPECT:").partition("MISSED:")
        expected = verdicts.strip().split("|")
        if not set(expected) <= CLASSES.keys():
            sys.exit(f"{source}:{marker + 1}: '{verdicts.strip()}' is not a list of verdicts")
        if missed and not excuse.strip():
            sys.exit(f"{source}:{marker + 1}: MISSED needs a reason")
        loops.append(Loop(source, marker + 1, first + 1, expected, excuse.strip() or None))
    if not loops:
        sys.exit(f"{source} has no EXPECT marker")
    return loops


def outcomes(source: Path, same_output: str) -> list[Loop]:
    """The marked loops, with what `%same` printed about each."""
    loops = marked_loops(source)
    at = {(source.name, str(loop.line)): loop for loop in loops}
    for line in same_output.splitlines():
        found = REMARK.fullmatch(line) or DISPATCH.fullmatch(line)
        if not found or not (loop := at.get((Path(found[1]).name, found[2]))):
            continue
        if found.re is REMARK:
            loop.remarks.setdefault(found[4], found[3])
        else:
            loop.ran_on_threads |= int(found[3]) > 0
    return loops


def failures(loops: list[Loop]) -> list[str]:
    return [
        f"{loop.place}: expected {' or '.join(loop.expected)}, but got {loop.miss}"
        for loop in loops
        if loop.is_unsound or (loop.miss and not loop.excuse)
    ]


if __name__ == "__main__":
    sys.exit("\n".join(failures(outcomes(Path(sys.argv[1]), sys.stdin.read()))) or None)
