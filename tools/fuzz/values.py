"""Arrays, variables and expressions."""

from dataclasses import dataclass

from .choices import Choices
from .model import (
    I8,
    I16,
    I32,
    I64,
    REACH,
    U8,
    U16,
    U32,
    U64,
    Array,
    Int,
    Kernel,
    Lines,
    Scope,
    Type,
    literal,
)
from .syntax import Syntax

# The most elements in an array whose subscript is a product, or counts the trips of a loop.
LONGEST = 30_000
INTEGER_ODDS = {I32: 12, I64: 3, U32: 2, U64: 2, I16: 1, U16: 1, I8: 1, U8: 1}
ORDER_FAULTS = ("REPEAT", "REPEAT_FAR", "SWAP", "HIGHEST", "LOWEST")


@dataclass
class Builder:
    """A kernel under construction."""

    choose: Choices
    syntax: Syntax
    kernel: Kernel
    # Under flags such as -ffast-math no value may overflow.
    finite: bool
    # Whether row pointers can be overwritten, which makes any row as long as all of them.
    wild: bool
    # Whether to keep to what most rewrites need: loops that step up by one, signed counters, and
    # no records.
    tidy: bool

    def uses(self, feature: str) -> None:
        self.kernel.features.add(feature)

    def runtime(self, value: int) -> Int:
        """A number that the compiler does not know."""
        self.kernel.parameters.append(value)
        return Int(f"{REACH}p{len(self.kernel.parameters) - 1}", value)

    def number(self, value: int) -> Int:
        return self.runtime(value) if self.choose.chance("unknown", 60) else literal(value)

    def integer_type(self, least: int, most: int) -> Type:
        def fits(type_: Type) -> bool:
            spelt = self.syntax.is_c or type_.fortran is not None
            return spelt and type_.least <= least and most <= type_.most

        return self.choose.weighted("type", {t: n for t, n in INTEGER_ODDS.items() if fits(t)})

    def counter_type(self) -> Type:
        """A type for arithmetic on subscripts."""
        return self.integer_type(-1 if self.tidy else 0, I32.most) if self.syntax.is_c else I32

    def variable(self, type_: Type) -> str:
        name = f"{'t' if type_.is_real else 'i'}{len(self.kernel.variables)}"
        self.kernel.variables[name] = type_
        return name

    def named(self, value: Int) -> tuple[Int, Lines]:
        """A variable for the value, and its assignment."""
        name = self.variable(self.counter_type())
        return Int(name, value.high), self.syntax.assign(name, value)

    def carried(self, type_: Type, start: object = 0) -> str:
        """A variable that is set before the nest, and whose last value is kept."""
        name = self.variable(type_)
        self.kernel.before_nest += self.syntax.assign(name, start)
        self.keep(name, type_)
        return name

    def keep(self, value: str, type_: Type) -> None:
        result = self.array(type_ if type_.is_real else I64, 1, "ZERO")
        self.kernel.after_nest += self.syntax.assign(self.element(result, literal(0)), value)

    def array(self, type_: Type, length: int, pattern: str) -> Array:
        array = Array(f"a{len(self.kernel.arrays)}", type_, length, pattern)
        self.kernel.arrays.append(array)
        return array

    def element(self, array: Array, at: Int, field: int = 0) -> str:
        """An element of an array that grows to hold it."""
        array.length = max(array.length, at.high + 1)
        return self.syntax.element(array, at, field)

    def integers(self, length: int, high: int, pattern: str, signed: bool = False) -> Array:
        """An array of values up to `high`, which only the driver sets."""
        array = self.array(self.integer_type(-1 if signed else 0, high), length, pattern)
        array.high = high
        return array

    def indices(self, length: int, high: int, pattern: str) -> Array:
        """An index array that is safe with any values in its range."""
        bias = self.choose.weighted("bias", {0: 12, 1: 3, -(high // 2) - 1: 1})
        array = self.array(self.integer_type(bias, high + bias), length, pattern)
        array.high, array.bias, array.loose, array.faults = high, bias, True, ORDER_FAULTS
        return array

    def load(self, array: Array, at: Int) -> Int:
        assert at.high < array.length, "an index array cannot grow"
        text = self.syntax.value(array, at)
        if array.bias:
            text = f"({text} {'-' if array.bias > 0 else '+'} {abs(array.bias)})"
        return Int(text, array.high)

    def store(self, array: Array, at: Int, value: Int) -> Lines:
        """A store that keeps to the array's range."""
        text = str(self.at_most(value, array.high))
        if array.bias:
            wide = f"(int64_t){text}" if self.syntax.is_c else text
            text = f"{wide} {'+' if array.bias > 0 else '-'} {abs(array.bias)}"
        return self.syntax.assign(self.element(array, at), text)

    def at_most(self, value: Int, high: int) -> Int:
        return value if value.high <= high else Int(self.syntax.remainder(value, high + 1), high)

    def repeating(self, at: Int, high: int | None = None) -> Int:
        """A value read at `at` from an array with repeats."""
        with self.choose.within("repeating"):
            fitting = [
                array
                for array in self.kernel.arrays
                if array.loose and array.length > at.high and high in (None, array.high)
            ]
            if fitting and self.choose.chance("again", 20):
                return self.load(self.choose.pick("which", fitting), at)
            if high is None:
                high = self.choose.pick("range", [at.high, at.high // 4, 7, at.high + 50])
            pattern = self.choose.weighted("pattern", {"RANDOM": 5, "NEARBY": 3, "RUNS": 2})
            return self.load(self.indices(at.high + 1, high, pattern), at)

    def distinct(self, at: Int) -> Int:
        """A value read at `at` from an array with no repeats."""
        with self.choose.within("distinct"):
            pattern = self.choose.weighted("pattern", {"SHUFFLED": 5, "RISING": 3, "FALLING": 1})
            spare = self.choose.pick("spare", [0, 0, 5, at.high]) if at.high < LONGEST else 0
            return self.load(self.indices(at.high + 1, at.high + spare, pattern), at)

    def tile(self, row: Int, offset: Int) -> Int:
        """A position in a dense matrix, if that is not too large."""
        if (row.high + 1) * (offset.high + 1) > LONGEST:
            return offset
        return row.times(self.number(offset.high + 1)).plus(offset)

    def position(self, scope: Scope) -> Int:
        """Somewhere to read."""
        with self.choose.within("position"):
            odds = {"own": 5, "gather": 5, "known": 2, "two levels": 1, "next": 1}
            match self.choose.weighted("kind", odds | {"tile": 4 if scope.offset else 0}):
                case "gather":
                    self.uses("gather")
                    return self.repeating(scope.own)
                case "known":
                    return self.choose.pick("which", [scope.row, *scope.integers])
                case "two levels":
                    self.uses("multi-level indirection")
                    return self.repeating(self.repeating(scope.own))
                case "next":
                    return scope.own.plus(self.number(self.choose.number("by", 1, 3)))
                case "tile" if scope.offset:
                    row = self.choose.pick("row", [scope.row, *scope.integers])
                    return self.tile(row, scope.offset)
            return scope.own

    def integer(self, scope: Scope) -> Int:
        with self.choose.within("integer"):
            first = self.position(scope)
            match self.choose.weighted("kind", {"plain": 4, "loaded": 3, "sum": 1, "mixed": 1}):
                case "loaded":
                    return self.repeating(first, self.choose.pick("range", [15, 1, 1000]))
                case "sum":
                    return first.plus(self.position(scope))
                case "mixed":
                    return self.at_most(first.times(literal(7)).plus(scope.row), 100)
            return first

    def reals(self, written: bool = False) -> Array:
        array = self.array(self.kernel.real, 1, "RANDOM")
        array.written, array.refilled = written, False
        if self.syntax.is_c and not self.tidy and self.choose.chance("records", 8):
            self.uses("array of records")
            array.fields = 3
        return array

    def real_element(self, array: Array, at: Int) -> str:
        return self.element(array, at, self.choose.number("field", 0, array.fields - 1))

    def constant(self, value: float) -> str:
        return self.syntax.constant(value, self.kernel.real)

    def fed_back(self, value: str) -> str:
        """A value that the kernel wrote, kept from growing without bound where that matters."""
        if self.finite or self.choose.chance("squashed", 30):
            return f"({value} / (1 + {self.syntax.absolute}({value})))"
        return f"({self.constant(0.25)} * {value})"

    def input(self, scope: Scope) -> str:
        with self.choose.within("input"):
            known = [a for a in self.kernel.arrays if a.type.is_real and a.pattern == "RANDOM"]
            array = self.choose.pick("which", known) if known else None
            if not array or not self.choose.chance("again", 6 if array.written else 30):
                array = self.reals()
            value = self.real_element(array, self.position(scope))
            if array.written:
                self.uses("reads its own output")
                return self.fed_back(value)
            return value

    def real(self, scope: Scope, depth: int = 2) -> str:
        """A real expression. Each product has a factor of at most 1."""
        with self.choose.within("real"):
            odds = {"input": 8, "known": 8 if scope.reals else 0, "integer": 1}
            if depth:
                odds |= {"product": 5, "sum": 3, "quotient": 1, "choice": 1, "call": 1}
            kind = self.choose.weighted("kind", odds)
            if kind == "input":
                return self.input(scope)
            if kind == "known":
                return self.choose.pick("which", scope.reals)
            if kind == "integer":
                converted = self.syntax.to_real(self.integer(scope), self.kernel.real)
                return f"({self.constant(0.001)} * {converted})"
            first = self.real(scope, depth - 1)
            match kind:
                case "product":
                    return f"({first} * {self.input(scope)})"
                case "sum":
                    return f"({first} {self.choose.pick('sign', '+-')} {self.real(scope, 0)})"
                case "quotient":
                    return f"({first} / (1 + {self.syntax.absolute}({self.input(scope)})))"
                case "choice":
                    return self.syntax.either(self.condition(scope), first, self.real(scope, 0))
            self.uses("call")
            size = f"{self.syntax.absolute}({first})"
            calls = [f"sqrt({size})", f"exp(-{size})"]
            if self.syntax.is_c:
                calls.append(f"damp({first})")
            if self.syntax.is_c and not self.finite:
                calls.append(f"(log({first}) > -2)")
            return self.choose.pick("function", calls)

    def condition(self, scope: Scope) -> str:
        with self.choose.within("condition"):
            if self.choose.chance("real", 35):
                return f"{self.real(scope, 0)} > {self.constant(0.1)}"
            value = self.integer(scope)
            return self.choose.pick(
                "test",
                [
                    f"{self.syntax.remainder(value, 3)} {self.syntax.not_equal} 0",
                    f"{value} <= {value.high // 2}",
                    f"{value} {self.syntax.not_equal} {scope.row}",
                    f"{value} < {scope.row}",
                ],
            )
