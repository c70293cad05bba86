"""How programs are built and run, and the options that say so."""

import argparse
import os
import shlex
from dataclasses import dataclass
from pathlib import Path

from .catalogue import ROOT, Program
from .process import BenchError


@dataclass(frozen=True)
class Settings:
    build: Path
    cache: Path
    flags: tuple[str, ...]
    layout: str
    size: str
    arguments: tuple[str, ...]
    matrix: Path | None
    threads: int | None
    repetitions: int
    may_build: bool

    @property
    def cores(self) -> int:
        return self.threads or len(os.sched_getaffinity(0))

    def threads_of(self, program: Program) -> int:
        """A process's share of the cores."""
        return max(1, self.cores // (program.ranks or 1))


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"expected a whole number above 0, found '{text}'")
    return int(text)


def add_options(parser: argparse.ArgumentParser, repetitions: int) -> None:
    add = parser.add_argument
    add("-r", "--repetitions", type=positive, default=repetitions, metavar="N", help="runs of each")
    add("--flags", default="-O3 -march=native", help="for every compiler, as --flags='-O2'")
    add(
        "--layout",
        choices=["whole", "separate"],
        default="whole",
        help="one translation unit, or the kernel in a file of its own",
    )
    add("--size", choices=["small", "large"], default="large")
    add("--set", action="append", default=[], metavar="NAME=N", help="passed to the programs")
    add("--threads", type=positive, metavar="N", help="default: each runtime's own choice")
    add("--build", type=Path, default=ROOT / "build", metavar="DIR", help="the compass to measure")
    add("--cache", type=Path, default=ROOT / "build/bench", metavar="DIR", help="for the binaries")
    add("--no-build", action="store_true", help="fail rather than compile a program")


def from_options(options: argparse.Namespace) -> Settings:
    if options.matrix and not options.matrix.is_file():
        raise BenchError(f"{options.matrix}: no such file")
    return Settings(
        build=options.build.resolve(),
        cache=options.cache.resolve(),
        flags=tuple(shlex.split(options.flags)),
        layout=options.layout,
        size=options.size,
        arguments=tuple(options.set),
        matrix=options.matrix and options.matrix.absolute(),
        threads=options.threads,
        repetitions=options.repetitions,
        may_build=not options.no_build,
    )
