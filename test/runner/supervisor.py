"""Runs a command under a process of its own, which ends all that the command has started: when the
command ends, when its time is up, and when the runner ends in any way, even by SIGKILL."""

import contextlib
import ctypes
import os
import signal
import subprocess
import tempfile
import time
import traceback
from pathlib import Path

# A supervisor exits with its command's status as a shell gives it, or with one of these.
TIMED_OUT, NOT_RUN = 254, 253
ENDING_SIGNALS = {signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT}
# The caller of `start` keeps these blocked, so a supervisor is born with them blocked too.
AWAITED_SIGNALS = {signal.SIGCHLD, *ENDING_SIGNALS}
PR_SET_PDEATHSIG, PR_SET_CHILD_SUBREAPER = 1, 36
prctl = ctypes.CDLL(None).prctl


def ended_children():
    """Reaps them, and yields each one's pid and its status as a shell gives it."""
    with contextlib.suppress(ChildProcessError):
        while (ended := os.waitpid(-1, os.WNOHANG))[0]:
            status = os.waitstatus_to_exitcode(ended[1])
            yield ended[0], status if status >= 0 else 128 - status


def reset_signals():
    """A shell's "&" and nohup leave some ignored, and the tests of signals would inherit that."""
    for number in ENDING_SIGNALS:
        signal.signal(number, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_SETMASK, ())


def wait_for(pid, timeout):
    deadline = time.monotonic() + timeout
    while event := signal.sigtimedwait(AWAITED_SIGNALS, max(deadline - time.monotonic(), 0)):
        if event.si_signo != signal.SIGCHLD:
            return NOT_RUN
        for ended, status in ended_children():
            if ended == pid:
                return status
    return TIMED_OUT


def children():
    for pid in filter(str.isdigit, os.listdir("/proc")):
        with contextlib.suppress(OSError, IndexError):  # it has just ended
            fields = Path("/proc", pid, "stat").read_bytes().rpartition(b")")[2].split()
            if int(fields[1]) == os.getpid():
                yield int(pid)


def kill_descendants():
    """A subreaper inherits the children of each that dies, also those in sessions of their own."""
    with contextlib.suppress(ChildProcessError):
        while True:
            if os.waitpid(-1, os.WNOHANG)[0] == 0:
                for pid in children():
                    os.kill(pid, signal.SIGKILL)
                time.sleep(0.001)


def supervise(runner, command, environment, timeout, output):
    os.setsid()  # what kills the runner's whole group must spare this process
    prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    prctl(PR_SET_PDEATHSIG, signal.SIGTERM.value, 0, 0, 0)
    if os.getppid() != runner:
        return NOT_RUN
    with tempfile.TemporaryDirectory(prefix="sluice-test-") as folder:
        try:
            child = subprocess.Popen(command, env=environment, cwd=folder, start_new_session=True,
                                     stdin=subprocess.DEVNULL, stdout=output, stderr=output,
                                     preexec_fn=reset_signals)
            return wait_for(child.pid, timeout)
        finally:
            kill_descendants()


def start(command, environment, timeout, log):
    """Returns the supervisor's pid. The command runs in an empty folder, and adds to the log."""
    runner = os.getpid()
    with open(log, "a") as output:
        if pid := os.fork():
            return pid
        status = NOT_RUN
        try:
            status = supervise(runner, command, environment, timeout, output)
        except BaseException:
            traceback.print_exc(file=output)
            output.flush()
        finally:
            os._exit(status)
