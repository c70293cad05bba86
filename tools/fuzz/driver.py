"""The C function that makes a kernel's data and calls it. compass never compiles it."""

from dataclasses import dataclass

from .choices import Choices
from .model import Array, Kernel, Lines
from .syntax import c_parameters, indented

MOST_STALLS = 3


@dataclass
class Overlap:
    """`guest` starts `offset` elements into `host`."""

    host: Array
    guest: Array
    offset: int


def _overlap(choose: Choices, arrays: list[Array], reals_too: bool) -> Overlap | None:
    pairs = [(array.shadows, array) for array in arrays if array.shadows]
    if reals_too and not (pairs and choose.chance("indices", 80)):
        reals = [array for array in arrays if array.type.is_real]
        pairs = [(a, b) for a in reals for b in reals if a is not b and a.written != b.written]
    if not pairs or not choose.chance("overlaps", 70 if pairs[0][1].shadows else 25):
        return None
    host, guest = choose.pick("pair", pairs)
    length = host.length * host.fields
    return Overlap(host, guest, choose.pick("offset", [0, 1, length // 2, length - 1, length]))


def _place(choose: Choices, length: int) -> int:
    """The first or last entry, one beside the edge of a chunk, or any."""
    match choose.weighted("place", {"first": 2, "last": 2, "edge": 4, "any": 1}):
        case "last":
            return length - 1
        case "edge":
            parts = choose.pick("parts", [2, 3, 8, 16])
            edge = length * choose.number("part", 1, parts - 1) // parts
            return max(0, min(length - 1, edge + choose.pick("side", [0, -1, 1])))
        case "any":
            return choose.number("at", 0, length - 1)
    return 0


def _fill(array: Array, seed: int) -> str:
    source = f"&{array.source.name}" if array.source else "NULL"
    return f"fill(&{array.name}, {array.pattern}, {array.width}, {source}, {seed});"


def _call(choose: Choices, kernel: Kernel, name: str, overlap: Overlap | None) -> Lines:
    arrays, parameters = kernel.arguments, list(kernel.parameters)
    variant = 1000 * choose.chance("new data", 20)
    lines = [_fill(array, n + variant) for n, array in enumerate(arrays) if array.refilled]
    fragile = [array for array in arrays if array.faults and array.refilled]
    if fragile and choose.chance("spoilt", 45):
        array = choose.pick("array", fragile)
        fault = choose.pick("fault", array.faults)
        lines.append(f"spoil(&{array.name}, {fault}, {_place(choose, array.length)});")
        kernel.features.add("spoilt data")
    if choose.chance("shorter", 10):
        parameters[0] = choose.pick("bound", [parameters[0] - 1, parameters[0] // 2, 1, 0])
    pointers = {array: f"{array.name}.data" for array in arrays}
    if overlap and choose.chance("overlapping", 50):
        pointers[overlap.guest] = f"address(&{overlap.host.name}, {overlap.offset})"
        kernel.features.add("overlapping arrays")
    return [*lines, f"CALL({name}({', '.join([*map(str, parameters), *pointers.values()])}));"]


def driver(choose: Choices, kernel: Kernel, name: str, may_overlap: bool, finite: bool) -> Lines:
    arrays = kernel.arguments
    with choose.within("overlap"):
        overlap = _overlap(choose, arrays, reals_too=not finite) if may_overlap else None
    lines = []
    for number, array in enumerate(arrays):
        length = room = array.length * array.fields
        if overlap and overlap.host is array:
            room = max(room, overlap.offset + overlap.guest.length * overlap.guest.fields)
        fence = "FENCE_BEFORE" if choose.chance("fence", 20) else "FENCE_AFTER"
        shape = f"{array.type.kind}, {length}, {room}, {array.bias}, {array.high}, {fence}"
        lines.append(f"struct array {array.name} = allocate({shape});")
        lines += [] if array.refilled else [_fill(array, number)]
    # Guards read the index arrays, so a pause there would be over before the loop began.
    data = [array for array in arrays if array.type.is_real or not array.faults]
    data.sort(key=lambda array: not array.written)
    lines += [f"stall_at(&{array.name});" for array in data[:MOST_STALLS]]
    calls: Lines = []
    for percent in (100, 85, 65, 40):
        with choose.within("call"):
            if choose.chance("present", percent):
                calls += _call(choose, kernel, name, overlap)
    lines += calls or _call(choose, kernel, name, overlap)
    prototype = f"void {name}({', '.join(c_parameters(kernel))});"
    return [prototype, f"static void run_{name}(void) {{", *indented(lines), "}"]
