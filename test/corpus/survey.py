"""Prints the share of the corpus that compass makes parallel, beside Polly and LLVM's vectoriser.

compass is credited with a loop that ran on threads, in a program that printed the plain build's
bits. Polly is credited if it moves any store of the loop to threads, and the vectoriser if it
vectorises that very loop. Both get -O3 -march=native, and Polly is told to ignore profit.
"""

import argparse
import os
import re
import shlex
import subprocess
import sys
import tempfile
import textwrap
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from verdicts import Loop, failures, outcomes

HERE = Path(__file__).resolve().parent
LANGUAGES = {".c": ("C", "clang"), ".cpp": ("C++", "clang++"), ".f90": ("Fortran", "flang")}
POLLY = ["-polly", "-polly-parallel", "-polly-parallel-force", "-polly-process-unprofitable"]


@dataclass
class Result:
    loop: Loop
    polly: bool
    vectoriser: bool


def run(command: list[str | Path], folder: str | None = None) -> subprocess.CompletedProcess[str]:
    result = subprocess.run(command, capture_output=True, text=True, cwd=folder)
    if result.returncode:
        sys.exit(f"{shlex.join(map(str, command))} failed:\n{result.stderr}")
    return result


def compile_to_ir(source: Path, *flags: str) -> subprocess.CompletedProcess[str]:
    declared = re.search(r"FLAGS:(.*)", source.read_text())
    common = ["-O3", "-march=native", "-gline-tables-only", "-S", "-emit-llvm", "-o", "-"]
    common += shlex.split(declared[1]) if declared else []
    # flang writes its module files into the working folder.
    with tempfile.TemporaryDirectory() as folder:
        return run([LANGUAGES[source.suffix][1], *common, *flags, source], folder)


def polly_lines(source: Path) -> set[int]:
    """The lines of the source that Polly moved to threads."""
    ir = compile_to_ir(source, *(word for flag in POLLY for word in ["-mllvm", flag])).stdout
    nodes = dict(re.findall(r"^!(\d+) = (.*)", ir, re.MULTILINE))

    def part(node: str, name: str) -> str:
        found = re.search(rf"\b{name}: !?(\d+)", nodes[node])
        return found[1] if found else ""

    lines = set()
    outlined = re.findall(r"^define [^\n]*_polly_subfn.*?^}", ir, re.MULTILINE | re.DOTALL)
    for at in re.findall(r"^ +store .*!dbg !(\d+)", "\n".join(outlined), re.MULTILINE):
        while at and source.name not in nodes[part(part(at, "scope"), "file")]:
            at = part(at, "inlinedAt")
        if at:
            lines.add(int(part(at, "line")))
    return lines


def vectorised_lines(source: Path) -> set[int]:
    remarks = compile_to_ir(source, "-Rpass=loop-vectorize").stderr
    pattern = rf"\b{re.escape(source.name)}:(\d+):\d+: remark: vectorized loop"
    return set(map(int, re.findall(pattern, remarks)))


def survey(source: Path, build: Path, peers: bool) -> list[Result]:
    same = run([sys.executable, HERE.parent / "support/same.py", build, "-O2", source])
    forks = polly_lines(source) if peers else set()
    vectorised = vectorised_lines(source) if peers else set()
    return [
        Result(
            loop,
            polly=any(loop.line <= line <= loop.last_line for line in forks),
            vectoriser=loop.line in vectorised,
        )
        for loop in outcomes(source, same.stdout)
    ]


def print_table(results: list[Result], peers: bool) -> None:
    def row(kind: str, language: str, group: list[Result]) -> None:
        counts = [sum(result.loop.is_parallel for result in group)]
        if peers:
            counts += [sum(r.polly for r in group), sum(r.vectoriser for r in group)]
        if group:
            shares = "".join(f"{count:7} {count / len(group):4.0%}" for count in counts)
            print(f"{kind:14}{language:8}{len(group):6}{shares}")

    names = ["compass", "Polly", "vectoriser"] if peers else ["compass"]
    print(f"{'Kind':14}{'Language':8}{'Loops':>6}" + "".join(f"{name:>12}" for name in names))
    parallel = [result for result in results if not result.loop.is_serial]
    for source in dict.fromkeys(result.loop.source for result in parallel):
        group = [result for result in parallel if result.loop.source == source]
        row(source.stem, LANGUAGES[source.suffix][0], group)
    print()
    row("All parallel", "", parallel)
    row("Truly serial", "", [result for result in results if result.loop.is_serial])


def print_list(title: str, lines: list[str]) -> None:
    if lines:
        print(f"\n{title}:", *lines, sep="\n  ")


def record_misses(source: Path, loops: list[Loop]) -> None:
    """Gives each miss a MISSED comment, and takes it from each loop that is now found."""
    lines = source.read_text().splitlines()
    for loop in reversed(loops):
        if bool(loop.miss) != bool(loop.excuse) and not loop.is_unsound:
            prefix = lines[loop.marker_line - 1].partition("EXPECT")[0]
            text = f"MISSED: {loop.miss}" if loop.miss else ""
            comment = textwrap.wrap(text, 100, initial_indent=prefix, subsequent_indent=prefix)
            lines[loop.marker_line : loop.line - 1] = comment
    source.write_text("\n".join(lines) + "\n")


def main() -> None:
    parser = argparse.ArgumentParser(prog="./x corpus", description=__doc__)
    parser.add_argument("kinds", nargs="*", metavar="KIND", help="only these rows of the table")
    parser.add_argument("--build", type=Path, default=HERE.parents[1] / "build", metavar="DIR")
    parser.add_argument("--no-peers", dest="peers", action="store_false", help="only compass")
    parser.add_argument(
        "--record", action="store_true", help="bring the MISSED comments up to date"
    )
    options = parser.parse_args()
    sources = [path for suffix in LANGUAGES for path in sorted(HERE.glob(f"*{suffix}"))]
    kinds = sorted({source.stem for source in sources})
    for kind in set(options.kinds) - set(kinds):
        parser.error(f"there is no kind '{kind}'; the kinds are {', '.join(kinds)}")
    sources = [source for source in sources if source.stem in (options.kinds or kinds)]

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        files = list(pool.map(lambda s: survey(s, options.build.resolve(), options.peers), sources))
    results = [result for file in files for result in file]
    loops = [result.loop for result in results]
    print_table(results, options.peers)
    print_list(
        "Known misses", [f"{x.place}: {x.miss}" for x in loops if x.miss and x.excuse is not None]
    )
    print_list("Marked MISSED, but found", [x.place for x in loops if x.excuse and not x.miss])
    print_list(
        "Provable, but checked at run time",
        [
            f"{x.place}: {x.remarks['Guarded']}"
            for x in loops
            if x.expected[0] == "Proved" and "Guarded" in x.remarks
        ],
    )
    print_list("Failures", failures(loops))
    if options.record:
        for source, file in zip(sources, files, strict=True):
            record_misses(source, [result.loop for result in file])
        sys.exit(any(loop.is_unsound for loop in loops))
    sys.exit(bool(failures(loops)))


if __name__ == "__main__":
    main()
