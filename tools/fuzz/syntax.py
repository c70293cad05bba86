"""How C and Fortran spell expressions, statements and functions."""

import re
import textwrap
from abc import ABC, abstractmethod
from typing import NamedTuple

from .model import FLOAT, I32, REACH, Array, Int, Kernel, Lines, Type

NEST_BEGINS, NEST_ENDS = "The nest begins.", "The nest ends."


class Header(NamedTuple):
    """A loop over `begin <= counter < end`. `form` is up, down, while or unequal."""

    counter: str
    type: Type
    begin: str
    end: str
    form: str = "up"
    step: str = "1"


class Wrapping(NamedTuple):
    """How a kernel is called. `passing` is one of its syntax's `passings`."""

    name: str
    passing: str
    inlined: bool
    steps: Header | None


def indented(lines: Lines) -> Lines:
    return [f"  {line}" for line in lines]


def reached(lines: Lines, prefix: str) -> Lines:
    return [line.replace(REACH, prefix) for line in lines]


def words(lines: Lines) -> set[str]:
    return set(re.findall(r"\w+", " ".join(lines)))


def parameter_names(kernel: Kernel) -> list[str]:
    return [f"p{number}" for number in range(len(kernel.parameters))]


def argument_names(kernel: Kernel) -> list[str]:
    return parameter_names(kernel) + [array.name for array in kernel.arguments]


class Syntax(ABC):
    suffix: str
    # Ways for a kernel to reach its arrays, with their odds.
    passings: dict[str, int]
    # Whether it has pointers, unsigned types, records and the harness's helpers.
    is_c: bool
    comment: str
    not_equal: str
    absolute: str
    leave: str
    skip: str
    give_up: str
    preamble: Lines

    @abstractmethod
    def element(self, array: Array, at: Int, field: int = 0) -> str: ...

    @abstractmethod
    def value(self, array: Array, at: Int) -> str:
        """An integer element, fit for arithmetic with any other integer."""

    @abstractmethod
    def remainder(self, left: object, right: object) -> str: ...

    @abstractmethod
    def exclusive_or(self, left: object, right: object) -> str: ...

    @abstractmethod
    def constant(self, value: float, real: Type) -> str: ...

    @abstractmethod
    def to_real(self, value: Int, real: Type) -> str: ...

    @abstractmethod
    def either(self, condition: str, chosen: object, otherwise: object) -> str: ...

    @abstractmethod
    def assign(self, target: object, value: object) -> Lines: ...

    @abstractmethod
    def when(self, condition: str, body: Lines, otherwise: Lines | None = None) -> Lines: ...

    @abstractmethod
    def loop(self, header: Header, body: Lines) -> Lines: ...

    @abstractmethod
    def functions(self, kernel: Kernel, wrapping: Wrapping) -> Lines:
        """The kernel, and the function that the driver calls."""

    def add(self, target: object, value: object) -> Lines:
        return self.assign(target, f"{target} + {value}")

    def kernel_body(self, kernel: Kernel) -> Lines:
        begins, ends = (f"{self.comment} {text}" for text in (NEST_BEGINS, NEST_ENDS))
        return [*kernel.before_nest, begins, *kernel.nest, ends, *kernel.after_nest]

    def caller_body(self, kernel: Kernel, wrapping: Wrapping, call: Lines) -> Lines:
        step = call + kernel.between_steps
        return kernel.before_steps + (self.loop(wrapping.steps, step) if wrapping.steps else step)


def c_element_type(array: Array) -> str:
    return f"struct {array.type.c}_record" if array.fields > 1 else array.type.c


def c_parameters(kernel: Kernel, qualifier: str = "") -> list[str]:
    scalars = [f"int {name}" for name in parameter_names(kernel)]
    return scalars + [f"{c_element_type(a)} *{qualifier}{a.name}" for a in kernel.arguments]


class C(Syntax):
    suffix = ".c"
    passings = {"bare": 5, "restrict": 2, "struct": 2, "global": 1}
    is_c = True
    comment, not_equal, absolute = "//", "!=", "fabs"
    leave, skip, give_up = "break;", "continue;", "return;"
    preamble = [
        '#include "harness.h"',
        "#include <tgmath.h>",
        "__attribute__((noinline)) static double damp(double v) { return v / (2 + fabs(v)); }",
    ]

    def element(self, array: Array, at: Int, field: int = 0) -> str:
        member = f".f{field}" if array.fields > 1 else ""
        return f"{'' if array.on_stack else REACH}{array.name}[{at}]{member}"

    def value(self, array: Array, at: Int) -> str:
        return self.element(array, at)

    def remainder(self, left: object, right: object) -> str:
        return f"({left} % {right})"

    def exclusive_or(self, left: object, right: object) -> str:
        return f"({left} ^ {right})"

    def constant(self, value: float, real: Type) -> str:
        return f"{value}f" if real is FLOAT else str(value)

    def to_real(self, value: Int, real: Type) -> str:
        return f"({real.c}){value}"

    def either(self, condition: str, chosen: object, otherwise: object) -> str:
        return f"({condition} ? {chosen} : {otherwise})"

    def assign(self, target: object, value: object) -> Lines:
        return [f"{target} = {value};"]

    def when(self, condition: str, body: Lines, otherwise: Lines | None = None) -> Lines:
        rest = ["} else {", *indented(otherwise)] if otherwise else []
        return [f"if ({condition}) {{", *indented(body), *rest, "}"]

    def loop(self, header: Header, body: Lines) -> Lines:
        i, type_, begin, end, form, step = header
        if form == "while":
            return [f"{i} = {begin};", f"while ({i} < {end}) {{"] + [
                *indented([*body, f"{i} += {step};"]),
                "}",
            ]
        if form == "down" and type_.least:
            cast = f"({type_.c})"
            control = f"{i} = {cast}{end} - 1; {i} >= {cast}{begin}; {i} -= {step}"
        elif form == "down":
            control = f"{i} = {end}; {i}-- > {begin};"
        else:
            control = (
                f"{i} = {begin}; {i} {'!=' if form == 'unequal' else '<'} {end}; {i} += {step}"
            )
        return [f"for ({control}) {{", *indented(body), "}"]

    def _function(self, kernel: Kernel, head: str, body: Lines) -> Lines:
        used = words(body)
        local = [f"{t.c} {name} = 0;" for name, t in kernel.variables.items() if name in used]
        local += [f"{t.c} *{name};" for name, t in kernel.walkers.items() if name in used]
        local += [
            f"{c_element_type(array)} {array.name}[{array.length}] = {{0}};"
            for array in kernel.arrays
            if array.on_stack and array.name in used
        ]
        return [f"{head} {{", *indented(local + body), "}"]

    def functions(self, kernel: Kernel, wrapping: Wrapping) -> Lines:
        name, passing = wrapping.name, wrapping.passing
        listed = ", ".join(c_parameters(kernel, "restrict " if passing == "restrict" else ""))
        takes, gives = listed, ", ".join(argument_names(kernel))
        prefix, shared, packing = "", [], []
        if passing in ("struct", "global"):
            record = f"struct {name}_state"
            shared = [f"{record} {{ {'; '.join(c_parameters(kernel))}; }} {name}_state;"]
            if passing == "struct":
                packing = [f"{record} state = {{{gives}}};"]
                takes, gives, prefix = f"const {record} *s", "&state", "s->"
            else:
                packing = [f"{name}_state = ({record}){{{gives}}};"]
                takes, gives, prefix = "void", "", f"{name}_state."
        attribute = "always_inline" if wrapping.inlined else "noinline"
        head = f"__attribute__(({attribute})) static void {name}_kernel({takes})"
        caller = packing + self.caller_body(kernel, wrapping, [f"{name}_kernel({gives});"])
        return [
            *shared,
            *self._function(kernel, head, reached(self.kernel_body(kernel), prefix)),
            *self._function(kernel, f"void {name}({listed})", reached(caller, "")),
        ]


class Fortran(Syntax):
    suffix = ".f90"
    passings = {"explicit shape": 3, "assumed size": 2, "assumed shape": 3, "derived type": 2}
    is_c = False
    comment, not_equal, absolute = "!", "/=", "abs"
    leave, skip, give_up = "exit", "cycle", "return"
    preamble = []

    def element(self, array: Array, at: Int, field: int = 0) -> str:
        return f"{'' if array.on_stack else REACH}{array.name}({at} + 1)"

    def value(self, array: Array, at: Int) -> str:
        element = self.element(array, at)
        return element if array.type is I32 else f"int({element})"

    def remainder(self, left: object, right: object) -> str:
        return f"mod({left}, {right})"

    def exclusive_or(self, left: object, right: object) -> str:
        return f"ieor({left}, {right})"

    def constant(self, value: float, real: Type) -> str:
        return str(value) if real is FLOAT else f"{value}d0"

    def to_real(self, value: Int, real: Type) -> str:
        return f"real({value}, {4 if real is FLOAT else 8})"

    def either(self, condition: str, chosen: object, otherwise: object) -> str:
        return f"merge({chosen}, {otherwise}, {condition})"

    def assign(self, target: object, value: object) -> Lines:
        return [f"{target} = {value}"]

    def when(self, condition: str, body: Lines, otherwise: Lines | None = None) -> Lines:
        rest = ["else", *indented(otherwise)] if otherwise else []
        return [f"if ({condition}) then", *indented(body), *rest, "end if"]

    def loop(self, header: Header, body: Lines) -> Lines:
        i, _, begin, end, form, step = header
        if form == "while":
            opening = [f"{i} = {begin}", f"do while ({i} < {end})"]
            body = body + self.add(i, step)
        elif form == "down":
            opening = [f"do {i} = {end} - 1, {begin}, -{step}"]
        else:
            opening = [f"do {i} = {begin}, {end} - 1, {step}"]
        return [*opening, *indented(body), "end do"]

    def _with_locals(self, kernel: Kernel, body: Lines) -> Lines:
        used = words(body)
        local = [(name, t, "") for name, t in kernel.variables.items()]
        local += [(a.name, a.type, f"({a.length})") for a in kernel.arrays if a.on_stack]
        local = [entry for entry in local if entry[0] in used]
        declared = [f"{type_.fortran} :: {name}{shape}" for name, type_, shape in local]
        return declared + [f"{name} = 0" for name, _, _ in local] + body

    def functions(self, kernel: Kernel, wrapping: Wrapping) -> Lines:
        def arrays(attributes: str, shape: str | None = None) -> Lines:
            return [
                f"{array.type.fortran}{attributes} :: {array.name}({shape or array.length})"
                for array in kernel.arguments
            ]

        names, scalars = ", ".join(argument_names(kernel)), ", ".join(parameter_names(kernel))
        outer = ["implicit none", f"integer, value :: {scalars}"]
        if wrapping.passing == "derived type":
            components = [f"integer :: {scalars}", *arrays(", pointer", ":")]
            outer += [*arrays(", target"), "type state", *indented(components), "end type"]
            takes, gives, prefix, inner = "s", f"state({names})", "s%", ["type(state) :: s"]
        else:
            shape = {"assumed size": "*", "assumed shape": ":"}.get(wrapping.passing)
            outer += arrays("")
            takes, gives, prefix = names, names, ""
            inner = [f"integer :: {scalars}", *arrays("", shape)]
        call = ([] if wrapping.inlined else ["!dir$ noinline"]) + [f"call kernel({gives})"]
        outer += self._with_locals(kernel, reached(self.caller_body(kernel, wrapping, call), ""))
        inner += self._with_locals(kernel, reached(self.kernel_body(kernel), prefix))
        lines = [
            f"subroutine {wrapping.name}({names}) bind(c)",
            *indented(outer),
            "contains",
            *indented([f"subroutine kernel({takes})", *indented(inner), "end subroutine"]),
            "end subroutine",
        ]
        continued = (" &\n".join(textwrap.wrap(line, 120)) for line in lines)
        return "\n".join(continued).splitlines()
