"""Statements with no loop of their own: stores, reductions and counters."""

from .fills import ONE, counted_cursors, filled_distinct
from .model import I32, I64, REACH, U8, Array, Int, Lines, Scope, literal
from .syntax import Header
from .values import LONGEST, Builder


def output(b: Builder) -> Array:
    known = [a for a in b.kernel.arrays if a.type.is_real and a.written and a.pattern == "RANDOM"]
    if known and b.choose.chance("same output", 8):
        b.uses("two stores to one array")
        return b.choose.pick("which", known)
    return b.reals(written=True)


def update(b: Builder, at: Int, value: str, adds: int = 3, array: Array | None = None) -> Lines:
    """Gives the value to an element of an output. `adds` is the odds of doing so by addition."""
    target = b.real_element(array or output(b), at)
    match b.choose.weighted("update", {"set": 3, "add": adds, "blend": 3, "least": 1}):
        case "add":
            return b.syntax.add(target, value)
        case "blend":
            return b.syntax.assign(target, f"{b.constant(0.5)} * {target} + {value}")
        case "least":
            return b.syntax.when(f"{value} < {target}", b.syntax.assign(target, value))
    return b.syntax.assign(target, value)


def own_store(b: Builder, scope: Scope) -> Lines:
    return update(b, scope.own, b.real(scope))


def unique_position(b: Builder, scope: Scope) -> Int:
    """A subscript that no other iteration has, unless the data is spoilt."""
    with b.choose.within("unique"):
        at = filled_distinct(b, scope) if b.choose.chance("filled", 25) else b.distinct(scope.own)
        if b.choose.chance("twice", 12):
            b.uses("multi-level indirection")
            at = b.distinct(at)
        if at.high < LONGEST and b.choose.chance("scaled", 15):
            b.uses("scaled subscript")
            at = at.times(b.number(b.choose.pick("stride", [2, 3, 1, 0])))
            at = at.plus(b.repeating(scope.own, 1) if b.choose.chance("jitter", 30) else ONE)
        return at


def injective_scatter(b: Builder, scope: Scope) -> Lines:
    return update(b, unique_position(b, scope), b.real(scope))


def repeated_scatter(b: Builder, scope: Scope) -> Lines:
    """Scatter-add, last writer wins, or an update that does not commute."""
    return update(b, b.repeating(scope.own), b.real(scope), adds=10)


def edge_flux(b: Builder, scope: Scope) -> Lines:
    array, flux = output(b), b.variable(b.kernel.real)
    lines = b.syntax.assign(flux, b.real(scope))
    other = b.repeating(scope.own)
    for at, sign in [
        (b.choose.pick("end", [scope.row, b.repeating(scope.own)]), "+"),
        (other, "-"),
    ]:
        target = b.real_element(array, at)
        lines += b.syntax.assign(target, f"{target} {sign} {flux}")
    return lines


def integer_store(b: Builder, scope: Scope) -> Lines:
    value = b.integer(scope)
    at = unique_position(b, scope) if b.choose.chance("scattered", 50) else scope.own
    array = b.integers(1, value.high, "ZERO")
    array.refilled = False
    return b.store(array, at, value)


def index_store(b: Builder, scope: Scope) -> Lines:
    """Writes an index array that the kernel reads, or an array that may overlap one."""
    value = b.integer(scope)
    victims = [array for array in b.kernel.arrays if array.loose]
    if not victims:
        return own_store(b, scope)
    victim = b.choose.pick("victim", victims)
    at = scope.own.plus(literal(b.choose.number("ahead", 0, 2)))
    if not b.syntax.is_c or b.choose.chance("directly", 25):
        return b.store(victim, b.at_most(at, victim.length - 1), value)
    shadow = b.array(victim.type, 1, "ZERO")
    shadow.high, shadow.bias, shadow.shadows = victim.high, victim.bias, victim
    return b.store(shadow, at, value)


def _tallies(b: Builder) -> Array:
    """Counters that cannot overflow, or that wrap."""
    wraps = b.syntax.is_c and b.choose.chance("wraps", 10)
    array = b.array(U8 if wraps else b.integer_type(0, I32.most), 1, "RANDOM")
    array.high = 3
    return array


def _small(b: Builder, scope: Scope) -> Int:
    return b.repeating(scope.own, 7) if b.choose.chance("weighted", 40) else ONE


def histogram(b: Builder, scope: Scope) -> Lines:
    count = b.element(_tallies(b), b.repeating(scope.own))
    lines = []
    if b.choose.chance("rank", 20):
        lines = b.syntax.assign(b.element(b.array(I64, 1, "ZERO"), scope.own), count)
    return lines + b.syntax.add(count, _small(b, scope))


def prefix_sum(b: Builder, scope: Scope) -> Lines:
    sums, term = _tallies(b), _small(b, scope)
    if b.choose.chance("in memory", 50):
        following = b.element(sums, scope.own.plus(ONE))
        return b.syntax.assign(following, f"{b.element(sums, scope.own)} + {term}")
    total = b.carried(b.counter_type())
    steps = [b.syntax.assign(b.element(sums, scope.own), total), b.syntax.add(total, term)]
    first, second = reversed(steps) if b.choose.chance("inclusive", 50) else steps
    return first + second


def cursor_scatter(b: Builder, scope: Scope) -> Lines:
    if scope.trips > LONGEST:
        return histogram(b, scope)
    entries, syntax = scope.own.high + 1, b.syntax
    keys = b.indices(entries, b.choose.pick("buckets", [3, 20, entries // 2]), "RANDOM")
    # The output has room for all the trips to go to one bucket, in either direction.
    down = b.choose.chance("down", 25)
    margin = scope.trips if down else 0
    cursors = b.integers(keys.high + 1, entries + scope.trips + 1, "ZERO")
    # Cursors may count from one, as Fortran's subscripts do.
    cursors.bias = int(b.choose.chance("from one", 20 if syntax.is_c else 80))
    cursors.high -= cursors.bias
    if not down and b.choose.chance("counted", 70):
        counted_cursors(b, scope, keys, cursors)
        if b.choose.chance("edited", 25):
            b.uses("index edited after a histogram")
            at = b.runtime(b.choose.number("at", 0, entries - 1))
            b.kernel.before_nest += index_store(b, Scope(at, at, 1, integers=(at,)))
    else:
        starts = b.integers(keys.high + 2, entries, "STARTS")
        starts.source, starts.faults = keys, ("DECREMENT", "LOWEST")
        j = Int(b.variable(I32), keys.high)
        start = b.load(starts, j.plus(ONE) if down else j).plus(literal(margin))
        reset = Header(j.text, I32, "0", b.number(keys.high + 1).text)
        b.kernel.before_nest += syntax.loop(reset, b.store(cursors, j, start))

    key, lines = b.named(b.load(keys, scope.own))
    cursor = b.element(cursors, key)
    slot, take = b.named(b.load(cursors, key))
    lines += syntax.add(cursor, "(-1)") + take if down else take + syntax.add(cursor, 1)
    if b.choose.chance("row too", 30):
        lines += b.store(b.integers(1, scope.row.high, "ZERO"), slot, scope.row)
    return lines + syntax.assign(b.real_element(output(b), slot), b.real(scope))


def pointer_walk(b: Builder, scope: Scope) -> Lines:
    """Reads or writes the next element of an array, wherever the statement is."""
    if scope.trips > LONGEST:
        return own_store(b, scope)
    writes = b.choose.chance("writes", 50)
    array = b.array(b.kernel.real, scope.trips, "RANDOM")
    array.written = writes
    if b.syntax.is_c:
        walker = f"w{len(b.kernel.walkers)}"
        b.kernel.walkers[walker] = array.type
        b.kernel.before_nest += b.syntax.assign(walker, REACH + array.name)
        here = f"(*{walker})"
    else:
        walker = b.carried(I32)
        here = b.element(array, Int(walker, scope.trips - 1))
    use = b.syntax.assign(here, b.real(scope)) if writes else update(b, scope.row, here)
    return use + b.syntax.add(walker, 1)


def integer_reduction(b: Builder, scope: Scope) -> Lines:
    total, term = b.carried(b.counter_type(), 5), b.integer(scope)
    if b.choose.chance("bits", 30):
        return b.syntax.assign(total, b.syntax.exclusive_or(total, term))
    return b.syntax.add(total, b.at_most(term, 100))


def real_reduction(b: Builder, scope: Scope) -> Lines:
    return b.syntax.add(b.carried(b.kernel.real), b.real(scope))


def extreme(b: Builder, scope: Scope) -> Lines:
    """A minimum or maximum, perhaps with the place of the first or last of its ties."""
    if b.choose.chance("real", 40):
        value, start = b.variable(b.kernel.real), b.constant(0.1)
        lines, best = b.syntax.assign(value, b.real(scope)), b.carried(b.kernel.real, start)
    else:
        number, lines = b.named(b.integer(scope))
        value, best = number.text, b.carried(b.counter_type(), number.high // 2)
    taken = b.syntax.assign(best, value)
    if b.choose.chance("place", 50):
        b.uses("arg-min")
        taken += b.syntax.assign(b.carried(I64, -1), scope.own)
    test = b.choose.pick("test", ["<", ">", "<=", ">="])
    return lines + b.syntax.when(f"{value} {test} {best}", taken)


def last_value(b: Builder, scope: Scope) -> Lines:
    if b.choose.chance("real", 50):
        lines = b.syntax.assign(b.carried(b.kernel.real, -1), b.real(scope))
    else:
        lines = b.syntax.assign(b.carried(I64, -1), b.integer(scope))
    match b.choose.pick("when", ["always", "often", "seldom"]):
        case "often":
            return b.syntax.when(b.condition(scope), lines)
        case "seldom":
            return b.syntax.when(seldom(b, scope), lines)
    return lines


def seldom(b: Builder, scope: Scope) -> str:
    """A condition that holds only where the driver has spoilt the data."""
    flags = b.integers(scope.own.high + 1, 1, "ZERO")
    flags.faults = ("HIGHEST",)
    return f"{b.load(flags, scope.own)} > 0"


def side_exit(b: Builder, scope: Scope) -> Lines:
    ways = [b.syntax.leave, b.syntax.give_up] + (["bail_out();"] if b.syntax.is_c else [])
    leave = b.syntax.when(seldom(b, scope), [b.choose.pick("way", ways)])
    return leave + own_store(b, scope)


def recurrence(b: Builder, scope: Scope) -> Lines:
    """A value that each iteration takes from the one before."""
    carried = b.carried(b.kernel.real)
    step = b.syntax.assign(carried, f"{b.constant(0.5)} * {carried} + {b.real(scope)}")
    if b.choose.chance("seldom", 50):
        step = b.syntax.when(seldom(b, scope), step)
    return update(b, scope.own, carried) + step
