"""Gives csmith's programs to compass, for crashes of the compiler above all."""

import shutil
import tempfile
from pathlib import Path

from .compare import PROFILED
from .tools import ToolError, compile_with_compass, execute, require

FLAGS = ["-O2", "-O3 -march=native"]
# csmith's defaults, and then more loops that nothing holds serial.
STYLES = ["", "--no-volatiles --no-volatile-pointers --max-array-len-per-dim 30 --max-array-dim 2"]
# Some of csmith's programs never end, and are only compiled.
SECONDS_FOR_PLAIN_RUN = 1


def _headers() -> Path:
    program = shutil.which("csmith")
    if not program:
        raise ToolError("csmith is not installed")
    return Path(program).resolve().parents[1] / "include/csmith"


def try_seed(seed: int, build: Path, scratch: Path, keep: Path) -> tuple[bool, str | None]:
    """Whether the program was run, and what went wrong. A failing source is copied to `keep`."""
    flags = FLAGS[seed % 2]
    with tempfile.TemporaryDirectory(dir=scratch) as name:
        folder = Path(name)
        style = STYLES[seed // 2 % 2].split()
        require(["csmith", "--seed", str(seed), *style, "--output", "random.c"], folder)
        common = [*flags.split(), "-w", f"-I{_headers()}", "random.c", "-o"]
        require(["clang", *common, "plain"], folder)
        expected = execute([folder / "plain"], folder, seconds=SECONDS_FOR_PLAIN_RUN)
        compass = build / "bin/compass-cc"
        trouble = compile_with_compass(
            [compass, "-fverify-intermediate-code", *common, "subject"], folder
        )
        if not trouble and not expected.ending:
            actual = execute([folder / "subject"], folder, PROFILED.environment)
            if actual.ending:
                trouble = f"with {PROFILED}: {actual.complaint}"
            elif actual.output != expected.output:
                trouble = f"with {PROFILED} it prints other bits"
        if trouble:
            keep.mkdir(parents=True, exist_ok=True)
            saved = shutil.copy(folder / "random.c", keep / f"csmith-{seed}.c")
            trouble = f"{saved} at {flags}: {trouble}"
        return not expected.ending, trouble
