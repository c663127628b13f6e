"""Which library times which point when, so that a run ends on time whatever a library does."""

import math
import sys
import time
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median

from .jobs import Failure, Job
from .libraries import PEERS, Library, build, is_crowded, threads_a_cpu
from .operations import START, Point
from .samples import Row, Samples

# A peer that takes this many times as long as another will not be the closest when it tries again.
HOPELESS = 3
LAUNCH_PATIENCE = 6  # times as long as for a sample: a peer takes seconds to start 64 ranks


class OutOfTime(Exception):
    pass


def is_hopeless(row: Row, name: str) -> bool:
    times = {peer: median(row.times[peer].values()) for peer in PEERS if peer in row.times}
    return name in times and times[name] > HOPELESS * min(times.values())


@dataclass
class Schedule:
    libraries: list[Library]
    samples: Samples
    folder: Path
    budget_ns: float
    patience_s: float
    deadline: float
    programs: dict[Path, Path] = field(default_factory=dict)  # by prefix
    jobs: dict[str, Job] = field(default_factory=dict)  # by library

    def within_s(self, factor: float = 1) -> float:
        left = self.deadline - time.monotonic()
        if left <= 0:
            raise OutOfTime
        return min(self.patience_s * factor, left)

    def sits_out(self, library: Library, point: Point) -> bool:
        """A peer that copes badly with shared CPUs would take most of a run's time. So one that was
        hopeless in the last two smaller crowds that it tried is spared the larger ones."""
        name, row = library.name, self.samples[point]
        if not library.runs(point.operation) or name in row.failures or is_hopeless(row, name):
            return True
        smaller = (self.samples.get(point._replace(ranks=ranks), Row())
                   for ranks in range(point.ranks) if is_crowded(ranks, point.operation.mode))
        tried = [is_hopeless(each, name) for each in smaller if name in each.times]
        return tried[-2:] == [True, True]

    def measure(self, library: Library, point: Point, room: int) -> float:
        mode = point.operation.mode
        if library.name not in self.jobs:
            within_s = self.within_s(LAUNCH_PATIENCE)
            job = self.jobs[library.name] = Job(
                library, self.programs[library.prefix], point.ranks, mode, room * (mode != START))
            if mode == START:
                return job.lifetime(within_s)
            job.answer(within_s)
        # Steps are longer in a crowd, and a sample of too few shows only a library's first calls.
        budget_ns = self.budget_ns * math.sqrt(max(threads_a_cpu(point.ranks, mode), 1))
        return self.jobs[library.name].measure(point, round(budget_ns), self.within_s())

    def run_group(self, points: list[Point], number: int) -> None:
        """The points have one rank count and mode, so one job of each library serves them all.
        The jobs take turns at each point, within milliseconds, since a machine's speed drifts."""
        room = max(point.room for point in points)
        first = number % len(self.libraries)
        for place, point in enumerate(points):
            row = self.samples[point]
            for library in self.libraries[first:] + self.libraries[:first]:
                name = library.name
                if self.sits_out(library, point):
                    continue
                try:
                    ns = self.measure(library, point, room)
                    row.times.setdefault(name, {})[number] = ns
                except Failure as failure:
                    self.jobs.pop(name).close(is_sound=False)
                    self.within_s()  # The deadline is no fault of the library's.
                    # A new job for each larger size would take the other points' time.
                    for other in points[place:]:
                        if other.name == point.name:
                            self.samples[other].failures[name] = f"{point}: {failure}"

    def close(self) -> None:
        while self.jobs:
            self.jobs.popitem()[1].close()

    def run(self, rounds: int) -> None:
        """Each round has new jobs, because a process's luck with its pages lasts for its life."""
        for prefix in dict.fromkeys(library.prefix for library in self.libraries):
            self.programs[prefix] = self.folder / f"program{len(self.programs)}"
            build(prefix, self.programs[prefix])
        groups: dict[tuple[int, str], list[Point]] = {}
        for point in self.samples:
            groups.setdefault((point.ranks, point.operation.mode), []).append(point)
        try:
            for number in range(rounds):
                for (ranks, mode), points in sorted(groups.items()):
                    print(f"round {number + 1}, {ranks} ranks, {mode}: {len(points)} points, "
                          f"{self.deadline - time.monotonic():.0f} s left", file=sys.stderr)
                    with closing(self):
                        self.run_group(points, number)
        except OutOfTime:
            print("the time is up", file=sys.stderr)
