"""Tunes kernels with compass-tune, and times what it emits beside other libraries."""

import argparse
import json
import os
import sys
from pathlib import Path
from statistics import geometric_mean
from typing import Any

from ..builder import MTX_HEADERS, built, llvm_tool, make
from ..catalogue import PROGRAMS
from ..process import run
from ..settings import Settings
from ..tables import print_table

HERE = Path(__file__).parent
GENERATED = [
    *["poisson-5", "convection-7", "diffusion-27", "irregular", "elasticity-3", "flow-4"],
    *["shuffled", "rmat", "social"],
]
SYMMETRIC = ["diffusion-27", "elasticity-3"]
PEERS = ["mkl", "openmp", "eigen", "sparsifier", "read"]
FLAGS = ["-O3", "-march=native", "-fopenmp", "-DNDEBUG"]
SPARSIFY = (
    "builtin.module(func.func(linalg-generalize-named-ops),"
    "sparsification-and-bufferization{parallelization-strategy=dense-outer-loop},"
    "sparse-storage-specifier-to-llvm,convert-linalg-to-parallel-loops,convert-scf-to-openmp,"
    "canonicalize,expand-strided-metadata,lower-affine,convert-scf-to-cf,convert-to-llvm,"
    "reconcile-unrealized-casts)"
)
Row = dict[str, Any]


def call(*command: str | Path) -> str:
    return run(command).checked().stdout


def mkl_flags(prefix: Path) -> list[str]:
    cores = sorted(prefix.resolve().glob("lib/libmkl_core.so.*"))
    if not cores:
        print("\nNo oneMKL: pip install mkl mkl-devel mkl-include, or pass --mkl PREFIX.")
        return []
    folder, version = cores[0].parent, cores[0].suffix
    flags = ["-DWITH_MKL", f"-I{prefix}/include", f"-L{folder}", f"-Wl,-rpath,{folder}"]
    libraries = [f"-l:libmkl_{part}.so{version}" for part in ["intel_lp64", "intel_thread", "core"]]
    return [*flags, "-Wl,--no-as-needed", *libraries, "-latomic"]


def build_measure(settings: Settings, mkl: Path) -> Path:
    """The program that generates matrices, and checks and times the contenders."""
    source, reader = PROGRAMS["symspmm"].kernel, built(settings, "lib/libcompass_mtx.a")
    twin = make(settings, "formats-twin", [llvm_tool("clang"), *FLAGS, "-c", source], [source]).path
    command: list[str | Path] = [llvm_tool("clang++"), "-std=c++20", *FLAGS, HERE / "measure.cpp"]
    command += [twin, reader, f"-I{MTX_HEADERS}", "-isystem/usr/include/eigen3", *mkl_flags(mkl)]
    inputs = [twin, reader, *sorted(HERE.glob("*.[ch]*"))]
    return make(settings, "formats-measure", command, inputs).path


class Bench:
    def __init__(self, settings: Settings, mkl: Path) -> None:
        self.tuner = built(settings, "bin/compass-tune")
        self.measure = build_measure(settings, mkl)
        self.cache = settings.cache / "formats"
        self.cache.mkdir(exist_ok=True)

    def file_of(self, matrix: str) -> Path:
        if matrix not in GENERATED:
            return Path(matrix)
        path, partial = self.cache / f"{matrix}.mtx", self.cache / "partial.mtx"
        if not path.exists() or path.stat().st_mtime < (HERE / "matrices.h").stat().st_mtime:
            call(self.measure, "write", matrix, partial)
            partial.replace(path)
        return path

    def sparsifier(self, shape: Row) -> Path:
        suffixes = ["mlir", "llvm.mlir", "ll", "so"]
        source, lowered, code, library = (self.cache / f"sparsifier.{end}" for end in suffixes)
        text = (HERE / source.name).read_text()
        source.write_text(
            text.replace("ROWS", str(shape["rows"])).replace("COLS", str(shape["cols"]))
        )
        call(llvm_tool("mlir-opt"), f"--pass-pipeline={SPARSIFY}", source, "-o", lowered)
        call(llvm_tool("mlir-translate"), "--mlir-to-llvmir", lowered, "-o", code)
        call(llvm_tool("clang"), *FLAGS, "-w", "-shared", "-fPIC", code, "-o", library)
        return library

    def time(self, matrix: str, kernel: str) -> Row:
        path, stem, library = self.file_of(matrix), self.cache / "k", self.cache / "k.so"
        name = path.name.partition(".")[0]
        print(f"timing {kernel} on {name}", file=sys.stderr)
        tuned = run([self.tuner, path, "--kernel", kernel, "--json", "--emit", stem]).checked()
        tuning = json.loads(tuned.stdout)
        call(llvm_tool("clang"), "-fopenmp", "-shared", f"{stem}.o", "-o", library)
        if kernel == "spmv":
            sparsifier = self.sparsifier(tuning["matrix"])
            found = json.loads(call(self.measure, "spmv", matrix, sparsifier, library))
        else:
            found = json.loads(call(self.measure, "spmm", matrix, library))
        found["contenders"]["tuned"] = found["contenders"].pop(str(library))
        return {"matrix": name, **found, "tuning": tuning, "tuning_seconds": tuned.seconds}


def speedups(row: Row) -> dict[str, float]:
    times = {name: contender["seconds"] for name, contender in row["contenders"].items()}
    return {peer: times[peer] / times["tuned"] for peer in PEERS if peer in times}


def cells(row: Row) -> dict[str, str]:
    times = row["contenders"]
    tuned, plain = times["tuned"], times["openmp"]["seconds"]
    line = {"matrix": row["matrix"], "entries": str(row["entries"])}
    line["tuned µs"] = f"{tuned['seconds'] * 1e6:.2f}"
    line |= {peer: f"{ratio:.2f}" for peer, ratio in speedups(row).items()}
    if "read" in times:
        line["read GB/s"] = f"{row['csr_bytes'] / times['read']['seconds'] / 1e9:.0f}"
    line["tuned GB/s"] = f"{tuned['bytes'] / tuned['seconds'] / 1e9:.0f}"
    line["inspector"] = f"{tuned['setup'] / plain:.0f}"
    if "mkl" in times:
        line["mkl set-up"] = f"{times['mkl']['setup'] / plain:.0f}"
    line["memory"] = f"{tuned['peak'] / row['csr_bytes']:.2f}"
    return line | {"tuning s": f"{row['tuning_seconds']:.1f}", "winner": row["tuning"]["best"]}


def print_rows(title: str, rows: list[Row]) -> None:
    lines, ratios = [cells(row) for row in rows], [speedups(row) for row in rows]
    if len(rows) > 1:
        columns = {peer: [each[peer] for each in ratios] for peer in ratios[0]}
        means = {peer: f"{geometric_mean(column):.2f}" for peer, column in columns.items()}
        least = {peer: f"{min(column):.2f}" for peer, column in columns.items()}
        lines += [{"matrix": "geometric mean"} | means, {"matrix": "least"} | least]
    print_table(f"{title}: speed-up over each peer; set-up in calls of the OpenMP loop", lines)


def parse_options(arguments: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="--formats-options", description=__doc__)
    add = parser.add_argument
    add("matrices", nargs="*", help=f"Matrix Market files, or some of: {', '.join(GENERATED)}")
    add("--kernel", choices=["spmv", "spmm-symmetric"], help="default: both")
    add("--mkl", type=Path, default=Path(os.environ.get("MKLROOT", sys.prefix)), metavar="PREFIX")
    add("--build-only", action="store_true", help="compile and write the matrices; time nothing")
    return parser.parse_args(arguments)


def measure_formats(settings: Settings, options: argparse.Namespace) -> dict[str, list[Row]]:
    bench, matrices = Bench(settings, options.mkl), options.matrices or GENERATED
    if options.build_only:
        for matrix in matrices:
            bench.file_of(matrix)
        return {}
    results = {}
    for key, title, kernel, chosen in [
        ("large", "SpMV, generated matrices", "spmv", [m for m in matrices if m in GENERATED]),
        ("files", "SpMV, files", "spmv", [m for m in matrices if m not in GENERATED]),
        ("spmm", "Symmetric SpMM", "spmm-symmetric", [m for m in matrices if m in SYMMETRIC]),
    ]:
        if options.kernel in (None, kernel):
            results[key] = [bench.time(matrix, kernel) for matrix in chosen]
            print_rows(title, results[key])
    return results
