"""The measurements, and how two libraries' are compared."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median

from .libraries import PEERS, SLUICE
from .operations import BY_NAME, Point


@dataclass
class Row:
    """What is known of a point, by library."""

    times: dict[str, dict[int, float]] = field(default_factory=dict)  # nanoseconds, by round
    failures: dict[str, str] = field(default_factory=dict)

    def lead_over(self, name: str) -> float | None:
        """Its time divided by Sluice's. A virtual machine's CPUs move, so only samples from the
        same round, which were taken milliseconds apart, are compared."""
        theirs, ours = self.times.get(name, {}), self.times.get(SLUICE, {})
        ratios = [theirs[number] / ours[number] for number in theirs.keys() & ours.keys()]
        return median(ratios) if ratios and SLUICE not in self.failures else None

    def closest(self) -> tuple[float, str] | None:
        """The lead over the closest peer, and its name."""
        return min(((lead, name) for name in PEERS if (lead := self.lead_over(name))), default=None)


Samples = dict[Point, Row]


def leads_of(samples: Samples) -> dict[Point, float]:
    return {point: closest[0] for point, row in samples.items() if (closest := row.closest())}


def save(samples: Samples, path: Path) -> None:
    path.write_text("".join(json.dumps([*point, row.times, row.failures]) + "\n"
                            for point, row in samples.items()))


def load(paths: list[Path]) -> Samples:
    """The rounds of several files stay apart."""
    samples: Samples = {}
    for place, path in enumerate(paths):
        try:
            for name, ranks, size, times, failures in map(json.loads, path.open()):
                row = samples.setdefault(Point(BY_NAME[name].name, ranks, size), Row())
                row.failures |= failures
                for library, rounds in times.items():
                    row.times.setdefault(library, {}).update(
                        (int(number) * len(paths) + place, ns) for number, ns in rounds.items())
        except (ValueError, KeyError, TypeError) as error:
            raise ValueError(f"{path} is not from --save: {error}") from error
    return samples
