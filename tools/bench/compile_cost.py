"""What compass adds to a compilation: time, peak memory and object size."""

import tempfile
from dataclasses import dataclass
from pathlib import Path

from .builder import compiler
from .catalogue import CLANG, COMPASS, FORTRAN, LANGUAGES, ROOT, Peer
from .compare import Ratio
from .process import BenchError, Finished, run
from .settings import Settings


@dataclass(frozen=True)
class Cost:
    seconds: list[float]
    peak_bytes: int
    object_bytes: int


@dataclass(frozen=True)
class Compilation:
    source: str
    plain: Cost
    compass: Cost
    time: Ratio


def check_source(source: Path) -> None:
    if not source.is_file():
        raise BenchError(f"{source}: no such file")
    if source.suffix not in LANGUAGES:
        raise BenchError(f"{source}: expected a name that ends in {', '.join(LANGUAGES)}")


def measure_compilation(settings: Settings, source: Path, flags: list[str]) -> Compilation:
    language = LANGUAGES[source.suffix]
    runs: dict[Peer, list[Finished]] = {CLANG: [], COMPASS: []}
    with tempfile.TemporaryDirectory() as folder:
        common = [*language.flags, *settings.flags, *flags, "-c", str(source.absolute())]
        common += ["-module-dir", folder] if language is FORTRAN else []
        for _ in range(settings.repetitions):
            for peer, finished in runs.items():
                command = [str(compiler(settings, peer, language)), *common]
                finished.append(run([*command, "-o", f"{folder}/{peer.name}.o"]).checked())
        plain, compass = (
            Cost(
                [each.seconds for each in finished],
                max(each.peak_bytes for each in finished),
                Path(folder, f"{peer.name}.o").stat().st_size,
            )
            for peer, finished in runs.items()
        )
    label = str(source.relative_to(ROOT) if source.is_relative_to(ROOT) else source)
    return Compilation(label, plain, compass, Ratio.of(compass.seconds, plain.seconds))
