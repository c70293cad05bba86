"""Nests that gather through indices in several layouts, and leave a sum in each iteration."""

from .effects import output, unique_position, update
from .loops import counted, over, segment
from .model import Array, Int, Lines, Scope, literal
from .statements import dot_product
from .values import Builder


def result_position(b: Builder, scope: Scope) -> Int:
    """Where an iteration's sum goes. A watched loop needs its writes to be close together."""
    kind = b.choose.weighted("result", {"own": 6, "listed": 3, "strided": 3, "scattered": 1})
    b.uses(f"{kind} result")
    match kind:
        case "listed":
            count = scope.own.high + 1
            return b.load(b.indices(count, count + count // 5, "RISING"), scope.own)
        case "strided":
            return scope.own.times(b.runtime(b.choose.weighted("stride", {2: 3, 3: 3, 1: 1, 0: 1})))
        case "scattered":
            return unique_position(b, scope)
    return scope.own


def norm(b: Builder, total: str) -> Lines:
    """Sometimes adds an iteration's sum to one that all of them share."""
    if not b.choose.chance("norm", 25):
        return []
    b.uses("ordered sum of rows")
    return b.syntax.add(b.carried(b.kernel.real), f"{total} * {total}")


def _indices(b: Builder, length: int, scope: Scope) -> Array:
    """With nearby indices, only late iterations read the end of what they gather from."""
    return b.indices(length, scope.own.high + 9, b.choose.pick("pattern", ["NEARBY", "RANDOM"]))


def _result(b: Builder, scope: Scope, total: str, terms: Lines, source: Array) -> Lines:
    """Sums the terms into an output, which the driver often puts inside their source."""
    target = output(b)
    if not b.finite and b.choose.chance("shadows", 85):
        target.shadows = source
    stored = update(b, result_position(b, scope), total, array=target)
    return b.syntax.assign(total, 0) + terms + stored + norm(b, total)


def sparse_product(b: Builder, scope: Scope) -> Lines:
    """A row of a matrix times a vector. ELLPACK keeps the rows' k-th entries together."""
    total, source, rows = b.variable(b.kernel.real), b.reals(), scope.own.high + 1

    def term(indices: Array, at: Int) -> Lines:
        index = b.load(indices, at)
        product = f"{b.real_element(b.reals(), at)} * {b.real_element(source, index)}"
        lines = b.syntax.add(total, product)
        return b.syntax.when(f"{index} > 2", lines) if b.choose.chance("padded", 20) else lines

    if b.choose.chance("by columns", 35):
        b.uses("ELLPACK")
        width = b.number(b.choose.number("width", 1, 9))
        pitch = b.number(rows + b.choose.pick("gap", [0, 3]))
        indices = _indices(b, (width.high - 1) * pitch.high + rows, scope)
        terms = counted(
            b, scope, width, lambda k: term(indices, k.own.times(pitch).plus(scope.own))
        )
    else:
        span = segment(b, scope)
        indices = _indices(b, span.high + 1, scope)
        terms = over(b, scope, span, lambda entry: term(indices, entry.own))
    return _result(b, scope, total, terms, source)


def element_sum(b: Builder, scope: Scope) -> Lines:
    """Gathers from a few arrays, at a few distances from each of an element's adjacent nodes."""
    total, count = b.variable(b.kernel.real), literal(b.choose.number("nodes", 4, 9))
    nodes = _indices(b, (scope.own.high + 1) * count.high, scope)
    sources = [b.reals() for _ in range(b.choose.number("arrays", 1, 3))]
    scale = literal(b.choose.pick("scale", [1, 3]))
    distances = [literal(0)] + [
        b.number(b.choose.pick("distance", [1, 2, nodes.high]))
        for _ in range(b.choose.number("distances", 0, 2))
    ]

    def gather(node: Scope) -> Lines:
        at = b.load(nodes, scope.own.times(count).plus(node.own)).times(scale)
        values = (b.real_element(array, at.plus(by)) for array in sources for by in distances)
        return b.syntax.add(total, " * ".join(values))

    terms = counted(b, scope, count, gather)
    return _result(b, scope, total, terms, b.choose.pick("source", sources))


def index_blocks(b: Builder, scope: Scope) -> Lines:
    """Each iteration has a block of 64 indices or more, and reads two of each face in it."""
    total, source = b.variable(b.kernel.real), b.reals()
    faces, points = b.choose.number("faces", 6, 8), literal(b.choose.number("points", 11, 20))
    size = literal(faces * points.high)
    indices = _indices(b, (scope.own.high + 1) * size.high, scope)

    def gather(face: Scope) -> Lines:
        first = scope.own.times(size).plus(face.own.times(points))
        ends = (b.load(indices, at) for at in (first, first.plus(literal(points.high - 1))))
        return b.syntax.add(total, " * ".join(b.real_element(source, end) for end in ends))

    return _result(b, scope, total, counted(b, scope, b.runtime(faces), gather), source)


def unrolled_dot(b: Builder, scope: Scope) -> Lines:
    """Dot products that LLVM unrolls: one for the iteration, or for each entry of its row."""
    depth = literal(b.choose.number("depth", 16, 48))
    if not b.choose.chance("sampled", 50):
        return dot_product(b, scope, depth)
    span = segment(b, scope)
    return over(b, scope, span, lambda entry: dot_product(b, entry, depth))
