"""Statements that work through a row in a way of their own, and hold no others."""

from .effects import output, update
from .loops import Segment, columns, counted, over, segment
from .model import I32, U8, Int, Lines, Scope, literal
from .syntax import indented
from .values import LONGEST, Builder


def product_row(b: Builder, scope: Scope) -> Lines:
    """A row of Gustavson's product: lists its distinct keys, and sums the terms of each."""
    span, syntax = segment(b, scope), b.syntax
    keys = columns(b, span, b.choose.pick("keys", [5, 40, min(scope.own.high, 500)]), "RANDOM")
    most = scope.trips * span.count.high
    is_running = most <= LONGEST and b.choose.chance("running", 35)
    high = most if is_running else span.high + span.count.high + 1
    at = Int(b.carried(I32) if is_running else b.variable(I32), high)
    start, lines = Int(b.variable(I32), high), [] if is_running else syntax.assign(at, span.begin)
    lines += syntax.assign(start, at)

    form = b.choose.pick("form", ["stamps", "positions", "resets"])
    b.uses(f"workspace of {form}")
    marks = b.integers(keys.high + 1, max(high, scope.own.high), "UNMARKED", signed=True)
    marks.faults, marks.refilled = ("HIGHEST", "ANY"), not b.choose.chance("stale", 15)
    listed, values = b.integers(high + 1, keys.high, "ZERO"), output(b)
    sums = b.reals(written=True)

    def visit(inner: Scope) -> Lines:
        key, named = b.named(b.load(keys, inner.own))
        mark, term = b.element(marks, key), b.input(inner)
        if form == "stamps":
            is_new, stamp = f"{mark} {syntax.not_equal} {scope.own}", scope.own
            new = old = b.element(sums, key)
        else:
            is_new, stamp = f"{mark} < {start if form == 'positions' else 0}", at
            new, old = b.element(values, at), b.element(values, b.load(marks, key))
        first = syntax.assign(mark, stamp) + syntax.assign(b.element(listed, at), key)
        first += syntax.assign(new, term) + syntax.add(at, 1)
        return named + syntax.when(is_new, first, syntax.add(old, term))

    def finish(inner: Scope) -> Lines:
        key = b.load(listed, inner.own)
        if form == "stamps":
            return syntax.assign(b.element(values, inner.own), b.element(sums, key))
        return syntax.assign(b.element(marks, key), -1)

    lines += over(b, scope, span, visit, every_one=True)
    if form == "positions":
        return lines
    made = Segment(start, at, Int(f"({at} - {start})", span.count.high), high)
    return lines + over(b, scope, made, finish, every_one=not b.choose.chance("leaks", 15))


def dense_depth(b: Builder, scope: Scope) -> Int:
    return b.number(b.choose.number("depth", 1, max(1, min(40, 10 * LONGEST // scope.trips))))


def dense_rows(b: Builder, scope: Scope) -> Lines:
    """Adds multiples of some rows of a dense matrix to one of another, or of one to some."""
    depth = dense_depth(b, scope)
    count = b.number(b.choose.number("rows", 3, 10))
    target = output(b)
    source = target if b.choose.chance("in place", 25) else b.reals()

    def add_row(entry: Scope) -> Lines:
        other, lines = b.named(b.repeating(b.tile(scope.own, entry.own), min(scope.own.high, 200)))
        factor = b.variable(b.kernel.real)
        to, origin = (other, scope.own) if b.choose.chance("scatters", 40) else (scope.own, other)

        def add(inner: Scope) -> Lines:
            term = b.real_element(source, b.tile(origin, inner.own))
            term = f"{factor} * {b.fed_back(term) if source.written else term}"
            at = b.tile(to, inner.own)
            if b.choose.chance("rows overlap", 10):
                at = to.times(b.number(depth.high - 1)).plus(inner.own)
            return b.syntax.add(b.real_element(target, at), term)

        return lines + b.syntax.assign(factor, b.input(entry)) + counted(b, entry, depth, add)

    return counted(b, scope, count, add_row)


def pair_forces(b: Builder, scope: Scope) -> Lines:
    """Sums of costly terms over a row, under a cut-off."""
    syntax, here = b.syntax, b.variable(b.kernel.real)
    totals = [b.variable(b.kernel.real) for _ in range(b.choose.number("sums", 1, 3))]

    def pair(inner: Scope) -> Lines:
        gap, push = b.variable(b.kernel.real), b.variable(b.kernel.real)
        square = f"(1 + {gap} * {gap})"
        forms = [f"1 / {square}", f"1 / sqrt{square}", f"{b.input(inner)} / {square}"]
        if syntax.is_c and not b.finite:
            forms.append(f"sqrt({gap} + {b.constant(0.5)})")
        terms = syntax.assign(push, b.choose.pick("push", forms))
        for total in totals:
            terms += syntax.add(total, f"{push} * {b.choose.pick('by', [gap, push, here])}")
        if b.choose.chance("cut off", 70):
            terms = syntax.when(b.choose.pick("by", [f"{square} < 1.1", b.condition(inner)]), terms)
        return syntax.assign(gap, f"{here} - {b.input(inner)}") + terms

    lines = syntax.assign(here, b.input(scope))
    lines += [line for total in totals for line in syntax.assign(total, 0)]
    lines += over(b, scope, segment(b, scope), pair)
    return lines + [line for total in totals for line in update(b, scope.own, total)]


def text_scan(b: Builder, scope: Scope) -> Lines:
    """Counts up to a terminator. Its tests make a switch, so LLVM does not rotate the loop."""
    span, syntax = segment(b, scope), b.syntax
    text = b.array(U8 if syntax.is_c else I32, span.high + 2, "RANDOM")
    text.high, found = 4, b.variable(I32)
    # The last element is the terminator of last resort.
    last = literal(span.high + 1)
    b.kernel.before_nest += syntax.assign(b.element(text, last), 0)
    at = Int(b.variable(I32), last.high)
    letter = b.element(text, at)
    step = syntax.when(f"{letter} == 2", syntax.add(found, 2)) + syntax.add(at, 1)
    step += syntax.add(found, 1)
    head, tail = (
        (f"while ({letter}) {{", "}") if syntax.is_c else (f"do while ({letter} /= 0)", "end do")
    )
    lines = syntax.assign(found, 0) + syntax.assign(at, b.at_most(span.begin, last.high))
    lines += [head, *indented(step), tail]
    return lines + syntax.assign(b.element(b.array(I32, 1, "ZERO"), scope.own), found)
