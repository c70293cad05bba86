"""Times a program's builds in turn, and turns the times into ratios."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from .catalogue import CLANG, COMPASS, PEERS, Peer, Program
from .limits import Limit, Limits
from .profiles import Profile, measure_profile
from .runner import RunFailed, Sample, sample
from .settings import Settings


@dataclass(frozen=True)
class Ratio:
    best: float
    """The ratio of the two best times."""
    low: float
    """The least and the greatest ratio of two runs in the same round."""
    high: float

    @staticmethod
    def of(above: Sequence[float], below: Sequence[float]) -> "Ratio":
        rounds = [a / b for a, b in zip(above, below, strict=True)]
        return Ratio(min(above) / min(below), min(rounds), max(rounds))

    def __str__(self) -> str:
        spread = (self.high - self.low) / 2 / self.best
        return f"{self.best:.2f} ±{spread:.0%}" if spread else f"{self.best:.2f}"


@dataclass(frozen=True)
class Timing:
    seconds: list[float]
    peak_bytes: int
    same_bits: bool
    """Whether every run printed what plain clang's build prints."""
    speedup: Ratio
    """Over the first peer."""


@dataclass(frozen=True)
class Lead:
    """How many times faster compass is than the fastest peer of some role."""

    over: str
    ratio: Ratio


@dataclass
class Result:
    name: str
    peers: dict[str, Timing] = field(default_factory=dict)
    leads: dict[str, Lead] = field(default_factory=dict)
    limit: Limit | None = None
    profile: Profile | None = None
    failures: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Average:
    programs: int
    geometric_mean: float
    median: float


def summarise(result: Result, samples: dict[str, list[Sample]], reference: str) -> None:
    """Fills in the peers and the leads."""
    times = {name: [each.seconds for each in runs] for name, runs in samples.items()}
    for name, runs in samples.items():
        same = all(each.output == reference for each in runs)
        speedup = Ratio.of(next(iter(times.values())), times[name])
        peak = max(each.peak_bytes for each in runs)
        result.peers[name] = Timing(times[name], peak, same, speedup)
        if PEERS[name].role == "compass" and not same:
            result.failures.append(f"{name}: the bits differ from plain clang's")
    for role in ("twin", "automatic"):
        rivals = [name for name in times if PEERS[name].role == role]
        if rivals and COMPASS.name in times:
            fastest = min(rivals, key=lambda name: min(times[name]))
            result.leads[role] = Lead(fastest, Ratio.of(times[fastest], times[COMPASS.name]))


def compare(
    settings: Settings,
    program: Program,
    peers: list[Peer],
    limits: Limits | None = None,
    with_profile: bool = False,
) -> Result:
    result = Result(program.name)
    samples: dict[str, list[Sample]] = {peer.name: [] for peer in peers}
    for turn in range(settings.repetitions):
        # Each round starts with another peer, so that none always follows the same one.
        first = turn % len(peers)
        for peer in peers[first:] + peers[:first]:
            try:
                if peer.name in samples:
                    samples[peer.name].append(sample(settings, program, peer))
            except RunFailed as failure:
                result.failures.append(f"{peer.name}: {failure}")
                del samples[peer.name]
    try:
        plain = (
            samples[CLANG.name][0] if CLANG.name in samples else sample(settings, program, CLANG)
        )
        summarise(result, samples, plain.output)
        if limits:
            result.limit = limits.of(plain.moved * program.copies, plain.flops * program.copies)
        if with_profile and COMPASS.name in samples:
            result.profile = measure_profile(settings, replace(program, copies=1))
    except RunFailed as failure:
        result.failures.append(f"an untimed run: {failure}")
    return result


def average_leads(results: list[Result]) -> dict[str, Average]:
    ratios: dict[str, list[float]] = {}
    for result in results:
        for role, lead in result.leads.items():
            ratios.setdefault(role, []).append(lead.ratio.best)
    return {role: average(values) for role, values in ratios.items()}


def average(values: list[float]) -> Average:
    return Average(len(values), statistics.geometric_mean(values), statistics.median(values))
