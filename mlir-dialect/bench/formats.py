"""Tunes kernels with compass-tune, and times what it emits beside other libraries."""

import argparse
import json
import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from statistics import geometric_mean
from typing import Any

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
LARGE = [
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


def call(*command: object, text: str | None = None) -> str:
    words = [str(word) for word in command]
    done = subprocess.run(words, input=text, stdout=subprocess.PIPE, text=True, check=False)
    if done.returncode:
        sys.exit(f"formats: {Path(words[0]).name} ended with status {done.returncode}")
    return done.stdout


class Bench:
    def __init__(self, options: argparse.Namespace) -> None:
        prefix = os.environ.get("LLVM_SYS_221_PREFIX") or call("llvm-config-22", "--prefix")
        self.llvm = Path(prefix.strip(), "bin")
        self.build: Path = options.build.resolve()
        self.cache: Path = options.cache.resolve()
        self.cache.mkdir(parents=True, exist_ok=True)
        self.measure = self.build_measure(options.mkl)

    def build_measure(self, mkl: Path) -> Path:
        cores = sorted(mkl.resolve().glob("lib/libmkl_core.so.*"))
        program = self.cache / ("measure-mkl" if cores else "measure")
        twin = ROOT / "kernels/symspmm/kernel.c"
        flags = [*FLAGS, f"-I{ROOT}/tools/mtx/include", "-isystem/usr/include/eigen3"]
        if cores:
            folder, version = cores[0].parent, cores[0].suffix
            flags += ["-DWITH_MKL", f"-I{mkl}/include", f"-L{folder}", f"-Wl,-rpath,{folder}"]
            parts = ["intel_lp64", "intel_thread", "core"]
            flags += ["-Wl,--no-as-needed", *(f"-l:libmkl_{part}.so{version}" for part in parts)]
            flags += ["-latomic"]
        else:
            print("No oneMKL: pip install mkl mkl-devel mkl-include, or pass --mkl PREFIX.\n")
        newest = max(source.stat().st_mtime for source in [twin, *HERE.glob("*.[ch]*")])
        if not program.exists() or program.stat().st_mtime < newest:
            call(self.llvm / "clang", *FLAGS, "-c", twin, "-o", self.cache / "twin.o")
            inputs = [HERE / "measure.cpp", self.cache / "twin.o"]
            inputs += [self.build / "lib/libcompass_mtx.a"]
            call(self.llvm / "clang++", "-std=c++20", *inputs, *flags, "-o", program)
        return program

    def file_of(self, matrix: str) -> Path:
        if matrix not in LARGE:
            return Path(matrix)
        path, partial = self.cache / f"{matrix}.mtx", self.cache / "partial.mtx"
        if not path.exists() or path.stat().st_mtime < (HERE / "matrices.h").stat().st_mtime:
            call(self.measure, "write", matrix, partial)
            partial.replace(path)
        return path

    def sparsifier(self, shape: Row) -> Path:
        text = (HERE / "sparsifier.mlir").read_text()
        text = text.replace("ROWS", str(shape["rows"])).replace("COLS", str(shape["cols"]))
        text = call(self.llvm / "mlir-opt", f"--pass-pipeline={SPARSIFY}", text=text)
        text = call(self.llvm / "mlir-translate", "--mlir-to-llvmir", text=text)
        library = self.cache / "sparsifier.so"
        command = [*FLAGS, "-w", "-shared", "-fPIC", "-xir", "-", "-o", library]
        call(self.llvm / "clang", *command, text=text)
        return library

    def run(self, matrix: str, kernel: str) -> Row:
        path, stem, library = self.file_of(matrix), self.cache / "k", self.cache / "k.so"
        start = time.monotonic()
        command = [self.build / "bin/compass-tune", path, "--kernel", kernel, "--json"]
        tuning = json.loads(call(*command, "--emit", stem))
        seconds = time.monotonic() - start
        call(self.llvm / "clang", "-fopenmp", "-shared", f"{stem}.o", "-o", library)
        if kernel == "spmv":
            sparsifier = self.sparsifier(tuning["matrix"])
            found = json.loads(call(self.measure, "spmv", matrix, sparsifier, library))
        else:
            found = json.loads(call(self.measure, "spmm", matrix, library))
        found["contenders"]["tuned"] = found["contenders"].pop(str(library))
        name = path.name.partition(".")[0]
        return {"matrix": name, **found, "tuning": tuning, "tuning_seconds": seconds}


def speedup(row: Row, peer: str) -> float:
    return float(row["contenders"][peer]["seconds"] / row["contenders"]["tuned"]["seconds"])


def print_row(row: Row) -> None:
    times = row["contenders"]
    tuned, plain = times["tuned"], times["openmp"]["seconds"]
    ratios = [f"{speedup(row, peer):.2f}" if peer in times else "-" for peer in PEERS]
    setups = [
        f"{times[who]['setup'] / plain:.0f}" if who in times else "-" for who in ["tuned", "mkl"]
    ]
    limit = f"{row['csr_bytes'] / times['read']['seconds'] / 1e9:.0f}" if "read" in times else "-"
    cells = [row["entries"], f"{tuned['seconds'] * 1e6:.2f}", *ratios, limit]
    cells += [f"{tuned['bytes'] / tuned['seconds'] / 1e9:.0f}", *setups]
    cells += [f"{tuned['peak'] / row['csr_bytes']:.2f}", f"{row['tuning_seconds']:.1f}"]
    print_line(row["matrix"], cells, row["tuning"]["best"])


def print_line(name: str, cells: list[Any], last: str = "") -> None:
    print(f"{name:14}", *(f"{cell:>10}" for cell in cells), f" {last}".rstrip(), flush=True)


def section(bench: Bench, title: str, kernel: str, matrices: list[str]) -> list[Row]:
    if not matrices:
        return []
    print(f"{title}: speed-up over each peer; set-up in calls of the OpenMP loop")
    columns = ["entries", "tuned us", *PEERS, "read GB/s", "tuned GB/s", "inspector", "mkl set-up"]
    print_line("matrix", [*columns, "memory", "tuning s"], "transforms")
    rows = []
    for matrix in matrices:
        rows.append(bench.run(matrix, kernel))
        print_row(rows[-1])
    summaries: dict[str, Callable[[list[float]], float]] = {
        "geometric mean": geometric_mean,
        "least": min,
    }
    for name, summary in summaries.items():
        known = rows[0]["contenders"]
        ratios = [
            f"{summary([speedup(row, p) for row in rows]):.2f}" if p in known else "-"
            for p in PEERS
        ]
        print_line(name, ["", "", *ratios])
    print()
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(prog="formats", description=__doc__)
    add = parser.add_argument
    add(
        "matrices", nargs="*", help=f"Matrix Market files, or some of: {', '.join(LARGE)} (default)"
    )
    add("--kernel", choices=["spmv", "spmm-symmetric"], help="default: both")
    add("--mkl", type=Path, default=Path(os.environ.get("MKLROOT", sys.prefix)), metavar="PREFIX")
    add("--build", type=Path, default=ROOT / "build", metavar="DIR")
    add("--cache", type=Path, default=ROOT / "build/bench/formats", metavar="DIR")
    add("--build-only", action="store_true", help="compile and write the matrices; time nothing")
    add("--json", type=Path, metavar="FILE")
    options = parser.parse_args()
    for part in ["bin/compass-tune", "lib/libcompass_mtx.a"]:
        if not (options.build / part).exists():
            sys.exit(f"formats: {options.build / part} is missing: run ./x build mlir mtx")
    bench, matrices = Bench(options), options.matrices or LARGE
    if options.build_only:
        for matrix in matrices:
            bench.file_of(matrix)
        return
    sections = {
        "large": ("SpMV, generated matrices", "spmv", [m for m in matrices if m in LARGE]),
        "files": ("SpMV, files", "spmv", [m for m in matrices if m not in LARGE]),
        "spmm": ("Symmetric SpMM", "spmm-symmetric", [m for m in matrices if m in SYMMETRIC]),
    }
    results = {
        key: section(bench, title, kernel, chosen)
        for key, (title, kernel, chosen) in sections.items()
        if options.kernel in (None, kernel)
    }
    if options.json:
        options.json.write_text(json.dumps(results, indent=1) + "\n")


if __name__ == "__main__":
    main()
