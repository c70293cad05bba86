"""Prints results as Markdown tables."""

from .catalogue import CLANG, COMPASS
from .compare import Result, Timing, average, average_leads
from .compile_cost import Compilation

RIVALS = {"twin": "the faster twin", "automatic": "the best automatic compiler"}


def print_table(title: str, rows: list[dict[str, str]]) -> None:
    """The columns are the rows' keys. The first is set left, and the others right."""
    if not rows:
        return
    names = list(dict.fromkeys(name for row in sorted(rows, key=len, reverse=True) for name in row))
    body = [[row.get(name, "-") for name in names] for row in rows]
    widths = [max(3, *map(len, column)) for column in zip(names, *body, strict=True)]
    rule = ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])]
    print(f"\n{title}\n")
    for first, *rest in [names, rule, *body]:
        cells = [first.ljust(widths[0]), *map(str.rjust, rest, widths[1:])]
        print(f"| {' | '.join(cells)} |", flush=True)


def megabytes(count: int) -> str:
    return f"{count / 1e6:.0f}"


def speed_row(result: Result, baseline: str) -> dict[str, str]:
    def cell(name: str, timing: Timing) -> str:
        text = f"{min(timing.seconds):.3f} s" if name == baseline else str(timing.speedup)
        return text if timing.same_bits else f"*{text}"

    if baseline not in result.peers:
        return {"program": result.name}
    row = {"program": result.name} | {name: cell(name, t) for name, t in result.peers.items()}
    if result.limit and result.limit.seconds:
        allowed = min(result.peers[baseline].seconds) / result.limit.seconds
        row["limit"] = f"{allowed:.1f} {result.limit.bound}"
    return row


def compass_row(result: Result) -> dict[str, str]:
    ours = result.peers[COMPASS.name]
    row = {"program": result.name, "bits": "same" if ours.same_bits else "DIFFERENT"}
    row |= {f"over {role}": f"{lead.ratio} {lead.over}" for role, lead in result.leads.items()}
    if result.limit:
        row["of limit"] = f"{result.limit.seconds / min(ours.seconds):.0%}"
    if result.profile:
        row["serial time covered"] = f"{result.profile.serial_share:.0%}"
    row["peak MB"] = megabytes(ours.peak_bytes)
    if plain := result.peers.get(CLANG.name):
        row["clang's MB"] = megabytes(plain.peak_bytes)
    return row


def print_suite(name: str, results: list[Result], baseline: str) -> None:
    print_table(
        f"{name}: speed-up over {baseline} (* marks bits that differ from plain clang's)",
        [speed_row(result, baseline) for result in results],
    )
    print_table(
        f"{name}: compass against the fastest peer of each kind",
        [compass_row(result) for result in results if COMPASS.name in result.peers],
    )
    for role, mean in average_leads(results).items():
        if mean.programs > 1:
            print(
                f"\nOver {RIVALS[role]}, on {mean.programs} programs: "
                f"geometric mean {mean.geometric_mean:.2f}, median {mean.median:.2f}"
            )
    print_table(
        f"{name}: schedules, with speed-ups that are modelled and not measured",
        [
            {
                "program": result.name,
                "kernel line": str(schedule.line),
                "work": str(schedule.work),
                "critical path": str(schedule.critical_path),
                "16 threads": f"{schedule.modelled_speedup_16:.1f}",
                "64 threads": f"{schedule.modelled_speedup_64:.1f}",
            }
            for result in results
            if result.profile
            for schedule in result.profile.schedules
        ],
    )


def print_compilations(title: str, compilations: list[Compilation]) -> None:
    print_table(
        f"{title}: plain clang's cost, and compass's as a multiple of it",
        [
            {
                "source": each.source,
                "seconds": f"{min(each.plain.seconds):.2f}",
                "time": str(each.time),
                "peak MB": megabytes(each.plain.peak_bytes),
                "memory": f"{each.compass.peak_bytes / each.plain.peak_bytes:.2f}",
                "object kB": f"{each.plain.object_bytes / 1e3:.1f}",
                "size": f"{each.compass.object_bytes / each.plain.object_bytes:.2f}",
            }
            for each in compilations
        ],
    )
    if len(compilations) > 1:
        mean = average([each.time.best for each in compilations])
        print(f"\nTime: geometric mean {mean.geometric_mean:.2f}, median {mean.median:.2f}")
