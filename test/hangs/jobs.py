"""What the tests of hangs share. Each job runs in a folder of its own, beside the programs."""
import os
import re
import subprocess
import sys
import tempfile
import time
import unittest
from pathlib import Path

MPIEXEC = os.environ["MPIEXEC"]
SOURCE = Path(os.environ["SOURCE"])
DEADLOCK_STATUS = 125
HAS_UCX = Path(os.environ["PREFIX"], "lib/sluice/ucx.so").exists()
needs_ucx = unittest.skipUnless(HAS_UCX, "no UCX")


def compile_program(name):
    script = f'. "$SOURCE/test/support/check.sh"; compile hangs/{name}.c {name} -O0'
    subprocess.run(["bash", "-c", script], check=True)


def enter_own_network():
    """Runs the script again in namespaces of its own, or skips it."""
    unshare = ["unshare", "--map-root-user", "--net", "--uts"]
    if "IN_OWN_NETWORK" in os.environ:
        subprocess.run("ip link set lo up && hostname localhost", shell=True, check=True)
    elif subprocess.run([*unshare, "true"]).returncode == 0:
        os.execvpe("unshare", [*unshare, sys.executable, *sys.argv],
                   {**os.environ, "IN_OWN_NETWORK": "1"})
    else:
        print("no network namespace can be made")
        sys.exit(77)


def plain(report):
    """Without pids, and without the folders of sources."""
    return re.sub(r" \(pid \d+\)|\S*/(?=\w+\.[ch]:)", "", report)


def await_condition(is_met):
    while not is_met():
        time.sleep(0.02)


class Job:
    def __init__(self, *arguments, launcher=(MPIEXEC,), **variables):
        self.folder = Path(tempfile.mkdtemp(dir="."))
        with open(self.folder / "errors", "w") as errors:
            self.process = subprocess.Popen(
                [*launcher, *map(str, arguments)], cwd=self.folder, env={**os.environ, **variables},
                stdin=subprocess.PIPE, stderr=errors)

    def errors(self):
        return plain((self.folder / "errors").read_text())

    def await_that(self, is_met):
        """Fails at once if the job ends first."""
        await_condition(lambda: is_met() or self.process.poll() is not None)
        assert is_met(), f"{self.process.args} ended with {self.finish()}:\n{self.errors()}"

    def await_file(self, name):
        self.await_that(lambda: os.path.lexists(self.folder / name))

    def await_errors(self, text):
        self.await_that(lambda: text in self.errors())

    def pid_of(self, rank):
        self.await_file(f"ready.{rank}")
        return int(os.readlink(self.folder / f"ready.{rank}"))

    def await_ready(self):
        self.pid_of(0)
        self.pid_of(1)

    def let_go(self):
        (self.folder / "go").touch()

    def finish(self):
        self.process.stdin.close()
        return self.process.wait()
