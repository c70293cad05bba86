"""Whole programs, and batches of them in one source file."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

from .choices import Choices, Record
from .driver import driver
from .loops import Body, outermost
from .model import DOUBLE, FLOAT, I32, Kernel, Lines, literal
from .nests import alone, next_stage
from .statements import block
from .syntax import NEST_BEGINS, NEST_ENDS, Header, Syntax, Wrapping
from .values import Builder

# Stands for a program's name, which depends on its place in a batch.
NAME = "PROGRAM"


@dataclass
class Program:
    record: Record
    source: Lines
    driver: Lines
    features: set[str]

    @property
    def size(self) -> tuple[int, int]:
        return sum(map(len, self.source + self.driver)), sum(self.record.values())


def _time_steps(b: Builder, least: int) -> Header:
    """A loop around the kernel, which may change an index array on the way."""
    b.uses("time steps")
    count = b.choose.number("steps", least, 2 * least)
    steps = Header(b.variable(I32), I32, "0", b.number(count).text)
    editable = [
        a for a in b.kernel.arrays if a.length > 1 and (a.loose or a.pattern == "STRETCHES")
    ]
    if editable and b.choose.chance("edited", 50):
        b.uses("index edited between steps")
        array = b.choose.pick("array", editable)
        to, origin = (b.element(array, literal(array.length // 2 - back)) for back in (0, 1))
        edits = [b.syntax.assign(to, origin)]
        if b.syntax.is_c:
            copy = f"(&{to}, &{origin}, sizeof {to});"
            edits += [[f"copy_bytes{copy}"], [f"memcpy{copy}"]]
        edit = b.choose.pick("how", edits)
        step = f"{steps.end} - {b.choose.number('steps from the end', 2, count)}"
        b.kernel.between_steps += b.syntax.when(f"{steps.counter} == {step}", edit)
    return steps


def generate(source: int | Record, syntax: Syntax, finite: bool) -> Program:
    """The program for a seed, or for a record of choices."""
    choose = Choices(source)
    least, most = choose.weighted("scale", {(2, 40): 3, (41, 300): 12, (1000, 4000): 2})
    size = choose.number("size", least, most)
    kernel = Kernel(choose.weighted("real", {DOUBLE: 3, FLOAT: 1}), parameters=[size])
    wild = size <= 120 and choose.chance("wild", 15)
    body = alone if choose.chance("alone", 40) else block
    b = Builder(choose, syntax, kernel, finite, wild, body is alone and choose.chance("tidy", 80))
    with choose.within("nest"):
        stages: list[Body] = [partial(next_stage, b)] * choose.weighted(
            "stages", {0: 8, 1: 1, 2: 1}
        )
        kernel.nest = outermost(b, size, partial(body, b), stages)
    # A table of stencils needs calls that repeat in the compiler's sight.
    stepped, least, inlined = (75, 3, 85) if "banded sum" in kernel.features else (25, 2, 30)
    with choose.within("steps"):
        steps = _time_steps(b, least) if choose.chance("present", stepped) else None
    passing = choose.weighted("passing", syntax.passings)
    b.uses(f"{passing} arguments")
    wrapping = Wrapping(NAME, passing, choose.chance("inlined", inlined), steps)
    with choose.within("driver"):
        calls = driver(choose, kernel, NAME, syntax.is_c and passing != "restrict", finite)
    return Program(choose.record, syntax.functions(kernel, wrapping), calls, kernel.features)


@dataclass
class Extent:
    """The lines of a batch's source that hold one program, and its nest."""

    whole: range
    nest: range


def write_batch(programs: list[Program], syntax: Syntax, folder: Path) -> list[Extent]:
    """Writes kernels.c or kernels.f90, and driver.c."""
    source, calls, extents = list(syntax.preamble), ['#include "harness.h"'], []
    names = [f"program{number}" for number in range(len(programs))]
    for name, program in zip(names, programs, strict=True):
        first = len(source) + 1
        begins, ends = (
            next(n for n, line in enumerate(program.source, first) if line.endswith(text))
            for text in (NEST_BEGINS, NEST_ENDS)
        )
        source += [line.replace(NAME, name) for line in program.source]
        calls += [line.replace(NAME, name) for line in program.driver]
        extents.append(Extent(range(first, len(source) + 1), range(begins, ends)))
    table = ", ".join(f"run_{name}" for name in names)
    calls.append(f"void (*const programs[])(void) = {{{table}, NULL}};")
    (folder / f"kernels{syntax.suffix}").write_text("\n".join(source) + "\n")
    (folder / "driver.c").write_text("\n".join(calls) + "\n")
    return extents
