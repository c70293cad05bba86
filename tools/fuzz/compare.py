"""Builds a batch of programs with and without compass, and finds those that differ."""

import json
import shlex
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from .program import Program, write_batch
from .syntax import C, Fortran, Syntax
from .tools import Command, ToolError, compile_with_compass, execute, require

HERE = Path(__file__).resolve().parent
LoopProfile = dict[str, Any]


class Configuration(NamedTuple):
    syntax: Syntax
    flags: str
    # Whether the flags let results differ from the plain build's. They may still not differ
    # between compass's own modes.
    relaxed: bool = False

    @property
    def compilers(self) -> tuple[str, str]:
        return ("clang", "compass-cc") if self.syntax.is_c else ("flang", "compass-fc")


CONFIGURATIONS = {
    "c": Configuration(C(), "-O2"),
    "c-native": Configuration(C(), "-O3 -march=native"),
    "fortran": Configuration(Fortran(), "-O2 -ffp-contract=off"),
    "c-fast-math": Configuration(C(), "-O3 -march=native -ffast-math", relaxed=True),
    "c-lax": Configuration(C(), "-O2 -g -fno-strict-aliasing -fwrapv -fno-math-errno"),
    "fortran-native": Configuration(Fortran(), "-O3 -march=native", relaxed=True),
}


class Setting(NamedTuple):
    mode: str
    threads: int
    # Whether the harness holds the calling thread back.
    stall: bool = False

    @property
    def environment(self) -> dict[str, str]:
        stall = {"FUZZ_STALL": "1"} if self.stall else {}
        return {"COMPASS_MODE": self.mode, "OMP_NUM_THREADS": str(self.threads)} | stall

    def __str__(self) -> str:
        return " ".join(f"{name}={value}" for name, value in self.environment.items())


OFF, PROFILED = Setting("off", 1), Setting("force", 2, stall=True)
SETTINGS = [PROFILED, Setting("force", 1), Setting("force", 3), Setting("force", 8, stall=True)]
SETTINGS += [Setting("auto", 2), Setting("verify", 2)]


class Failure(NamedTuple):
    # "compiler", "run" or "bits". A shrunk program must fail in the same way.
    kind: str
    setting: Setting | None
    detail: str


@dataclass
class Result:
    """What became of one program."""

    failure: Failure | None = None
    loops: list[LoopProfile] = field(default_factory=list)
    # Those of the loops that are in the nest, as opposed to the fills around it.
    nest_loops: list[LoopProfile] = field(default_factory=list)


class Stop(NamedTuple):
    """In place of a checksum, for a program that crashed or hung."""

    complaint: str


class Bench:
    """The compilers under comparison. With no build, the second is the first at -O0, with
    sanitisers for C, which shows that the programs themselves are well defined."""

    def __init__(self, build: Path | None, scratch: Path) -> None:
        self.build, self.scratch = build, scratch
        self.harness = scratch / "harness.o"
        require(["clang", "-O2", "-c", HERE / "harness.c", "-o", self.harness], scratch)

    def _subject(self, configuration: Configuration) -> Command:
        plain, driver = configuration.compilers
        flags, is_c = configuration.flags.split(), configuration.syntax.is_c
        if self.build:
            return [self.build / "bin" / driver, *flags, *["-fverify-intermediate-code"] * is_c]
        sanitisers = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
        return [plain, *flags, "-O0", *sanitisers * is_c]

    def recipe(self, configuration: Configuration, setting: Setting | None) -> str:
        """A shell script that repeats a comparison, in a folder with the sources."""
        subject = shlex.join(map(str, self._subject(configuration)))
        inputs = f"-w kernels{configuration.syntax.suffix} driver.o harness.o -lm"
        lines = ["#!/bin/sh -ex", 'cd "$(dirname "$0")"', "clang -w -c driver.c harness.c"]
        lines += [f"{subject} {inputs} -o subject"]
        if configuration.relaxed:
            lines += [f"{OFF} ./subject"]
        else:
            lines += [f"{configuration.compilers[0]} {configuration.flags} {inputs} -o plain"]
            lines += ["./plain"]
        return "\n".join([*lines, f"{setting or PROFILED} ./subject", ""])

    def compare(
        self, programs: list[Program], configuration: Configuration, settings: list[Setting]
    ) -> list[Result]:
        with tempfile.TemporaryDirectory(dir=self.scratch) as name:
            folder = Path(name)
            extents = write_batch(programs, configuration.syntax, folder)
            require(["clang", "-w", f"-I{HERE}", "-c", "driver.c"], folder)
            inputs: Command = ["-w", f"-I{HERE}", f"kernels{configuration.syntax.suffix}"]
            inputs = [*inputs, "driver.o", self.harness, "-lm", "-o"]
            plain = [configuration.compilers[0], *configuration.flags.split(), *inputs, "plain"]
            if not configuration.relaxed:
                require(plain, folder)
            trouble = compile_with_compass(
                [*self._subject(configuration), *inputs, "subject"], folder
            )
            if trouble and len(programs) == 1:
                require(plain, folder)
                return [Result(Failure("compiler", None, trouble))]
            if trouble:
                return self._bisect(programs, configuration, settings, trouble)

            results = [Result() for _ in programs]
            reference = "subject" if configuration.relaxed else "plain"
            expected, _ = _run(folder, reference, len(programs), OFF)
            for setting in settings:
                actual, loops = _run(folder, "subject", len(programs), setting)
                for result, wanted, got in zip(results, expected, actual, strict=True):
                    result.failure = result.failure or _judge(reference, wanted, got, setting)
                for result, extent in zip(results, extents, strict=True):
                    result.loops += [loop for loop in loops if loop["line"] in extent.whole]
                    result.nest_loops += [loop for loop in loops if loop["line"] in extent.nest]
            return results

    def _bisect(
        self,
        programs: list[Program],
        configuration: Configuration,
        settings: list[Setting],
        trouble: str,
    ) -> list[Result]:
        middle = len(programs) // 2
        results = self.compare(programs[:middle], configuration, settings)
        results += self.compare(programs[middle:], configuration, settings)
        if not any(result.failure for result in results):
            results[0].failure = Failure("compiler", None, f"only in the whole batch: {trouble}")
        return results


def _judge(reference: str, wanted: str | Stop, got: str | Stop, setting: Setting) -> Failure | None:
    if isinstance(wanted, Stop):
        if reference == "plain":
            return Failure("plain build", None, wanted.complaint)
        return Failure("run", OFF, wanted.complaint)
    if isinstance(got, Stop):
        return Failure("run", setting, got.complaint)
    return None if got == wanted else Failure("bits", setting, f"{got}, and not {wanted}")


def _run(
    folder: Path, program: str, count: int, setting: Setting
) -> tuple[list[str | Stop], list[LoopProfile]]:
    """Each program's checksum, starting again after any that stops the process."""
    checksums: list[str | Stop] = []
    profile, environment = folder / "profile.json", setting.environment
    profile.unlink(missing_ok=True)
    if setting == PROFILED:
        environment["COMPASS_PROFILE"] = str(profile)
    while len(checksums) < count:
        outcome = execute([folder / program, str(len(checksums))], folder, environment)
        checksums += outcome.output.splitlines()
        if outcome.ending:
            # A process that fails on its way out has printed all its lines.
            checksums[count - 1 :] = []
            checksums.append(Stop(outcome.complaint))
        elif len(checksums) != count:
            raise ToolError(f"{program} printed {len(checksums)} lines for {count} programs")
    # A process that never reaches the runtime writes no profile.
    return checksums, json.loads(profile.read_text())["loops"] if profile.exists() else []
