"""The report: the worst points, the mean leads, and what is missing from them."""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from statistics import geometric_mean, median

from .libraries import PEERS, SLUICE
from .operations import Point, size_text
from .samples import Samples, leads_of

CLIFF = 1.25


def figure(value: float | None) -> str:
    return f"{value:7.2f}" if value else f"{'-':>7}"


def mean(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value]
    return geometric_mean(known) if known else None


def variants(samples: Samples) -> list[str]:
    return sorted({name for row in samples.values() for name in row.times} - {SLUICE, *PEERS})


def table(samples: Samples, points: Iterable[Point]) -> Iterator[str]:
    """Nanoseconds, and then the leads over the closest peer and over each other build."""
    others = variants(samples)
    names = [name for name in (SLUICE, *others, *PEERS)
             if any(name in row.times for row in samples.values())]
    yield (f"{'nanoseconds':32}{'ranks':>6}{'bytes':>8}" + "".join(f"{name:>14}" for name in names)
           + "".join(f"{title:>7}" for title in ("lead", *others)))
    for point in points:
        row = samples[point]
        times = (f"{median(row.times[name].values()):,.0f}" if name in row.times
                 else "failed" if name in row.failures else "-" for name in names)
        leads = [(row.closest() or [None])[0], *map(row.lead_over, others)]
        yield (f"{point.name:32}{point.ranks:6}{size_text(point.size):>8}"
               + "".join(f"{time:>14}" for time in times) + "".join(map(figure, leads)))


def means(leads: dict[Point, float]) -> Iterator[str]:
    counts = sorted({point.ranks for point in leads})
    yield f"{'mean lead, by ranks':20}" + "".join(f"{title:>7}" for title in (*counts, "all"))
    for kind in (*sorted({point.operation.kind for point in leads}), "all"):
        some = {point: lead for point, lead in leads.items()
                if kind in (point.operation.kind, "all")}
        cells = [mean(some[point] for point in some if point.ranks == ranks) for ranks in counts]
        yield f"{kind:20}" + "".join(map(figure, (*cells, mean(some.values()))))


def cliffs(samples: Samples) -> Iterator[str]:
    """Between close sizes, Sluice's time should neither fall nor grow faster than the size."""
    times = {point: median(row.times[SLUICE].values()) for point, row in samples.items()
             if SLUICE in row.times and point.size}
    for smaller, larger in pairwise(sorted(times)):
        sizes, growth = larger.size / smaller.size, times[larger] / times[smaller]
        if smaller[:2] == larger[:2] and sizes <= 2 and not 1 / CLIFF <= growth <= CLIFF * sizes:
            yield f"{smaller}: {size_text(larger.size)} takes {growth:.2f} times as long"


def listed(title: str, lines: Iterable[str]) -> Iterator[str]:
    if unique := list(dict.fromkeys(lines)):
        yield from ("", f"{title}: {len(unique)}", *(f"  {line}" for line in unique))


def headline(samples: Samples, leads: dict[Point, float]) -> Iterator[str]:
    for name in variants(samples):
        gain = mean(row.lead_over(name) for row in samples.values())
        yield f"geometric mean lead over {name}: {figure(gain).strip()}"
    if untimed := sum(SLUICE not in row.times for row in samples.values()):
        yield f"Sluice has no time for {untimed} of {len(samples)} points: the run is not whole"
    if partial := sum(any(name in PEERS for name in samples[point].failures) for point in leads):
        yield f"at {partial} points a peer failed, so the lead is over the others"
    if leads:
        worst = min(leads, key=leads.__getitem__)
        yield (f"geometric mean lead {geometric_mean(leads.values()):.2f} over {len(leads)} of "
               f"{len(samples)} points; least {leads[worst]:.2f} ({worst})")


def report(samples: Samples, worst: int) -> Iterator[str]:
    """Points without a peer go by their lead over another build, or else keep their order."""
    leads, others = leads_of(samples), variants(samples)

    def standing(point: Point) -> float:
        return leads.get(point) or mean(map(samples[point].lead_over, others)) or float("inf")

    yield from table(samples, sorted(samples, key=standing)[:worst])
    if leads:
        yield from ("", *means(leads))
    yield from listed("cliffs", cliffs(samples))
    yield from listed("failures", sorted(f"{name}, {cause}" for row in samples.values()
                                         for name, cause in row.failures.items()))
    yield from ("", *headline(samples, leads))
