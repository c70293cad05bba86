"""One run of a program, and what it reports about itself."""

import re
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from .builder import build, tool
from .catalogue import Peer, Program
from .process import BenchError, Finished, run
from .settings import Settings

BAD_INPUT = 2


@dataclass(frozen=True)
class Sample:
    output: str
    seconds: float
    moved: float
    flops: float
    peak_bytes: int


class RunFailed(BenchError):
    """A program crashed, or failed its own check."""


def read_sample(finished: Finished) -> Sample:
    refusal = re.search(r"^error: (.*)", finished.stderr, re.MULTILINE)
    if finished.status == BAD_INPUT and refusal:
        raise BenchError(refusal[1])
    timed = re.search(r"^seconds=(\S+) bytes=(\S+) flops=(\S+)$", finished.stderr, re.MULTILINE)
    if finished.status or not timed:
        said = (finished.stderr + finished.stdout).strip().rpartition("\n")[2]
        raise RunFailed(f"status {finished.status}: {said}")
    seconds, moved, flops = map(float, timed.groups())
    return Sample(finished.stdout, max(seconds, 1e-6), moved, flops, finished.peak_bytes)


def sample(
    settings: Settings, program: Program, peer: Peer, extra: Mapping[str, str] | None = None
) -> Sample:
    command: list[str | Path] = [build(settings, program, peer).path, settings.size]
    command += [*program.arguments, *settings.arguments]
    command += [settings.matrix] if settings.matrix else []
    environment = {**peer.environment, **(extra or {})}
    if program.ranks:
        command = [tool("mpiexec.mpich", "mpiexec"), "-n", str(program.ranks), *command]
    # An MPI user divides the cores for OpenMP. compass has to do that for itself.
    if settings.threads or (program.ranks and peer.role != "compass"):
        environment["OMP_NUM_THREADS"] = str(settings.threads_of(program))
    with ThreadPoolExecutor(program.copies) as pool:
        copies = [pool.submit(run, command, environment) for _ in range(program.copies)]
    samples = [read_sample(copy.result()) for copy in copies]
    if len({each.output for each in samples}) > 1 and peer.role == "compass":
        raise RunFailed("copies that ran at once printed different results")
    return max(samples, key=lambda each: each.seconds)
