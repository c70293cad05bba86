"""Compares random programs under compass with their plain builds, and shrinks any that differ."""

import argparse
import os
import shutil
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from bench.settings import positive

from . import csmith
from .choices import Record
from .compare import CONFIGURATIONS, HERE, OFF, SETTINGS, Bench, Failure, Result
from .program import Program, generate, write_batch
from .shrink import shrink
from .tally import Tally
from .tools import ToolError

BUILD = HERE.parents[1] / "build"
# Batches take these configurations in turn.
ROTA = [*CONFIGURATIONS, "c", "c-native", "c", "c-native"]
# A race may need several runs to show again.
TRIES_WHILE_SHRINKING = 5


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./x fuzz", description=__doc__)
    add = parser.add_argument
    add("--programs", type=positive, default=10_000, metavar="N", help="default: %(default)s")
    add("--seed", type=positive, default=1, help="of the first program; the others count up")
    add("--only", choices=CONFIGURATIONS, action="append", help="a language and its flags")
    add("--batch", type=positive, default=50, metavar="N", help="programs in one source file")
    add("--jobs", type=positive, default=len(os.sched_getaffinity(0)), metavar="N")
    add("--build", type=Path, default=BUILD, metavar="DIR", help="the tree under test")
    add("--keep", type=Path, default=BUILD / "fuzz", metavar="DIR", help="where failures go")
    add("--shrink", type=int, default=3, metavar="N", help="failures to shrink; default: 3")
    add("--shrink-seconds", type=positive, default=120, metavar="S", help="for each of them")
    add("--least-share", type=int, default=0, metavar="PERCENT", help="of nests run transformed")
    task = parser.add_mutually_exclusive_group().add_argument
    task("--csmith", action="store_true", help="use csmith's programs")
    task("--self-check", action="store_true", help="test the programs, with sanitisers and -O0")
    task("--print", action="store_true", help="print the program of --seed")
    options = parser.parse_args()
    options.build = options.build.resolve()
    if options.self_check:
        exact = [name for name, c in CONFIGURATIONS.items() if not c.relaxed]
        if set(options.only or []) - set(exact):
            parser.error(f"--self-check needs exact results, as from {', '.join(exact)}")
        options.only = options.only or exact
    return options


def make(source: int | Record, name: str) -> Program:
    configuration = CONFIGURATIONS[name]
    return generate(source, configuration.syntax, finite=configuration.relaxed)


def save(bench: Bench, program: Program, name: str, failure: Failure, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    write_batch([program], CONFIGURATIONS[name].syntax, folder)
    for file in ("harness.c", "harness.h"):
        shutil.copy(HERE / file, folder)
    (folder / "run").write_text(bench.recipe(CONFIGURATIONS[name], failure.setting))
    (folder / "run").chmod(0o755)


def reduce(bench: Bench, program: Program, name: str, failure: Failure, seconds: int) -> Program:
    settings = [failure.setting] * TRIES_WHILE_SHRINKING if failure.setting else []

    def still_fail(candidates: list[Program]) -> list[bool]:
        results = bench.compare(candidates, CONFIGURATIONS[name], settings)
        return [r.failure is not None and r.failure.kind == failure.kind for r in results]

    return shrink(program, lambda record: make(record, name), still_fail, seconds)


def fuzz(options: argparse.Namespace, pool: ThreadPoolExecutor, scratch: Path) -> bool:
    bench = Bench(None if options.self_check else options.build, scratch)
    settings = [OFF] if options.self_check else SETTINGS
    seeds, rota = range(options.seed, options.seed + options.programs), options.only or ROTA

    def run_batch(start: int) -> list[tuple[int, str, Program, Result]]:
        name, batch = rota[start // options.batch % len(rota)], seeds[start:][: options.batch]
        programs = [make(seed, name) for seed in batch]
        try:
            results = bench.compare(programs, CONFIGURATIONS[name], settings)
        except ToolError as error:
            raise ToolError(f"--only {name}, seeds {batch[0]} to {batch[-1]}: {error}") from error
        return list(zip(batch, [name] * len(batch), programs, results, strict=True))

    tally, failures = Tally(), []
    for batch in pool.map(run_batch, range(0, len(seeds), options.batch)):
        for seed, name, program, result in batch:
            tally.add(program, result)
            if failure := result.failure:
                folder = options.keep / f"{name}-{seed}"
                save(bench, program, name, failure, folder)
                setting = f" with {failure.setting}" if failure.setting else ""
                print(
                    f"FAILED {folder}/run ({failure.kind}{setting}): {failure.detail}", flush=True
                )
                failures.append((program, name, failure, folder))
        if tally.programs % 1000 < len(batch) and tally.programs < len(seeds):
            print(f"{tally.programs} programs, {len(failures)} failed", file=sys.stderr)

    failures.sort(key=lambda entry: entry[0].size)
    for program, name, failure, folder in failures[: max(0, options.shrink)]:
        small = reduce(bench, program, name, failure, options.shrink_seconds)
        save(bench, small, name, failure, folder / "shrunk")
        print(f"\nShrunk to {folder}/shrunk/run:", *small.source, *small.driver, sep="\n")
    if not options.self_check:
        print(f"\n{tally.report()}\n")
    print(f"{tally.programs} programs, {len(failures)} failed")
    if 100 * tally.share_transformed < options.least_share:
        print(f"Fewer than {options.least_share}% of the nests ran transformed")
        return False
    return not failures


def fuzz_csmith(options: argparse.Namespace, pool: ThreadPoolExecutor, scratch: Path) -> bool:
    seeds = range(options.seed, options.seed + options.programs)
    ran = failed = 0
    for was_run, trouble in pool.map(
        lambda seed: csmith.try_seed(seed, options.build, scratch, options.keep), seeds
    ):
        ran += was_run
        if trouble:
            failed += 1
            print(f"FAILED {trouble}", flush=True)
    print(f"{len(seeds)} csmith programs compiled, {ran} of them run, {failed} failed")
    return not failed


def main() -> None:
    options = parse()
    if options.print:
        program = make(options.seed, (options.only or ROTA)[0])
        print(*program.source, *program.driver, sep="\n")
        return
    with tempfile.TemporaryDirectory() as scratch:
        pool = ThreadPoolExecutor(options.jobs)
        try:
            passed = (fuzz_csmith if options.csmith else fuzz)(options, pool, Path(scratch))
        except ToolError as error:
            sys.exit(f"fuzz: {error}")
        finally:
            pool.shutdown(cancel_futures=True)
    sys.exit(not passed)


if __name__ == "__main__":
    main()
