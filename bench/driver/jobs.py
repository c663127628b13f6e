"""Runs sweep.c under every library at once, and lets the jobs take turns at each point."""

import os
import select
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, suppress
from itertools import groupby, product
from pathlib import Path
from typing import NamedTuple

from .libraries import Library
from .points import LARGEST, THREADED, Point
from .samples import Sample, Samples

TIMEOUT_S = 120
WINDOW = 64
# These go first and do not count, so that each library has touched the pages of its buffers.
WARM_UP_SIZES = (1 << 10, 4 << 10, 32 << 10, 1 << 20)


class Manner(NamedTuple):
    offsets: tuple[int, int]
    untimed_steps: int


class Job:
    """Two ranks that sleep until they are given a point to time."""

    def __init__(self, library: Library, program: Path, room: int, is_threaded: bool) -> None:
        self.name = library.name
        self.folder = Path(tempfile.mkdtemp(dir=program.parent))
        (self.folder / "counter").write_bytes(bytes(64))
        *self.orders, self.answers = map(self.make_pipe, ("0", "1", "answers"))
        arguments = [str(self.folder), str(room), "multiple" if is_threaded else "single"]
        with open(self.folder / "output", "w") as output:
            self.process = subprocess.Popen(
                [*library.launcher, str(program), *arguments], env=library.environment,
                stdin=subprocess.DEVNULL, stdout=output, stderr=output)

    def make_pipe(self, name: str) -> int:
        os.mkfifo(self.folder / name)
        return os.open(self.folder / name, os.O_RDWR)

    def measure(self, point: Point, manner: Manner) -> Sample:
        words = [point.pattern.removesuffix(THREADED), point.size,
                 *point.offsets(manner.offsets), manner.untimed_steps]
        for pipe in self.orders:
            os.write(pipe, " ".join(map(str, words)).encode() + b"\n")
        deadline = time.monotonic() + TIMEOUT_S
        while not select.select([self.answers], [], [], 1)[0]:
            if self.process.poll() is not None or time.monotonic() > deadline:
                output = (self.folder / "output").read_text(errors="replace")
                sys.exit(f"{output[-2000:]}bench: {self.name} gave no answer for {point}")
        return Sample(*map(float, os.read(self.answers, 256).split()))

    def close(self) -> None:
        for pipe in (*self.orders, self.answers):
            os.close(pipe)
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(10)
        self.process.terminate()
        self.process.wait()


def run_round(libraries: list[Library], folder: Path, points: list[Point],
              manner: Manner) -> Iterator[tuple[Point, str, Sample]]:
    """Each round has new jobs, because a process's luck with its pages lasts for its life."""
    room = 2 * min(LARGEST, max(*WARM_UP_SIZES, *(WINDOW * point.size for point in points)))
    with ExitStack() as stack:
        jobs = []
        for library in libraries:
            job = Job(library, folder / library.name, room, points[0].is_threaded)
            jobs.append(stack.enter_context(closing(job)))
        for pattern, some in groupby(points, lambda point: point.pattern):
            for size, job in product(WARM_UP_SIZES, jobs):
                job.measure(Point(pattern, size), manner)
            for point, job in product(some, jobs):
                yield point, job.name, job.measure(point, manner)


def take_samples(libraries: list[Library], points: list[Point], manner: Manner,
                 rounds: int) -> Samples:
    samples: Samples = {}
    with tempfile.TemporaryDirectory(prefix="sluice-bench-") as folder:
        for library in libraries:
            library.build(Path(folder, library.name))
        for number in range(rounds):
            print(f"round {number + 1} of {rounds}", file=sys.stderr)
            first = number % len(libraries)
            order = libraries[first:] + libraries[:first]
            for _, some in groupby(points, lambda point: point.is_threaded):
                for point, name, sample in run_round(order, Path(folder), list(some), manner):
                    samples.setdefault(point, {}).setdefault(name, []).append(sample)
    return samples
