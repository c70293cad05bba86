"""What a program is made of.

Programs are well defined by construction. Every integer expression carries its greatest value and
is never negative. Every index array has a range that its contents, its faults and all stores to it
keep to. Other arrays grow to fit their subscripts.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

# Stands before the name of an array or parameter, for the way that a function reaches it.
REACH = "@"
Lines = list[str]


class Type(NamedTuple):
    """An element type. `kind` is its name in harness.h."""

    kind: str
    c: str
    fortran: str | None
    least: int = 0
    most: int = 0

    @property
    def is_real(self) -> bool:
        return self.most == 0


def _integer(bits: int, signed: bool) -> Type:
    if signed:
        limit = 1 << (bits - 1)
        return Type(f"I{bits}", f"int{bits}_t", f"integer({bits // 8})", -limit, limit - 1)
    return Type(f"U{bits}", f"uint{bits}_t", None, 0, (1 << bits) - 1)


I8, I16, I32, I64 = (_integer(bits, True) for bits in (8, 16, 32, 64))
U8, U16, U32, U64 = (_integer(bits, False) for bits in (8, 16, 32, 64))
DOUBLE, FLOAT = Type("F64", "double", "real(8)"), Type("F32", "float", "real(4)")


class Int(NamedTuple):
    """An expression whose value is between 0 and `high`."""

    text: str
    high: int

    def __str__(self) -> str:
        return self.text

    def plus(self, other: "Int") -> "Int":
        return Int(f"({self} + {other})", self.high + other.high)

    def times(self, other: "Int") -> "Int":
        return Int(f"({self} * {other})", self.high * other.high)


def literal(value: int) -> Int:
    return Int(str(value), value)


@dataclass(eq=False)
class Array:
    name: str
    type: Type
    length: int
    # Names from harness.h: how the driver fills it, and the ways in which it may spoil one entry.
    pattern: str
    faults: tuple[str, ...] = ()
    # An integer array holds values from 0 to `high`, each with `bias` added.
    high: int = 0
    bias: int = 0
    # What the pattern follows: a longest row, and an array of row pointers or keys.
    width: int = 0
    source: "Array | None" = None
    # Whether any value in its range may be stored anywhere in it.
    loose: bool = False
    # Whether the driver fills it before every call, and not only the first.
    refilled: bool = True
    written: bool = False
    # With more than one field, the elements are records.
    fields: int = 1
    on_stack: bool = False
    # An array whose storage this one often shares: reals, or a loose one of its type and range.
    shadows: "Array | None" = None


@dataclass(frozen=True)
class Scope:
    """What a statement can use."""

    # A value that differs in every iteration, unless the data is spoilt.
    own: Int
    # The same for the outermost loop.
    row: Int
    # The most times that the statement runs in one call of the kernel.
    trips: int
    # The position within the current row.
    offset: Int | None = None
    integers: tuple[Int, ...] = ()
    reals: tuple[str, ...] = ()
    loops: int = 1
    nesting: int = 0
    # False in a loop whose counter is stepped at the end of its body.
    may_skip: bool = True


@dataclass
class Kernel:
    """The parts of a program, gathered while its nest is generated."""

    real: Type
    # The first is the outermost loop's bound.
    parameters: list[int] = field(default_factory=list)
    arrays: list[Array] = field(default_factory=list)
    variables: dict[str, Type] = field(default_factory=dict)
    # C pointers that walk over an array.
    walkers: dict[str, Type] = field(default_factory=dict)
    # The caller runs `before_steps` and then, for each time step, the kernel and `between_steps`.
    before_steps: Lines = field(default_factory=list)
    between_steps: Lines = field(default_factory=list)
    before_nest: Lines = field(default_factory=list)
    nest: Lines = field(default_factory=list)
    after_nest: Lines = field(default_factory=list)
    features: set[str] = field(default_factory=set)

    @property
    def arguments(self) -> list[Array]:
        return [array for array in self.arrays if not array.on_stack]
