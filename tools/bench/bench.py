"""Times the programs in kernels/ as compass and other compilers build them."""

import argparse
import json
import re
import shlex
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from . import formats
from .builder import build, llvm_tool
from .catalogue import CLANG, PEERS, PROGRAMS, SUITES, Peer, Program
from .compare import average_leads, compare
from .compile_cost import check_source, measure_compilation
from .limits import build_probe, measure_limits
from .process import BenchError, run, run_command
from .settings import Settings, add_options, from_options, positive
from .tables import print_compilations, print_suite

SECTIONS = [*SUITES, "compile", "formats"]


@dataclass(frozen=True)
class Choice:
    suites: dict[str, list[Program]]
    compiled: list[Program]
    formats: bool


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="./x bench",
        description=__doc__,
        epilog=f"Sections: {', '.join(SECTIONS)}. Programs: {', '.join(PROGRAMS)}. "
        f"Peers: {', '.join(PEERS)}.",
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("names", nargs="*", metavar="NAME", help="sections and programs; default: all")
    add("-p", "--peers", metavar="A,B", help="what to time; the first is the baseline")
    add("--matrix", type=Path, metavar="FILE", help="a Matrix Market file, in place of meshes")
    add_options(parser, repetitions=5)
    add("--build-only", action="store_true", help="compile the programs, and time nothing")
    add("-j", "--jobs", type=positive, metavar="N", help="compilations at once")
    add("-q", "--quick", action="store_true", help="skip the machine's limits and the profiles")
    add("--source", type=Path, action="append", default=[], help="measure this file's compilation")
    add("--source-flags", default="", metavar="FLAGS", help="for the files of --source")
    add("--formats-options", default="", metavar="OPTIONS", help="for the section formats")
    add("--json", type=Path, metavar="FILE", help="default: results.json in the cache")
    options = parser.parse_intermixed_args()
    for name in options.names:
        if name not in SECTIONS and name not in PROGRAMS:
            parser.error(f"'{name}' is not a section or a program; --help lists them")
    return options


def choose_peers(names: str | None) -> list[Peer]:
    if names is None:
        return [peer for peer in PEERS.values() if peer.by_default]
    for name in names.split(","):
        if name not in PEERS:
            raise BenchError(f"'{name}' is not a peer; they are {', '.join(PEERS)}")
    return [PEERS[name] for name in dict.fromkeys(names.split(","))]


def choose(options: argparse.Namespace) -> Choice:
    """Programs that are named beside `compile` are compiled, not run."""
    names = options.names or ([] if options.source else SUITES if options.matrix else SECTIONS)
    named = [PROGRAMS[name] for name in names if name in PROGRAMS]
    compiled = (named or SUITES["kernels"]) if "compile" in names else []
    to_run = [] if compiled else named
    for program in to_run:
        if options.matrix and not program.takes_matrix:
            raise BenchError(f"{program.name} takes no matrix")
    suites = {
        suite: [
            program
            for program in programs
            if (suite in names or program in to_run)
            and (program.takes_matrix or not options.matrix)
        ]
        for suite, programs in SUITES.items()
    }
    suites = {suite: programs for suite, programs in suites.items() if programs}
    return Choice(suites, compiled, "formats" in names)


def build_all(settings: Settings, programs: list[Program], peers: list[Peer], jobs: int) -> None:
    def build_folder(folder: str) -> None:
        # Programs of one folder may share a binary, so one job builds them all.
        for program in programs:
            for peer in [CLANG, *peers] if program.folder == folder else []:
                build(settings, program, peer)

    with ThreadPoolExecutor(jobs) as pool:
        list(pool.map(build_folder, dict.fromkeys(program.folder for program in programs)))


def describe_machine(settings: Settings) -> dict[str, Any]:
    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    version = run([llvm_tool("clang"), "-dumpversion"]).checked().stdout.strip()
    return {"processor": model and model[1], "threads": settings.cores, "llvm": version}


def measure(options: argparse.Namespace, settings: Settings, record: dict[str, Any]) -> list[str]:
    """Fills in `record` section by section, and returns what failed."""
    choice, peers = choose(options), choose_peers(options.peers)
    for_formats = formats.parse_options(shlex.split(options.formats_options))
    for source in options.source:
        check_source(source)
    programs = [program for suite in choice.suites.values() for program in suite]
    build_all(settings, programs, peers, options.jobs or settings.cores)
    with_limits = bool(programs) and not options.quick
    if with_limits:
        build_probe(settings)
    if options.build_only:
        return []

    machine = record["machine"] = describe_machine(settings)
    record["settings"] = asdict(settings)
    print(
        f"{machine['processor']}, {settings.cores} threads, LLVM {machine['llvm']}, "
        f"{shlex.join(settings.flags)}, {settings.layout} layout, best of {settings.repetitions}"
    )
    limits = measure_limits(settings) if with_limits else None
    if limits:
        machine |= asdict(limits)
        print(
            f"Limits: {limits.bytes_per_second / 1e9:.1f} GB/s, "
            f"{limits.flops_per_second / 1e9:.1f} Gflop/s"
        )

    failures = []
    for suite, members in choice.suites.items():
        results = []
        for program in members:
            print(f"timing {program.name}", file=sys.stderr)
            results.append(compare(settings, program, peers, limits, not options.quick))
        print_suite(suite, results, peers[0].name)
        record[suite] = {
            "programs": [asdict(result) for result in results],
            "leads": {role: asdict(mean) for role, mean in average_leads(results).items()},
        }
        failures += [f"{result.name}, {why}" for result in results for why in result.failures]

    for title, sources, flags in [
        ("compile-kernels", [program.kernel for program in choice.compiled], ""),
        (
            "compile-programs",
            [program.main for program in choice.compiled if not program.ranks],
            "",
        ),
        ("compile-sources", options.source, options.source_flags),
    ]:
        if sources:
            costs = [
                measure_compilation(settings, source, shlex.split(flags))
                for source in dict.fromkeys(sources)
            ]
            print_compilations(title, costs)
            record[title] = [asdict(cost) for cost in costs]

    if choice.formats:
        record["formats"] = formats.measure_formats(settings, for_formats)
    return failures


def main() -> None:
    options = parse_options()
    settings = from_options(options)
    output = options.json or settings.cache / "results.json"
    output.parent.mkdir(parents=True, exist_ok=True)
    record: dict[str, Any] = {}
    try:
        failures = measure(options, settings, record)
    finally:
        # Sections that finished are kept, even if a later one stops the run.
        if record:
            output.write_text(json.dumps(record, indent=1, default=str) + "\n")
            print(f"\nWrote {output}")
    if failures:
        raise BenchError("\n  ".join(["these runs failed:", *failures]))


if __name__ == "__main__":
    run_command(main)
