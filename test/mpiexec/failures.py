"""A failure ends the job with one message and a status, and leaves nothing behind."""
# test: timeout=120
import os
import random
import signal
import subprocess
import time
import unittest
from pathlib import Path

MPIEXEC = os.environ["MPIEXEC"]


def setUpModule():
    script = '. "$SOURCE/test/support/check.sh"; compile mpiexec/failing.c failing'
    subprocess.run(["bash", "-c", script], check=True)


def run(*arguments, limits=":"):
    command = ["sh", "-c", f'ulimit -c 0; {limits}; exec "$@"', "-", MPIEXEC, *arguments]
    return subprocess.run(command, capture_output=True, text=True)


def our_processes():
    """Those that run in this test's own folder, and so were started by it."""
    found = []
    for entry in Path("/proc").glob("[0-9]*"):
        try:
            if os.readlink(entry / "cwd") == os.getcwd() and int(entry.name) != os.getpid():
                found.append(int(entry.name))
        except OSError:
            continue
    return found


class Failures(unittest.TestCase):
    def assert_all_gone(self):
        deadline = time.monotonic() + 60
        while our_processes() and time.monotonic() < deadline:
            time.sleep(0.002)
        self.assertEqual(our_processes(), [])

    def assert_failed(self, job, status, message):
        self.assertEqual(job.returncode, status, job.stderr)
        self.assertRegex(job.stderr, rf"\Ampiexec: {message}.*\n\Z")
        self.assert_all_gone()

    def test_each_way_to_fail(self):
        for way, status, cause in [
            ("crash", 139, r"was killed by signal 11 \(Segmentation fault\)"),
            ("kill", 137, "was killed by signal 9"),
            ("abort", 9, "aborted with status 9"),
            ("abort0", 1, "aborted"),
            ("exit", 1, "exited with status 0 without calling MPI_Finalize"),
        ]:
            job = run("-n", "3", "./failing", way)
            self.assert_failed(job, status, rf"rank 1 \(./failing\) {cause}")
            self.assertEqual(job.stdout, "last words\n")

    def test_others_finish_when_a_rank_fails_after_finalizing(self):
        job = run("-n", "2", "./failing", "late")
        self.assert_failed(job, 3, "rank 1 .* exited with status 3")
        self.assertIn("results", job.stdout)

    def test_a_rank_that_never_joins(self):
        job = run("./failing", "spin", ":", "true")
        self.assert_failed(job, 1, r"rank 1 \(true\) exited without calling MPI_Init")

    def test_stubborn_ranks_and_their_children_are_killed(self):
        job = run("sh", "-c", "trap '' TERM; setsid sleep 60 & touch up; sleep 60", ":",
                  "sh", "-c", "until [ -e up ]; do sleep 0.01; done; exit 4")
        self.assert_failed(job, 4, r"rank 1 \(sh\) exited with status 4")

    def test_nonsense_on_the_wire(self):
        for script, message in [("echo hello", "sent 'hello' to PMI_FD"),
                                ("head -c 300000 /dev/zero 2>&-", "sent a request of over")]:
            job = run("bash", "-c", script + " >&$PMI_FD; sleep 60")
            self.assert_failed(job, 1, f"rank 0 .* {message}")

    def test_running_out_of_descriptors_names_the_limit(self):
        job = run("-n", "20", "sleep", "60", limits="ulimit -n 32")
        self.assert_failed(job, 126, r"cannot .*\(see ulimit -n, now 32\)")
        job = run("-n", "20", "sh", "-c", "ulimit -n", limits="ulimit -S -n 32")
        self.assertEqual(job.stdout, "32\n" * 20)

    def test_kills_at_any_moment_leave_nothing(self):
        chance = random.Random(8)
        files = set(os.listdir())
        for turn in range(200):
            wrapper = ["sh", "-c", '"$@"; exit', "-"] if turn % 4 >= 2 else []
            job = subprocess.Popen([MPIEXEC, "-n", "3", *wrapper, "./failing", "spin"],
                                   stderr=subprocess.DEVNULL)
            time.sleep(chance.uniform(0, 0.012))
            ranks = Path(f"/proc/{job.pid}/task/{job.pid}/children").read_text().split()
            os.kill(int(chance.choice(ranks)) if ranks and turn % 2 else job.pid, signal.SIGKILL)
            self.assertIn(job.wait(), (-signal.SIGKILL, 128 + signal.SIGKILL))
            self.assert_all_gone()
        self.assertEqual(set(os.listdir()), files)


unittest.main()
