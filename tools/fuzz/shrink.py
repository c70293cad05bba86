"""Reduces a failing program by simplifying the choices that made it."""

import time
from collections.abc import Callable, Iterator

from .choices import Record
from .program import Program

# Candidates are compiled together, this many at a time.
BATCH = 24
# New values for some of a record's entries.
Edit = dict[str, int]


def _edits(record: Record) -> Iterator[Edit]:
    """Boldest first: drop a group of choices, drop one, lower one."""
    folders = {path[:at] for path in record for at, c in enumerate(path) if c == "/" and at}
    groups = [[path for path in record if path.startswith(f"{name}/")] for name in sorted(folders)]
    for group in sorted(groups, key=len, reverse=True):
        yield dict.fromkeys(group, 0)
    yield from ({path: 0} for path in record)
    yield from ({path: value // 2} for path, value in record.items() if value > 3)


def shrink(
    program: Program,
    replay: Callable[[Record], Program],
    still_fail: Callable[[list[Program]], list[bool]],
    seconds: float,
) -> Program:
    """The smallest program found that still fails."""
    deadline = time.monotonic() + seconds
    tried: set[str] = set()

    def worth_trying(candidate: Program) -> bool:
        text = "".join(candidate.source + candidate.driver)
        fresh = candidate.size < program.size and text not in tried
        tried.add(text)
        return fresh

    def failing(edits: Iterator[Edit]) -> list[tuple[Edit, Program]] | None:
        """Those of the next batch that fail, or None when there is nothing left to try."""
        batch = []
        for edit in edits:
            if worth_trying(candidate := replay(program.record | edit)):
                batch.append((edit, candidate))
            if len(batch) == BATCH:
                break
        if not batch:
            return None
        verdicts = still_fail([candidate for _, candidate in batch])
        return [pair for pair, fails in zip(batch, verdicts, strict=True) if fails]

    def combinations(edits: list[Edit]) -> Iterator[Edit]:
        combined: Edit = {}
        for edit in edits:
            combined = edit | combined
            yield combined

    edits = _edits(program.record)
    while time.monotonic() < deadline and (found := failing(edits)) is not None:
        if found:
            found.sort(key=lambda pair: pair[1].size)
            found += failing(combinations([edit for edit, _ in found])) or []
            program = min((candidate for _, candidate in found), key=lambda p: p.size)
            edits = _edits(program.record)
    return program
