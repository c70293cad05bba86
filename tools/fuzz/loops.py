"""Loops, and the segments of arrays that inner loops run over."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from .fills import BOUND, ONE, filled_row_pointers, gathered_list
from .model import Array, Int, Lines, Scope
from .syntax import Header
from .values import Builder

Body = Callable[[Scope], Lines]


@dataclass(frozen=True)
class Segment:
    """The positions that belong to one iteration."""

    begin: Int
    # With no end, it has `count` positions.
    end: Int | None
    count: Int
    # The greatest position in any segment.
    high: int
    pointers: Array | None = None


def _header(b: Builder, begin: str, end: str, may_be_unequal: bool, every_one: bool) -> Header:
    odds = {"up": 14, "down": 2, "while": 2, "unequal": 2 if may_be_unequal else 0}
    form, step = "up" if b.tidy else b.choose.weighted("form", odds), "1"
    if form != "unequal" and not (every_one or b.tidy) and b.choose.chance("strided", 8):
        b.uses("strided loop")
        step = b.number(b.choose.number("step", 2, 3)).text
    if form != "up":
        b.uses(f"{form} loop")
    type_ = b.counter_type()
    return Header(b.variable(type_), type_, begin, end, form, step)


def outermost(b: Builder, size: int, body: Body, followers: list[Body]) -> Lines:
    """The nest, and then a loop with the same bounds for each follower."""
    listed, end = gathered_list(b, size) if b.choose.chance("gathered", 6) else (None, BOUND)
    begin = "1" if b.choose.chance("from one", 10) else "0"
    header = _header(b, begin, end, may_be_unequal=begin == "0", every_one=False)
    counter = Int(header.counter, size - 1)
    own = b.load(listed, counter) if listed else counter
    if b.choose.chance("counter is kept", 8):
        b.uses("last value")
        b.keep(header.counter, header.type)
    scope = Scope(own, own, size, integers=(counter,), may_skip=header.form != "while")
    lines = b.syntax.loop(header, body(scope))
    for follower in followers:
        again = header._replace(counter=b.variable(header.type))
        at = Int(again.counter, size - 1)
        lines += b.syntax.loop(again, follower(replace(scope, own=at, row=at, integers=(at,))))
    return lines


def row_pointers(b: Builder, rows: int, mean: int, skew: int = 2, pattern: str = "ROWS") -> Array:
    pointers = b.integers(rows + 1, rows * mean, pattern)
    pointers.width, pointers.faults = skew * mean, ("REWIND", "SWAP")
    pointers.loose = b.wild and pointers.high <= 500
    return pointers


def row_of(b: Builder, pointers: Array, row: Int) -> Segment:
    # A fault joins two rows and an entry at most.
    longest = pointers.high if pointers.loose else 2 * pointers.width + 1
    begin, end = b.load(pointers, row), b.load(pointers, row.plus(ONE))
    return Segment(begin, end, Int(f"({end} - {begin})", longest), pointers.high - 1, pointers)


def segment(b: Builder, scope: Scope) -> Segment:
    """A segment for `scope.own`. Those of different iterations are apart, unless spoilt."""
    with b.choose.within("segment"):
        row, rows = scope.own, scope.own.high + 1
        mean = b.choose.number("mean", 1, 4 if rows < 3000 else 1)
        odds = {"uniform depth": 3, "compressed rows": 6, "summed rows": 2, "starts and lengths": 1}
        kind = b.choose.weighted("kind", odds)
        b.uses(kind)
        if kind == "compressed rows":
            skew = b.choose.weighted("skew", {2: 6, 1: 1, 8: 1})
            return row_of(b, row_pointers(b, rows, mean, skew), row)
        if kind == "summed rows":
            pointers = filled_row_pointers(b, scope, 2 * mean)
            pointers.width = 2 * mean
            return row_of(b, pointers, row)
        if kind == "uniform depth":
            deep = rows * 40 < 20_000 and b.choose.chance("deep", 40)
            count = b.number(b.choose.number("depth", 5, 40) if deep else mean + 1)
            return Segment(row.times(count), None, count, rows * count.high - 1)
        starts = b.indices(rows, (rows - 1) * mean, "SPACED")
        count = b.load(b.indices(rows, mean, "RANDOM"), row)
        return Segment(b.load(starts, row), None, count, starts.high + mean - 1)


def over(b: Builder, scope: Scope, span: Segment, body: Body, every_one: bool = False) -> Lines:
    """A loop over a segment."""
    with b.choose.within("loop"):
        offset: Int | None
        if span.end:
            header = _header(b, span.begin.text, span.end.text, False, every_one)
            own = Int(header.counter, span.high)
            steady = span.pointers and not span.pointers.loose
            offset = Int(f"({own} - {span.begin})", span.count.high - 1) if steady else None
        else:
            header = _header(b, "0", span.count.text, False, every_one)
            offset = Int(header.counter, span.count.high - 1)
            own = Int(f"({span.begin} + {offset})", span.high)
        inner = replace(
            scope,
            own=own,
            offset=offset,
            trips=scope.trips * span.count.high,
            integers=(*scope.integers, scope.own),
            loops=scope.loops + 1,
            nesting=scope.nesting + 1,
            may_skip=header.form != "while",
        )
        return b.syntax.loop(header, body(inner))


def counted(b: Builder, scope: Scope, count: Int, body: Body) -> Lines:
    """A loop over all of 0, ..., count - 1."""
    return over(b, scope, Segment(Int("0", 0), None, count, count.high - 1), body, every_one=True)


def columns(b: Builder, span: Segment, high: int, pattern: str) -> Array:
    """An index array over the segments, whose pattern holds within each."""
    array = b.indices(span.high + 1, high, pattern)
    array.source, array.width = span.pointers, span.count.high
    return array
