"""Statements for the rewrites that apply only to a loop with little else in it."""

from . import effects, gathers, rows
from .effects import output, update
from .fills import ONE
from .loops import Segment, columns, counted, over, row_of, row_pointers, segment
from .model import U16, Int, Lines, Scope
from .statements import Statement, block, one_of, search, sweep
from .values import LONGEST, Builder


def banded_sum(b: Builder, scope: Scope) -> Lines:
    """Sums over compressed rows, most of which have the last row's indices plus one."""
    syntax, count = b.syntax, scope.own.high + 1
    # No row has more than twice the mean. The rest is room for an edit between time steps.
    pointers = row_pointers(b, count, b.choose.number("mean", 3, 14), 3, "STRETCHES")
    span = row_of(b, pointers, scope.own)
    # In the last range, an index of 16 bits can wrap round from one row to the next.
    high = b.choose.weighted("range", {count + 50: 4, 8 * count: 3, U16.most: 2})
    indices = columns(b, span, high, "DIAGONALS")
    shifts = b.indices(count, 1, "ZERO") if b.choose.chance("shifted values", 20) else None
    in_memory = b.choose.chance("in memory", 30)
    totals = [
        b.real_element(output(b), scope.own) if in_memory else b.variable(b.kernel.real)
        for _ in range(1 + b.choose.chance("two sums", 25))
    ]

    def term(total: str, inner: Scope) -> Lines:
        at = inner.own.plus(b.load(shifts, scope.own)) if shifts else inner.own
        value = b.real_element(b.reals(), at)
        gathered = b.real_element(b.reals(), b.load(indices, inner.own))
        match b.choose.weighted("operands", {"two": 8, "one": 1, "the row's": 2, "any": 2}):
            case "one":
                return syntax.add(total, gathered)
            case "the row's":
                gathered = f"({gathered} - {b.input(scope)})"
            case "any":
                gathered = f"({gathered} + {b.real(inner, 1)})"
        return syntax.assign(total, f"{total} {b.choose.pick('sign', '+-')} {value} * {gathered}")

    lines = effects.own_store(b, scope) if b.choose.chance("store before", 15) else []
    for total in totals:
        seed = b.choose.weighted("seed", {"zero": 4, "input": 2, "kept": 3 * in_memory})
        if seed != "kept":
            lines += syntax.assign(total, b.input(scope) if seed == "input" else 0)
    lines += over(b, scope, span, lambda inner: [x for t in totals for x in term(t, inner)])
    if in_memory:
        return lines
    at = gathers.result_position(b, scope)
    lines += gathers.norm(b, totals[0])
    return lines + [line for total in totals for line in update(b, at, total)]


def dense_product(b: Builder, scope: Scope) -> Lines:
    """Adds multiples of the same rows to the iteration's own, or to its part of a triangle."""
    count = scope.own.high + 1
    shape = b.choose.weighted("shape", {"rectangle": 3, "upper": 2, "lower": 1})
    b.uses(f"dense product, {shape}")
    least = 4 if shape == "rectangle" else count
    width = b.number(min(least + b.choose.number("width", 0, 40), LONGEST // count))
    zero, diagonal = Int("0", 0), b.at_most(scope.own, width.high - 1).plus(ONE)
    begin, end = {"upper": (scope.own, width), "lower": (zero, diagonal)}.get(shape, (zero, width))
    span = Segment(begin, end, width, width.high - 1)
    steps = b.number(b.choose.number("steps", 1, 9))
    if b.choose.chance("uneven", 10):
        steps = Int(f"({steps} - {b.repeating(scope.own, 1)})", steps.high)
    # With a gap of -1, rows overlap.
    gap = b.choose.weighted("gap", {0: 7, 3: 2, -1: 1})
    target, pitch = output(b), b.number(width.high + gap) if gap else width
    field = b.choose.number("field", 0, target.fields - 1)

    def own(inner: Scope) -> str:
        return b.element(target, scope.own.times(pitch).plus(inner.own), field)

    def add_row(step: Scope) -> Lines:
        row = b.repeating(step.own, 12) if b.choose.chance("listed", 25) else step.own
        factor = b.variable(b.kernel.real)
        lines = b.syntax.assign(factor, b.real_element(b.reals(), b.tile(scope.own, step.own)))

        def add(inner: Scope) -> Lines:
            term = f"{factor} * {b.real_element(b.reals(), b.tile(row, inner.own))}"
            if b.choose.chance("more", 20):
                term += f" * {b.input(inner)}"
            return b.syntax.add(own(inner), term)

        adds = over(b, step, span, add, every_one=True)
        if b.choose.chance("skips", 10):
            adds = b.syntax.when(f"{factor} > {b.constant(0.1)}", adds)
        return lines + adds

    lines = []
    if b.choose.chance("zeroed", 40):
        lines = over(b, scope, span, lambda inner: b.syntax.assign(own(inner), 0), every_one=True)
    return lines + counted(b, scope, steps, add_row)


def incomplete_factor(b: Builder, scope: Scope) -> Lines:
    """A column of an incomplete Cholesky factor, which updates the columns that it names."""
    pointers = row_pointers(b, scope.own.high + 1, b.choose.number("mean", 2, 7))
    pointers.loose = False
    mine = row_of(b, pointers, scope.own)
    keys, values = columns(b, mine, scope.own.high, "TRIANGLE"), output(b)
    source = values if b.choose.chance("in place", 60) else b.reals()
    below = Segment(mine.begin.plus(ONE), mine.end, mine.count, mine.high)

    def eliminate(entry: Scope) -> Lines:
        theirs = row_of(b, pointers, b.load(keys, entry.own))
        rest = Segment(entry.own, mine.end, mine.count, mine.high)

        def probe(wanted: Scope, inner: Scope) -> Lines:
            factors = (b.fed_back(b.real_element(source, at.own)) for at in (entry, inner))
            target = b.real_element(values, wanted.own)
            hit = b.syntax.assign(target, f"{target} - {' * '.join(factors)}")
            if b.choose.chance("extra test", 20):
                hit = b.syntax.when(b.condition(inner), hit)
            return b.syntax.when(f"{b.load(keys, inner.own)} == {b.load(keys, wanted.own)}", hit)

        def look_up(wanted: Scope) -> Lines:
            return over(b, wanted, rest, lambda inner: probe(wanted, inner))

        return over(b, entry, theirs, look_up)

    return over(b, scope, below if b.choose.chance("skips diagonal", 70) else mine, eliminate)


def transpose(b: Builder, scope: Scope) -> Lines:
    return over(b, scope, segment(b, scope), lambda inner: effects.cursor_scatter(b, inner))


def next_stage(b: Builder, scope: Scope) -> Lines:
    """Uses or changes what the loops before it did, mostly in the same iteration."""
    b.uses("consecutive loops")
    with b.choose.within("stage"):
        known = [a for a in b.kernel.arrays if a.type.is_real and a.pattern == "RANDOM"]
        at = scope.own.plus(ONE) if b.choose.chance("shifted", 20) else scope.own
        other = b.real_element(b.choose.pick("other", known) if known else b.reals(), at)
        if b.choose.chance("sums", 30):
            b.uses("trailing sum")
            return b.syntax.add(b.carried(b.kernel.real), other)
        written = [array for array in known if array.written]
        target = b.choose.pick("target", [output(b), *written])
        return b.syntax.add(b.real_element(target, scope.own), b.fed_back(other))


ALONE: dict[Statement, int] = {
    banded_sum: 10,
    dense_product: 6,
    rows.dense_rows: 3,
    sweep: 2,
    search: 1,
    incomplete_factor: 3,
    effects.cursor_scatter: 7,
    transpose: 2,
    gathers.sparse_product: 10,
    gathers.element_sum: 4,
    gathers.index_blocks: 2,
    gathers.unrolled_dot: 4,
}


def alone(b: Builder, scope: Scope) -> Lines:
    """One of those statements, which a block seldom follows."""
    with b.choose.within("alone"):
        lines = one_of(b, scope, ALONE)
    return lines + (block(b, scope) if b.choose.chance("followed", 10) else [])
