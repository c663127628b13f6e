"""The table, and the lists of points at which Sluice is behind or falls off a cliff."""

from collections.abc import Iterator
from itertools import groupby, pairwise
from statistics import geometric_mean, median, quantiles

from .libraries import PEERS, SLUICE, STOCK_PEERS
from .points import PATTERNS, Point, size_text
from .samples import Row, Samples, by_distance, distances, like_ratios, median_time, ratio

BEHIND = 1.05
CLIFF = 1.25


def lead(row: Row, over: list[str]) -> float | None:
    """The time of the closest of those libraries, divided by Sluice's."""
    if SLUICE not in row:
        return None
    return min((ratio(row[name], row[SLUICE]) for name in over if name in row), default=None)


def lead_text(value: float | None) -> str:
    return f"{value:7.2f}" if value else f"{'-':>7}"


def table(samples: Samples) -> Iterator[str]:
    seen = {name for row in samples.values() for name in row}
    variants = sorted(seen - {SLUICE, *PEERS})
    names = [SLUICE, *variants, *(name for name in PEERS if name in seen)]
    parts = by_distance(samples)
    columns = [("stock", samples, STOCK_PEERS), ("all", samples, PEERS)]
    columns += [(title, part, STOCK_PEERS) for title, part in parts.items()]
    columns += [(name, samples, [name]) for name in variants]
    for pattern, points in groupby(samples, lambda point: point.pattern):
        yield f"\n{pattern} ({PATTERNS[pattern]}): nanoseconds, then Sluice's leads"
        yield (f"{'bytes':>9}" + "".join(f"{name:>14}" for name in names)
               + "".join(f"{title:>7}" for title, _, _ in columns))
        for point in points:
            row = samples[point]
            times = (f"{median_time(row[name]):,.0f}" if name in row else "-" for name in names)
            yield (f"{size_text(point.size):>9}" + "".join(f"{time:>14}" for time in times)
                   + "".join(lead_text(lead(part[point], over)) for _, part, over in columns))


def summary(samples: Samples) -> Iterator[str]:
    yield f"\n{'lead over':14}{'the stock peers':>21}{'all peers':>21}"
    yield f"{'':14}" + f"{'least':>7}{'mean':>7}{'most':>7}" * 2
    for pattern, group in groupby(samples, lambda point: point.pattern):
        rows = [samples[point] for point in group]
        line = f"{pattern:14}"
        for over in (STOCK_PEERS, PEERS):
            leads = [value for row in rows if (value := lead(row, over))]
            figures = (min(leads), geometric_mean(leads), max(leads)) if leads else (0, 0, 0)
            line += "".join(map(lead_text, figures))
        yield line


def points_behind(samples: Samples) -> Iterator[str]:
    for point, row in samples.items():
        value = lead(row, STOCK_PEERS)
        if value and value * BEHIND < 1:
            yield f"{point}: lead {value:.2f}"


def growth(samples: Samples, name: str, smaller: Point, larger: Point) -> float | None:
    ratios = like_ratios(samples[larger].get(name, []), samples[smaller].get(name, []))
    return median(ratios) if ratios else None


def cliffs(samples: Samples) -> Iterator[str]:
    """From one size to the next, time should neither fall nor grow faster than the size."""
    for smaller, larger in pairwise(samples):
        ours = growth(samples, SLUICE, smaller, larger)
        sizes = larger.size / smaller.size
        if smaller.pattern != larger.pattern or not ours or 1 / CLIFF <= ours <= CLIFF * sizes:
            continue
        # Where the data outgrows a cache, the peers fall too.
        theirs = "".join(f", {name} {value:.2f}" for name in STOCK_PEERS
                         if (value := growth(samples, name, smaller, larger)))
        yield (f"{smaller} to {size_text(larger.size)}: {sizes:.2f} times the bytes "
               f"in {ours:.2f} times the time{theirs}")


def listed(title: str, lines: list[str]) -> Iterator[str]:
    yield f"\n{title}: {len(lines)}"
    yield from (f"  {line}" for line in lines)


def report(samples: Samples) -> Iterator[str]:
    yield from table(samples)
    yield from summary(samples)
    yield from listed(f"points more than {BEHIND - 1:.0%} behind a stock peer",
                      list(points_behind(samples)))
    yield from listed("cliffs", list(cliffs(samples)))
    low, *middle, high = quantiles(distances(samples) * 2, n=20)
    yield (f"\na cache line crossed between the CPUs in {median(middle):.0f} ns "
           f"({low:.0f} to {high:.0f} in nine samples of ten)")
