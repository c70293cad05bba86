"""Statements that hold other statements, and the blocks that combine all kinds."""

from collections.abc import Callable
from dataclasses import replace

from . import effects, rows
from .effects import output, own_store, unique_position, update
from .loops import columns, counted, over, row_of, row_pointers, segment
from .model import I32, Array, Int, Lines, Scope, literal
from .values import Builder

Statement = Callable[[Builder, Scope], Lines]


def _deeper(scope: Scope) -> Scope:
    return replace(scope, nesting=scope.nesting + 1)


def conditional(b: Builder, scope: Scope) -> Lines:
    test, inner = b.condition(scope), _deeper(scope)
    ways = {"if": 5, "else": 2, "skip": 2 * scope.may_skip, "leave": 2 * (scope.loops > 1)}
    match b.choose.weighted("way", ways):
        case "else":
            return b.syntax.when(test, block(b, inner), block(b, inner))
        case "skip":
            return b.syntax.when(test, [b.syntax.skip]) + block(b, inner)
        case "leave":
            return block(b, inner) + b.syntax.when(test, [b.syntax.leave])
    return b.syntax.when(test, block(b, inner))


def masked(b: Builder, scope: Scope) -> Lines:
    """The mask is clear past some point, and the arrays under it end there."""
    mask = b.integers(scope.own.high + 1, 1, "PREFIX")
    mask.width = scope.own.high // 2 + 1
    own, lines = b.named(scope.own)
    inner = replace(_deeper(scope), own=Int(own.text, mask.width - 1))
    return lines + b.syntax.when(f"{b.load(mask, own)} > 0", block(b, inner))


def sentinel(b: Builder, scope: Scope) -> Lines:
    places = b.integers(scope.own.high + 1, scope.own.high, "HOLES", signed=True)
    places.faults = ("REPEAT", "REPEAT_FAR")
    place = Int(b.variable(I32), places.high)
    body = block(b, replace(_deeper(scope), own=place))
    return b.syntax.assign(place, b.load(places, scope.own)) + b.syntax.when(f"{place} >= 0", body)


def masked_division(b: Builder, scope: Scope) -> Lines:
    divisor, lines = b.named(b.repeating(scope.own, 2))
    quotient = Int(f"({scope.own.times(divisor)} / {divisor})", scope.own.high)
    if b.choose.chance("collides", 30):
        quotient = Int(f"({scope.own} / {divisor})", scope.own.high)
    return lines + b.syntax.when(f"{divisor} > 0", block(b, replace(_deeper(scope), own=quotient)))


def row_list(b: Builder, scope: Scope) -> Lines:
    row, lines = b.named(unique_position(b, scope))
    inner = replace(_deeper(scope), own=row, integers=(*scope.integers, scope.own))
    return lines + block(b, replace(inner, row=row) if scope.loops == 1 else inner)


def temporaries(b: Builder, scope: Scope) -> Lines:
    index, lines = b.named(b.repeating(scope.own))
    inner = replace(_deeper(scope), integers=(*scope.integers, index))
    value = b.variable(b.kernel.real)
    lines += b.syntax.assign(value, b.real(inner))
    return lines + block(b, replace(inner, reals=(*scope.reals, value)))


def inner_loop(b: Builder, scope: Scope) -> Lines:
    return over(b, scope, segment(b, scope), lambda inner: block(b, inner))


def _summed(b: Builder, scope: Scope, terms: Callable[[str], Lines]) -> Lines:
    """Statements that add to a fresh sum, and then use it."""
    total = b.variable(b.kernel.real)
    lines = b.syntax.assign(total, b.input(scope) if b.choose.chance("seeded", 30) else 0)
    lines += terms(total)
    if b.choose.chance("more", 20):
        lines += block(b, replace(_deeper(scope), reals=(*scope.reals, total)))
    at = unique_position(b, scope) if b.choose.chance("scattered", 20) else scope.own
    return lines + update(b, at, total)


def row_sum(b: Builder, scope: Scope) -> Lines:
    def term(total: str, inner: Scope) -> Lines:
        lines = b.syntax.add(total, f"{b.input(inner)} * {b.real(inner, 1)}")
        return lines + (block(b, inner) if b.choose.chance("more", 15) else [])

    span = segment(b, scope)
    return _summed(b, scope, lambda total: over(b, scope, span, lambda inner: term(total, inner)))


def dot_product(b: Builder, scope: Scope, depth: Int | None = None) -> Lines:
    """A product of two rows of dense matrices, which has the same depth in every iteration."""
    depth = depth or rows.dense_depth(b, scope)
    other, lines = b.named(b.repeating(scope.own, min(scope.row.high, 200)))

    def term(total: str, inner: Scope) -> Lines:
        rows = (b.real_element(b.reals(), b.tile(row, inner.own)) for row in (scope.row, other))
        return b.syntax.add(total, " * ".join(rows))

    return lines + _summed(
        b, scope, lambda total: counted(b, scope, depth, lambda inner: term(total, inner))
    )


def sweep(b: Builder, scope: Scope) -> Lines:
    """A triangular solve by rows or by columns, or a Gauss-Seidel sweep."""
    span, unknowns = segment(b, scope), output(b)
    others = columns(b, span, scope.own.high, b.choose.pick("shape", ["LOWER", "UPPER", "NEARBY"]))
    here, total = b.real_element(unknowns, scope.own), b.variable(b.kernel.real)
    by_columns = b.choose.chance("by columns", 30)

    def entry(inner: Scope) -> Lines:
        there = b.real_element(unknowns, b.load(others, inner.own))
        target, origin = (there, here) if by_columns else (total, there)
        term = f"{b.real_element(b.reals(), inner.own)} * {b.fed_back(origin)}"
        return b.syntax.assign(target, f"{target} - {term}")

    entries = over(b, scope, span, entry)
    if by_columns:
        return b.syntax.assign(here, f"{here} * {b.constant(0.75)}") + entries
    start = b.fed_back(here) if b.choose.chance("in place", 50) else b.input(scope)
    return b.syntax.assign(total, start) + entries + b.syntax.assign(here, total)


def _workspace(b: Builder, pattern: str) -> Array:
    array = b.array(b.kernel.real, 1, pattern)
    array.written, array.on_stack = True, b.choose.chance("on stack", 35)
    array.faults = ("HIGHEST",)
    if array.on_stack and b.choose.chance("kept", 50):
        b.keep(b.element(array, literal(0)), array.type)
    return array


def work_array(b: Builder, scope: Scope) -> Lines:
    """Writes the start of an array and then reads it, usually no further than was written."""
    work, most = _workspace(b, "ZERO"), b.choose.number("length", 2, 9)
    count, lines = b.number(most), list[str]()
    if b.choose.chance("ragged", 40):
        count, lines = b.named(b.repeating(scope.own, most))

    def write(inner: Scope) -> Lines:
        inner_value = b.real(replace(inner, own=b.tile(scope.own, inner.own)), 1)
        return b.syntax.assign(b.element(work, inner.own), inner_value)

    def read(total: str, inner: Scope) -> Lines:
        mirrored = Int(f"({count} - 1 - {inner.own})", most - 1)
        at = b.choose.weighted("at", {inner.own: 4, mirrored: 4, literal(0): 1, None: 1})
        value = b.element(work, at or b.repeating(scope.own, most - 1))
        return b.syntax.assign(total, f"{b.constant(0.5)} * {total} + {value}")

    lines += counted(b, scope, count, write)
    return lines + _summed(
        b, scope, lambda total: counted(b, scope, count, lambda inner: read(total, inner))
    )


def marker_workspace(b: Builder, scope: Scope) -> Lines:
    """Counts or sums each distinct key of a row, by stamping the keys with the row."""
    span, found = segment(b, scope), b.variable(I32)
    keys = columns(b, span, b.choose.pick("keys", [5, 40, min(scope.own.high, 500)]), "RANDOM")
    marks = b.integers(keys.high + 1, scope.own.high, "UNMARKED", signed=True)
    marks.faults, marks.refilled = ("HIGHEST", "ANY"), not b.choose.chance("stale", 20)
    sums = _workspace(b, "ZERO") if b.choose.chance("sums", 50) else None

    def visit(inner: Scope) -> Lines:
        key, lines = b.named(b.load(keys, inner.own))
        mark = b.element(marks, key)
        first, again = b.syntax.assign(mark, scope.own) + b.syntax.add(found, 1), None
        if sums:
            total, term = b.element(sums, key), b.input(inner)
            first, again = first + b.syntax.assign(total, term), b.syntax.add(total, term)
        return lines + b.syntax.when(f"{mark} {b.syntax.not_equal} {scope.own}", first, again)

    def collect(sums: Array, inner: Scope) -> Lines:
        return update(b, inner.own, b.element(sums, b.load(keys, inner.own)))

    lines = b.syntax.assign(found, 0) + over(b, scope, span, visit, every_one=True)
    lines += b.syntax.assign(b.element(b.array(I32, 1, "ZERO"), scope.own), found)
    return lines + (over(b, scope, span, lambda inner: collect(sums, inner)) if sums else [])


def accumulator_workspace(b: Builder, scope: Scope) -> Lines:
    """Adds into an array of zeros, and clears it again while reading it."""
    span, sums = segment(b, scope), _workspace(b, "ZERO")
    keys = columns(b, span, b.choose.pick("keys", [5, 40]), "RANDOM")

    def add(inner: Scope) -> Lines:
        return b.syntax.add(b.element(sums, b.load(keys, inner.own)), b.input(inner))

    def take(inner: Scope) -> Lines:
        total = b.element(sums, b.load(keys, inner.own))
        return update(b, inner.own, total) + b.syntax.assign(total, 0)

    every_one = not b.choose.chance("leaks", 20)
    return over(b, scope, span, add, every_one) + over(b, scope, span, take, every_one)


def search(b: Builder, scope: Scope) -> Lines:
    """Looks up each key of one sorted list in another."""
    mean, lists = b.choose.number("mean", 2, 8 if scope.trips < 500 else 2), scope.own.high + 1
    pointers = row_pointers(b, lists, mean)
    pointers.loose = False
    mine = row_of(b, pointers, scope.own)
    other, lines = b.named(b.repeating(scope.own, lists - 1))
    theirs = row_of(b, pointers, other)
    keys = columns(b, mine, 3 * mean, "SORTED")
    listed = keys if b.choose.chance("one list", 50) else columns(b, mine, 3 * mean, "SORTED")

    def probe(total: str, wanted: Scope, inner: Scope) -> Lines:
        term = f"{b.real_element(b.reals(), wanted.own)} * {b.input(inner)}"
        match b.choose.weighted("hit", {"sum": 4, "own": 3, "theirs": 1}):
            case "own":
                hit = update(b, wanted.own, term)
            case "theirs":
                hit = update(b, inner.own, term)
            case _:
                hit = b.syntax.add(total, term)
        hit += [b.syntax.leave] if b.choose.chance("first only", 40) else []
        if b.choose.chance("extra test", 20):
            hit = b.syntax.when(b.condition(inner), hit)
        return b.syntax.when(f"{b.load(listed, inner.own)} == {b.load(keys, wanted.own)}", hit)

    def look_up(total: str, wanted: Scope) -> Lines:
        return over(b, wanted, theirs, lambda inner: probe(total, wanted, inner))

    return lines + _summed(
        b, scope, lambda total: over(b, scope, mine, lambda wanted: look_up(total, wanted))
    )


SIMPLE: dict[Statement, int] = {
    own_store: 14,
    effects.injective_scatter: 14,
    effects.repeated_scatter: 7,
    effects.edge_flux: 2,
    effects.integer_store: 4,
    effects.index_store: 4,
    effects.histogram: 4,
    effects.prefix_sum: 2,
    effects.cursor_scatter: 3,
    effects.pointer_walk: 2,
    effects.integer_reduction: 4,
    effects.real_reduction: 2,
    effects.extreme: 4,
    effects.last_value: 3,
    effects.side_exit: 3,
    effects.recurrence: 1,
}
BRANCHING: dict[Statement, int] = {
    conditional: 8,
    masked: 2,
    sentinel: 2,
    masked_division: 1,
    row_list: 7,
    temporaries: 4,
}
LOOPING: dict[Statement, int] = {
    inner_loop: 18,
    row_sum: 12,
    dot_product: 4,
    sweep: 6,
    work_array: 4,
    marker_workspace: 3,
    accumulator_workspace: 2,
    search: 4,
    rows.product_row: 4,
    rows.dense_rows: 4,
    rows.pair_forces: 4,
    rows.text_scan: 2,
}


def one_of(b: Builder, scope: Scope, odds: dict[Statement, int]) -> Lines:
    kind = b.choose.weighted("kind", odds)
    b.uses(kind.__name__.replace("_", " "))
    return kind(b, scope)


def statement(b: Builder, scope: Scope) -> Lines:
    odds = dict(SIMPLE)
    if scope.nesting < 3:
        odds |= BRANCHING
        if scope.loops < 3 and max(scope.trips, scope.own.high) <= 5000:
            odds |= {kind: weight // scope.loops for kind, weight in LOOPING.items()}
    return one_of(b, scope, odds)


def block(b: Builder, scope: Scope) -> Lines:
    """One to three statements. Each can be dropped without moving the others' choices."""
    lines: Lines = []
    with b.choose.within("block"):
        for percent in (100, 15, 8) if scope.nesting else (100, 35, 12):
            with b.choose.within("statement"):
                if b.choose.chance("present", percent):
                    lines += statement(b, scope)
        return lines or own_store(b, scope)
