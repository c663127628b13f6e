"""The measurements, and how two sets of them are compared.

A virtual machine's CPUs move: a cache line may take 50 ns between them now and 200 ns a second
later. So each sample carries that time, its distance, and only like is compared with like.
"""

import json
from pathlib import Path
from statistics import median, quantiles
from typing import NamedTuple

from .points import Point

SAME_DISTANCE = 1.4
TWO_DISTANCES = 2.0


class Sample(NamedTuple):
    time: float
    distance_before: float
    distance_after: float

    @property
    def distance(self) -> float:
        return (self.distance_before + self.distance_after) / 2


Row = dict[str, list[Sample]]  # by library: a sample from each round
Samples = dict[Point, Row]


def median_time(samples: list[Sample]) -> float:
    return median(sample.time for sample in samples)


def like_ratios(these: list[Sample], those: list[Sample]) -> list[float]:
    return [this.time / that.time for this in these for that in those
            if 1 / SAME_DISTANCE < this.distance / that.distance < SAME_DISTANCE]


def ratio(these: list[Sample], those: list[Sample]) -> float:
    """Of the times: at like distances, if there are any."""
    return median(like_ratios(these, those) or [median_time(these) / median_time(those)])


def distances(samples: Samples) -> list[float]:
    return [one.distance for row in samples.values() for some in row.values() for one in some]


def by_distance(samples: Samples) -> dict[str, Samples]:
    """The samples from "near" and from "far" CPUs; nothing if the CPUs did not move."""
    seen = distances(samples)
    low, *_, high = quantiles(seen * 2, n=20)  # It needs two values.
    if high < TWO_DISTANCES * low:
        return {}
    border = (low * high) ** 0.5
    return {"near": within(samples, 0, border), "far": within(samples, border, float("inf"))}


def within(samples: Samples, low: float, high: float) -> Samples:
    def of_row(row: Row) -> Row:
        kept = {name: [one for one in some if low <= min(one[1:]) and max(one[1:]) < high]
                for name, some in row.items()}
        return {name: some for name, some in kept.items() if some}

    return {point: of_row(row) for point, row in samples.items()}


def save(samples: Samples, path: Path) -> None:
    path.write_text("".join(json.dumps([*point, row]) + "\n" for point, row in samples.items()))


def load(paths: list[Path]) -> Samples:
    samples: Samples = {}
    for line in (line for path in paths for line in path.read_text().splitlines()):
        pattern, size, row = json.loads(line)
        for name, some in row.items():
            kept = samples.setdefault(Point(pattern, size), {}).setdefault(name, [])
            kept += [Sample(*one) for one in some]
    return dict(sorted(samples.items()))
