"""Builds one program with plain clang and with compass, and compares results and time."""

import argparse
import re
from pathlib import Path

from .builder import build
from .catalogue import CLANG, COMPASS, ROOT, SUITES, Program
from .compare import compare
from .process import BenchError, run_command
from .runner import sample
from .settings import add_options, from_options

# From the strongest to the weakest.
VERDICTS = ["Proved", "Guarded", "Scheduled", "Serial"]
REMARK = re.compile(
    rf"^(.+?):(\d+):(\d+): (?:remark: )?({'|'.join(VERDICTS)}): (.*?)(?: \[-Rpass.*)?$",
    re.MULTILINE,
)


def print_verdicts(program: Program, compiler_output: str) -> None:
    """Inlining copies a loop. As in `compass explain`, it is shown once, under its weakest copy."""
    copies: dict[tuple[int, int], list[tuple[str, str]]] = {}
    for file, line, column, verdict, text in REMARK.findall(compiler_output):
        if Path(file).name == program.kernel.name:
            copies.setdefault((int(line), int(column)), []).append((verdict, text))
    source = program.kernel.read_text().splitlines()
    print(f"Verdicts on the loops of {program.kernel.relative_to(ROOT)}:")
    for (line, _), remarks in sorted(copies.items()):
        verdict, text = max(remarks, key=lambda remark: VERDICTS.index(remark[0]))
        print(f"\n{line:4} | {source[line - 1].strip()}\n     = {verdict}: {text}")


def main() -> None:
    programs = {program.name: program for program in SUITES["kernels"]}
    parser = argparse.ArgumentParser(prog="./x demo", description=__doc__, allow_abbrev=False)
    parser.add_argument("matrix", nargs="?", type=Path, help="a Matrix Market file to run on")
    parser.add_argument("--program", choices=programs, default="sddmm")
    add_options(parser, repetitions=3)
    options = parser.parse_args()
    settings, program = from_options(options), programs[options.program]
    if settings.matrix and not program.takes_matrix:
        raise BenchError(f"{program.name} takes no matrix")

    output = sample(settings, program, CLANG).output
    print_verdicts(program, build(settings, program, COMPASS).compiler_output)
    print("\nThe plain build prints:\n", *output.splitlines(), sep="\n    ", flush=True)
    result = compare(settings, program, [CLANG, COMPASS])
    if result.failures:
        raise BenchError("\n".join(result.failures))
    print("\nThe bits match: compass's build prints the same.\n")
    for name, timing in result.peers.items():
        print(f"    {name:8} {min(timing.seconds):.3f} s")
    print(
        f"\nSpeed-up: {result.peers[COMPASS.name].speedup.best:.2f}x "
        f"on {settings.cores} cores, best of {settings.repetitions}"
    )


if __name__ == "__main__":
    run_command(main)
