"""What can be measured: the programs, and the compilers that build them."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

ROOT = Path(__file__).resolve().parents[2]
KERNELS = ROOT / "kernels"


@dataclass(frozen=True)
class Language:
    llvm: str
    gnu: str
    compass: str
    flags: tuple[str, ...] = ()


C = Language("clang", "gcc", "compass-cc")
CXX = Language("clang++", "g++", "compass-c++", ("-std=c++20",))
# Contraction is off because plain flang's own bits otherwise depend on how a loop is optimised.
FORTRAN = Language("flang", "gfortran", "compass-fc", ("-cpp", "-ffp-contract=off"))
LANGUAGES = {".c": C, ".cc": CXX, ".cpp": CXX, ".cxx": CXX, ".f90": FORTRAN}


@dataclass(frozen=True)
class Program:
    name: str
    folder: str
    arguments: tuple[str, ...] = ()
    defines: tuple[str, ...] = ()
    suffix: str = ".c"
    takes_matrix: bool = True
    kernel_folder: str | None = None
    ranks: int | None = None
    """Runs under MPI."""
    copies: int = 1
    """How many run at once. The slowest counts."""

    @property
    def main(self) -> Path:
        return KERNELS / self.folder / f"main{self.suffix}"

    @property
    def kernel(self) -> Path:
        """Holds every timed loop, and is called only from the timed section."""
        return KERNELS / (self.kernel_folder or self.folder) / f"kernel{self.suffix}"


SUITES = {
    "kernels": [
        Program("amgmk", "amgmk"),
        Program("is", "is", takes_matrix=False),
        Program("cholesky", "cholesky"),
        Program("ua", "ua", takes_matrix=False),
        Program("sddmm", "sddmm"),
        Program("ichol", "ichol"),
        Program("ichol-drop", "ichol", defines=("-DDROP_UPDATES",)),
        Program("scale", "scale"),
        Program("pagerank", "pagerank", suffix=".cpp"),
        Program("forces", "forces", suffix=".f90", takes_matrix=False),
        Program("cg", "cg"),
        Program("trisolve", "trisolve"),
        Program("symgs", "symgs"),
        Program("symspmm", "symspmm"),
        Program("fem", "fem", takes_matrix=False),
        Program("spgemm", "spgemm"),
        Program("transpose", "transpose"),
    ],
    "never-slower": [
        Program("failing-guard", "amgmk", ("twice=1",), takes_matrix=False),
        Program("single-call", "trisolve", ("n=128", "repeat=1"), takes_matrix=False),
        Program("chain", "trisolve", ("chain=1", "repeat=30"), takes_matrix=False),
        Program("changing-pattern", "trisolve", ("changing=1",), takes_matrix=False),
        Program("tiny-calls", "amgmk", ("n=4", "repeat=2000000"), takes_matrix=False),
        Program("two-at-once", "cg", copies=2, takes_matrix=False),
    ],
    "mpi": [Program(f"cg-mpi-{n}", "cg_mpi", kernel_folder="cg", ranks=n) for n in (1, 2, 4)],
}
PROGRAMS = {program.name: program for suite in SUITES.values() for program in suite}


@dataclass(frozen=True)
class Peer:
    name: str
    family: Literal["llvm", "gnu", "compass"]
    role: Literal["automatic", "twin", "compass"]
    flags: tuple[str, ...] = ()
    """`{threads}` stands for the thread count."""
    libraries: tuple[str, ...] = ()
    environment: dict[str, str] = field(default_factory=dict, hash=False)
    by_default: bool = True


POLLY = ("-mllvm", "-polly", "-mllvm", "-polly-parallel", "-mllvm", "-polly-omp-backend=LLVM")
REMARKS = ("-Rpass=compass", "-Rpass-missed=compass")

CLANG = Peer("clang", "llvm", "automatic")
COMPASS = Peer("compass", "compass", "compass", REMARKS)
PEERS = {
    peer.name: peer
    for peer in [
        CLANG,
        Peer("gcc", "gnu", "automatic"),
        Peer("polly", "llvm", "automatic", POLLY, ("-L{llvm}/lib", "-lomp")),
        Peer("gcc-auto", "gnu", "automatic", ("-ftree-parallelize-loops={threads}",)),
        Peer("clang-omp", "llvm", "twin", ("-fopenmp",)),
        Peer("gcc-omp", "gnu", "twin", ("-fopenmp",)),
        COMPASS,
        Peer("no-reuse", "compass", "compass", REMARKS, (), {"COMPASS_REUSE": "off"}, False),
    ]
}
