"""Runs commands side by side, in the order given as far as their needs allow."""

import os
import signal
import time
from dataclasses import dataclass
from pathlib import Path

from . import supervisor


class Interrupted(Exception):
    """Its argument is the signal."""


@dataclass(eq=False)
class Task:
    command: list
    timeout: float
    log: Path
    environment: dict = None
    needs: "Task" = None  # an earlier one; if that fails, this one ends as it did
    is_alone: bool = False  # starts when all before it have ended, and before any after it
    heading: str = ""  # the start of the log
    status: int = None
    seconds: float = 0

    def output(self):
        return self.log.read_bytes()[len(self.heading.encode()):].decode(errors="replace")


def next_ready(waiting, running):
    if any(task.is_alone for task in running):
        return None
    for task in waiting:
        if task.is_alone:
            return task if task is waiting[0] and not running else None
        if not task.needs or task.needs.status is not None:
            return task
    return None


def start(task):
    """Returns the pid to wait for, or None if the task has ended already."""
    task.log.parent.mkdir(parents=True, exist_ok=True)
    if task.needs and task.needs.status != 0:
        task.log.write_text(task.heading + task.needs.output())
        task.status = task.needs.status
        return None
    task.log.write_text(task.heading)
    return supervisor.start(task.command, task.environment, task.timeout, task.log)


def run_tasks(tasks, jobs):
    """Yields each task when it has ended. However this ends, no task's process is left."""
    waiting, running, started = list(tasks), {}, {}
    ignored = {number for number in supervisor.ENDING_SIGNALS
               if signal.getsignal(number) == signal.SIG_IGN}
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, supervisor.AWAITED_SIGNALS)
    try:
        while waiting or running:
            if len(running) < jobs and (task := next_ready(waiting, running.values())):
                waiting.remove(task)
                started[task] = time.monotonic()
                if pid := start(task):
                    running[pid] = task
                else:
                    yield task
                continue
            number = signal.sigwait(supervisor.AWAITED_SIGNALS - ignored)
            if number != signal.SIGCHLD:
                raise Interrupted(number)
            for pid, status in supervisor.ended_children():
                if task := running.pop(pid, None):
                    task.status, task.seconds = status, time.monotonic() - started[task]
                    yield task
    finally:
        for pid in running:
            os.kill(pid, signal.SIGTERM)
        for pid in running:
            os.waitpid(pid, 0)
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
