"""lit's `%same`: checks that compass changes nothing that a program prints.

Usage: same.py BUILD SOURCES_AND_FLAGS... [-- PROGRAM_ARGUMENTS...]

Builds the sources with the plain compiler and with compass, and compares output and exit status
at several thread counts in each mode. For FileCheck it prints compass's remarks, and then a line
for each loop that was dispatched in the forced run on two threads:

    FILE:LINE: parallel=N serial=N guards-failed=N bodies=a,b
"""

import difflib
import itertools
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple


class Language(NamedTuple):
    plain: str
    driver: str
    flags: tuple[str, ...] = ()


C = Language("clang", "compass-cc")
CXX = Language("clang++", "compass-c++")
FORTRAN = Language("flang", "compass-fc", ("-ffp-contract=off",))
LANGUAGES = {".c": C, ".ll": C, ".cpp": CXX, ".f90": FORTRAN}

RUNS = [*itertools.product(["auto", "force"], [1, 2, 3, 8]), ("verify", 2)]
PROFILED_RUN = ("force", 2)
REMARKS = ["-Rpass=compass", "-Rpass-missed=compass"]
TIME_LIMIT_SECONDS = 300


def declared_flags(source: Path) -> list[str]:
    """The flags in a `FLAGS:` comment."""
    found = re.search(r"^\s*(?://|!|;)\s*FLAGS:(.*)", source.read_text(), re.MULTILINE)
    return shlex.split(found[1]) if found else []


def run_compiler(command: list[str | Path]) -> str:
    result = subprocess.run(command, stderr=subprocess.PIPE, text=True)
    if result.returncode:
        sys.exit(f"{shlex.join(map(str, command))} failed:\n{result.stderr}")
    return result.stderr


def build_program(
    build: Path, sources: list[Path], flags: list[str], folder: Path, with_compass: bool
) -> str:
    """Builds `folder`/program, and returns what the compiler said."""

    def compiler(language: Language) -> list[str | Path]:
        common = ["-O2", "-Qunused-arguments", *language.flags]
        if language is FORTRAN:
            common += ["-module-dir", str(folder)]
        if with_compass:
            return [build / "bin" / language.driver, *common, *REMARKS]
        return [language.plain, *common, f"-I{build}/include"]

    folder.mkdir()
    languages = [LANGUAGES[source.suffix] for source in sources]
    objects = [folder / f"{number}.o" for number in range(len(sources))]
    said = ""
    for language, source, output in zip(languages, sources, objects, strict=True):
        said += run_compiler([*compiler(language), *flags, "-c", source, "-o", output])

    linker = max(languages, key=[C, CXX, FORTRAN].index)
    libraries = ["-lm"]
    if linker is FORTRAN:
        # The archive has the empty procedures of the module `compass`.
        libraries += [] if with_compass else [f"{build}/lib/libcompass_rt.a"]
        libraries += ["-lstdc++"] if CXX in languages else []
    link = [*compiler(linker), *objects, *flags, *libraries, "-o", folder / "program"]
    return said + run_compiler(link)


def run(folder: Path, arguments: list[str], **settings: str) -> subprocess.CompletedProcess[bytes]:
    return subprocess.run(
        ["program", *arguments],
        executable=folder / "program",
        env=os.environ | settings,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        timeout=TIME_LIMIT_SECONDS,
    )


def describe(result: subprocess.CompletedProcess[bytes]) -> list[str]:
    lines = result.stdout.decode(errors="backslashreplace").split("\n")
    return [*lines, f"exit status {result.returncode}"]


def dispatched_loops(profile: Path) -> Iterator[str]:
    # No profile is written by a program that never reaches the runtime.
    loops = json.loads(profile.read_text())["loops"] if profile.exists() else []
    for loop in sorted(loops, key=lambda loop: (loop["file"], loop["line"])):
        yield (
            f"{loop['file']}:{loop['line']}: parallel={loop['parallel_calls']}"
            f" serial={loop['serial_calls']} guards-failed={loop['guards_failed']}"
            f" bodies={','.join(loop['bodies'])}"
        )


def main() -> None:
    build, words = Path(sys.argv[1]), sys.argv[2:]
    split = words.index("--") if "--" in words else len(words)
    words, arguments = words[:split], words[split + 1 :]
    sources = [Path(word) for word in words if Path(word).suffix in LANGUAGES]
    flags = [flag for source in sources for flag in declared_flags(source)]
    flags += [word for word in words if Path(word).suffix not in LANGUAGES]

    with tempfile.TemporaryDirectory() as scratch:
        plain, compass, profile = (Path(scratch, name) for name in ["plain", "compass", "profile"])
        build_program(build, sources, flags, plain, with_compass=False)
        said = build_program(build, sources, flags, compass, with_compass=True)
        # Only the remarks: a quoted source line could hold the very CHECK that looks for one.
        for line in said.splitlines():
            if re.match(r"(\S.*: )?(Proved|Guarded|Scheduled|Serial): ", line):
                print(line)

        expected = describe(run(plain, arguments))
        for mode, threads in RUNS:
            settings = {"COMPASS_MODE": mode, "OMP_NUM_THREADS": str(threads)}
            if (mode, threads) == PROFILED_RUN:
                settings["COMPASS_PROFILE"] = str(profile)
            result = run(compass, arguments, **settings)
            if (actual := describe(result)) != expected:
                diff = difflib.unified_diff(expected, actual, "plain", "compass", lineterm="")
                print(*itertools.islice(diff, 40), sep="\n", file=sys.stderr)
                sys.stderr.write(result.stderr.decode(errors="backslashreplace"))
                sys.exit(f"differs with COMPASS_MODE={mode} OMP_NUM_THREADS={threads}")
        for line in dispatched_loops(profile):
            print(line)


if __name__ == "__main__":
    main()
