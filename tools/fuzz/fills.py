"""Index arrays that the program fills in the compiler's sight, and near misses of such fills."""

from .model import I32, REACH, Array, Int, Lines, Scope, literal
from .syntax import Header
from .values import LONGEST, Builder

BOUND = f"{REACH}p0"
ONE = literal(1)


def _place(b: Builder, lines: Lines) -> None:
    """Puts a fill before the nest, or into the kernel's caller."""
    if b.choose.chance("in caller", 30):
        b.uses("fill in the caller")
        b.kernel.before_steps += lines
    else:
        b.kernel.before_nest += lines


def _extent(b: Builder, at: Int, scope: Scope) -> str:
    """How many entries a fill must cover for them to be read at `at`."""
    is_outer_counter = scope.loops == 1 and at == scope.integers[0]
    return BOUND if is_outer_counter else b.number(at.high + 1).text


def _flag(b: Builder, at: Int) -> str:
    return f"{b.repeating(at, 3)} > 0"


def filled_distinct(b: Builder, scope: Scope) -> Int:
    """A value read at `scope.own`, from an array whose fill has no repeats, or nearly."""
    at, syntax = scope.own, b.syntax
    if at.high > LONGEST:
        return at
    j, extent = Int(b.variable(I32), at.high), _extent(b, at, scope)
    kind = b.choose.weighted("fill", {"affine": 4, "reversed": 1, "stepped": 3, "recurrence": 2})
    b.uses(f"{kind} fill")
    least_step = 0 if b.choose.chance("may stand still", 15) else 1
    array = b.indices(at.high + 1, 3 * at.high + 3, "RANDOM")
    before: Lines = []
    if kind == "affine":
        step = b.number(least_step * b.choose.number("step", 1, 3))
        body = b.store(array, j, j.times(step).plus(literal(2)))
    elif kind == "reversed":
        body = b.store(array, j, Int(f"({extent} - 1 - {j})", at.high))
    elif kind == "stepped":
        total = Int(b.variable(I32), array.high)
        before = syntax.assign(total, 0)
        body = b.store(array, j, total) + syntax.add(total, least_step)
        body += syntax.when(_flag(b, j), syntax.add(total, 2))
    else:
        # A larger range would let the recurrence overflow. Only the loop's own values feed it.
        steps = b.load(b.indices(at.high + 1, 2, "RANDOM"), j).plus(literal(least_step))
        previous = b.load(array, Int(f"({j} - 1)", at.high))
        follows = b.store(array, j, Int(f"({previous} + {steps})", array.high))
        body = syntax.when(f"{j} == 0", b.store(array, j, literal(0)), follows)

    flaw = b.choose.weighted("flaw", {"": 14, "conditional": 1, "short": 1, "patched": 1})
    if flaw:
        b.uses(f"{flaw} fill")
    if flaw == "conditional" and kind != "recurrence":
        body = syntax.when(_flag(b, j), body)
    if flaw == "short":
        extent = f"({extent} - {b.runtime(b.choose.number('by', 0, 2))})"
    lines = before + syntax.loop(Header(j.text, I32, "0", extent), body)
    if flaw == "patched":
        to, origin = (b.runtime(b.choose.number("at", 0, at.high)) for _ in range(2))
        lines += b.store(array, to, b.load(array, origin))
    _place(b, lines)
    return b.load(array, at)


def filled_row_pointers(b: Builder, scope: Scope, width: int) -> Array:
    """A prefix sum of lengths up to `width`, of which the driver may negate one."""
    rows, syntax = scope.own.high + 1, b.syntax
    j = Int(b.variable(I32), rows - 1)
    lengths = b.integers(rows, width, "RANDOM", signed=True)
    pointers = b.integers(rows + 1, (rows + 1) * width, "ZERO")
    length = syntax.value(lengths, j)
    lengths.faults = ("NEGATE",)
    if b.choose.chance("clamped", 50):
        length = syntax.either(f"{length} > 0", length, 0)
    # Starting at `width` keeps the sum from going below zero.
    lines = syntax.assign(syntax.element(pointers, literal(0)), width)
    following = syntax.element(pointers, j.plus(ONE))
    kind = b.choose.pick("sum", ["in memory", "in a scalar", "by counting"])
    b.uses(f"row pointers summed {kind}")
    if kind == "in memory":
        body = syntax.assign(following, f"{syntax.value(pointers, j)} + {length}")
    else:
        total = b.variable(I32)
        lines += syntax.assign(total, width)
        body = syntax.add(total, length)
        if kind == "by counting":
            body = syntax.loop(Header(b.variable(I32), I32, "0", length), syntax.add(total, 1))
        body += syntax.assign(following, total)
    _place(b, lines + syntax.loop(Header(j.text, I32, "0", _extent(b, scope.own, scope)), body))
    return pointers


def counted_cursors(b: Builder, scope: Scope, keys: Array, cursors: Array) -> None:
    """Sets each key's cursor to the start of its bucket, by a histogram and a prefix sum."""
    b.uses("cursors from a histogram")
    syntax, buckets = b.syntax, b.number(keys.high + 1).text
    j, key = Int(b.variable(I32), scope.own.high), Int(b.variable(I32), keys.high)
    counts = cursors if b.choose.chance("in place", 40) else b.array(cursors.type, 1, "ZERO")
    count, total = b.variable(I32), b.variable(I32)
    each_key = Header(key.text, I32, "0", buckets)
    lines = syntax.loop(each_key, syntax.assign(b.element(counts, key), 0))
    tally = syntax.add(b.element(counts, b.load(keys, j)), 1)
    lines += syntax.loop(Header(j.text, I32, "0", _extent(b, scope.own, scope)), tally)
    step = syntax.assign(count, b.element(counts, key))
    step += syntax.assign(b.element(cursors, key), total) + syntax.add(total, count)
    lines += syntax.assign(total, cursors.bias) + syntax.loop(each_key, step)
    b.kernel.before_nest += lines


def gathered_list(b: Builder, size: int) -> tuple[Array, str]:
    """A list of the positions that pass a test, and the variable that holds its length."""
    b.uses("index gathering")
    j, count = Int(b.variable(I32), size - 1), Int(b.variable(I32), size - 1)
    listed = b.indices(size, size - 1, "RANDOM")
    append = b.store(listed, count, j) + b.syntax.add(count, 1)
    body = b.syntax.when(_flag(b, j), append)
    b.kernel.before_nest += b.syntax.loop(Header(j.text, I32, "0", BOUND), body)
    return listed, count.text
