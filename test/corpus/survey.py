"""Prints the share of the corpus that compass makes parallel, beside Polly and LLVM's vectoriser.

compass is credited with a loop that ran on threads, in a program that printed the plain build's
bits. Polly is credited if it models the whole loop and forks threads in that function, and
the vectoriser if it vectorises that very loop. Both get -O3 -march=native, and Polly is told to
ignore profit.
"""

import argparse
import itertools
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


def polly_regions(source: Path) -> list[range]:
    """The lines of each region that Polly models, in a function where it forks threads.

    Polly's own code has no lines, so this is the most that it can have made parallel.
    """
    options = [word for flag in POLLY for word in ["-mllvm", flag]]
    result = compile_to_ir(source, *options, "-Rpass-analysis=polly-scops")
    ir = result.stdout
    starts = dict(re.findall(r"^!(\d+) = distinct !DISubprogram.*? line: (\d+)", ir, re.M))
    files = set(
        re.findall(rf'^!(\d+) = !DIFile\(filename: "[^"]*{re.escape(source.name)}"', ir, re.M)
    )
    forks = {
        int(starts[node]): "@GOMP_parallel_loop" in body
        for node, body in re.findall(r"^define [^\n]*!dbg !(\d+)(.*?)^}", ir, re.M | re.DOTALL)
        if any(re.search(rf"^!{node} = .* file: !{file},", ir, re.M) for file in files)
    }
    edges = re.findall(rf"\b{re.escape(source.name)}:(\d+):\d+: remark: SCoP (\w+)", result.stderr)
    return [
        range(int(first), int(last) + 1)
        for (first, edge), (last, _) in itertools.pairwise(edges)
        if edge == "begins" and forks[max(start for start in forks if start <= int(first))]
    ]


def vectorised_lines(source: Path) -> set[int]:
    remarks = compile_to_ir(source, "-Rpass=loop-vectorize").stderr
    pattern = rf"\b{re.escape(source.name)}:(\d+):\d+: remark: vectorized loop"
    return set(map(int, re.findall(pattern, remarks)))


def survey(source: Path, build: Path, peers: bool) -> list[Result]:
    same = run([sys.executable, HERE.parent / "support/same.py", build, "-O2", source])
    regions = polly_regions(source) if peers else []
    vectorised = vectorised_lines(source) if peers else set()
    return [
        Result(
            loop,
            polly=any(loop.line in region[:-1] for region in regions),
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
