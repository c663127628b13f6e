"""A running bench/program, which sleeps until it is given a point to time."""

import os
import select
import signal
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from .libraries import Library
from .operations import Point

ORDER_LENGTH = 128
GRACE_S = 5


class Failure(Exception):
    """A job ended or hung. The text says how."""


class Job:
    def __init__(self, library: Library, program: Path, ranks: int, mode: str, room: int) -> None:
        """With no room, the job ends after one barrier."""
        self.folder = Path(tempfile.mkdtemp(dir=program.parent))
        self.orders, self.answers = map(self.make_pipe, ("orders", "answers"))
        level = {"multiple": "multiple", "threads": "multiple", "gpu": "gpu"}.get(mode, "single")
        arguments = [str(self.folder), str(room), level] if room else []
        with open(self.folder / "output", "w") as output:
            self.started = time.monotonic_ns()
            self.process = subprocess.Popen(
                [*library.launcher(ranks, mode), str(program), *arguments],
                env=library.environment(ranks, mode), start_new_session=True,
                stdin=subprocess.DEVNULL, stdout=output, stderr=output)
        self.end = os.pidfd_open(self.process.pid)

    def make_pipe(self, name: str) -> int:
        os.mkfifo(self.folder / name)
        return os.open(self.folder / name, os.O_RDWR)

    def has_ended(self, within_s: float) -> bool:
        return bool(select.select([self.end], [], [], within_s)[0])

    def failure(self) -> Failure:
        if not self.has_ended(0):
            return Failure("no answer in time")
        lines = (self.folder / "output").read_text(errors="replace").splitlines()
        said = next((line.strip() for line in lines if any(map(str.isalpha, line))), "")
        return Failure(f"ended with {self.process.wait()}: {said[:200]}")

    def answer(self, within_s: float) -> float:
        if self.answers not in select.select([self.answers, self.end], [], [], within_s)[0]:
            raise self.failure()
        return float(os.read(self.answers, 64))

    def measure(self, point: Point, budget_ns: float, within_s: float) -> float:
        operation = point.operation
        order = f"{point.size or operation.fixed} {point.blocks} {budget_ns} {operation.order}"
        for _ in range(point.ranks):
            os.write(self.orders, order.ljust(ORDER_LENGTH).encode())
        return self.answer(within_s) / operation.per_step

    def lifetime(self, within_s: float) -> float:
        if not self.has_ended(within_s) or self.process.wait() != 0:
            raise self.failure()
        return time.monotonic_ns() - self.started

    def close(self, is_sound: bool = True) -> None:
        """The end of its orders ends a sound job. A launcher that is told to end ends its ranks."""
        os.close(self.orders)
        os.close(self.answers)
        for number, patience in (signal.SIGTERM, GRACE_S * is_sound), (signal.SIGKILL, GRACE_S):
            if not self.has_ended(patience):
                with suppress(ProcessLookupError):
                    os.killpg(self.process.pid, number)
        self.process.wait()
        os.close(self.end)
