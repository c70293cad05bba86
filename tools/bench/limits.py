"""The machine's bandwidth and arithmetic peak, and the least time that they allow a program."""

from dataclasses import dataclass
from pathlib import Path

from .builder import Binary, llvm_tool, make
from .process import run
from .settings import Settings


@dataclass(frozen=True)
class Limit:
    seconds: float
    bound: str


@dataclass(frozen=True)
class Limits:
    bytes_per_second: float
    flops_per_second: float

    def of(self, moved: float, flops: float) -> Limit:
        memory = Limit(moved / self.bytes_per_second, "memory")
        arithmetic = Limit(flops / self.flops_per_second, "arithmetic")
        return max(memory, arithmetic, key=lambda limit: limit.seconds)


def build_probe(settings: Settings) -> Binary:
    source = Path(__file__).with_name("limits.c")
    command = [str(llvm_tool("clang")), "-O3", "-march=native", "-fopenmp", str(source)]
    return make(settings, "limits", command, [source])


def measure_limits(settings: Settings) -> Limits:
    probe = run([build_probe(settings).path], {"OMP_NUM_THREADS": str(settings.cores)})
    return Limits(*map(float, probe.checked().stdout.split()))
