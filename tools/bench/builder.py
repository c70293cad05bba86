"""Compiles programs, and keeps each binary until something that it was made from changes."""

import hashlib
import os
import re
import shlex
import shutil
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from .catalogue import LANGUAGES, ROOT, Language, Peer, Program
from .process import BenchError, Command, run
from .settings import Settings

MTX_HEADERS = ROOT / "tools/mtx/include"


@dataclass(frozen=True)
class Binary:
    path: Path

    @property
    def compiler_output(self) -> str:
        return self.path.with_name("log").read_text()


@cache
def llvm_prefix() -> Path:
    prefix = os.environ.get("LLVM_SYS_221_PREFIX")
    return Path(prefix or run(["llvm-config-22", "--prefix"]).checked().stdout.strip())


def llvm_tool(name: str) -> Path:
    return llvm_prefix() / "bin" / name


def tool(*names: str) -> Path:
    """The first of `names` that is on PATH."""
    for name in names:
        if found := shutil.which(name):
            return Path(found)
    raise BenchError(f"{names[-1]} is not installed")


def built(settings: Settings, relative: str) -> Path:
    path = settings.build / relative
    if not path.exists():
        raise BenchError(f"{path} is missing; run ./x build, or name another tree with --build")
    return path


def compiler(settings: Settings, peer: Peer, language: Language) -> Path:
    match peer.family:
        case "llvm":
            return llvm_tool(language.llvm)
        case "gnu":
            return tool(language.gnu)
        case "compass":
            return built(settings, f"bin/{language.compass}")


@cache
def mpi_flags() -> list[str]:
    """What MPICH's wrapper adds to its compiler."""
    return shlex.split(run([tool("mpicc.mpich", "mpicc"), "-show"]).checked().stdout)[1:]


@cache
def file_hash(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def digest(words: Iterable[object]) -> str:
    return hashlib.sha256("\0".join(map(str, words)).encode()).hexdigest()


def with_includes(source: Path) -> list[Path]:
    """`source`, and the files of ours that it may include."""
    names = re.findall(r'^#include "(.+)"', source.read_text(), re.MULTILINE)
    return [source, *(path for name in names for path in with_includes(source.parent / name))]


def make(settings: Settings, label: str, command: Command, inputs: list[Path]) -> Binary:
    folder = settings.cache / f"{label}-{digest(command)[:10]}"
    binary, stamp = Binary(folder / "program"), folder / "stamp"
    state = digest([Path(command[0]).stat().st_mtime_ns, *map(file_hash, inputs)])
    if binary.path.exists() and stamp.exists() and stamp.read_text() == state:
        return binary
    if not settings.may_build:
        raise BenchError(f"{label} is not built, or is out of date; run without --no-build")
    sys.stderr.write(f"building {label}\n")
    folder.mkdir(parents=True, exist_ok=True)
    stamp.unlink(missing_ok=True)
    (folder / "log").write_text(run([*command, "-o", binary.path]).checked().stderr)
    stamp.write_text(state)
    return binary


def build(settings: Settings, program: Program, peer: Peer) -> Binary:
    language = LANGUAGES[program.suffix]
    blanks = {"threads": settings.threads_of(program), "llvm": llvm_prefix()}
    command: list[str | Path] = [compiler(settings, peer, language), *language.flags]
    command += [*settings.flags, *program.defines]
    command += [flag.format(**blanks) for flag in peer.flags]
    command.append(program.main)
    inputs = with_includes(program.main)
    if settings.layout == "separate":
        command += ["-DSEPARATE_KERNEL", program.kernel]
    if settings.matrix:
        reader = built(settings, "lib/libcompass_mtx.a")
        command += ["-DMATRIX_MARKET", f"-I{MTX_HEADERS}", reader, "-Wl,--gc-sections"]
        inputs += [reader, *MTX_HEADERS.iterdir()]
    if program.ranks:
        command += mpi_flags()
    command += [*(flag.format(**blanks) for flag in peer.libraries), "-lm"]
    if peer.family == "compass":
        inputs += [built(settings, f"lib/{name}") for name in ("libcompass.so", "libcompass_rt.a")]
    label = "compass" if peer.family == "compass" else peer.name
    return make(settings, f"{program.folder}-{label}", command, inputs)
