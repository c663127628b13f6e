"""test/run itself, in a copy that has only the tests written here."""
# test: unsanitized
import os
import shutil
import signal
import subprocess
import sys
import time
import unittest
from pathlib import Path

TESTS = Path(os.environ["SOURCE"]) / "test"
HERE = Path.cwd()
RUN = [sys.executable, HERE / "test/run", "--prefix", os.environ["PREFIX"], "--logs", "logs"]
ENVIRONMENT = {**os.environ, "CI": "", "HERE": str(HERE / "notes"), "TMPDIR": str(HERE)}
# Each notes its pid. One has a session of its own, no parent and no ear for SIGTERM.
STRAGGLERS = """echo $$ >"$HERE/script"
(setsid sh -c 'trap "" TERM; echo $$ >"$HERE/daemon"; exec sleep 1000' &)
"$MPIEXEC" sh -c 'echo $$ >"$HERE/rank"; exec sleep 1000' &
until [ -s "$HERE/daemon" ] && [ -s "$HERE/rank" ]; do sleep 0.01; done; touch "$HERE/ready"
"""


def write(name, script, options=""):
    (HERE / "test/some" / name).write_text(f"# test: {options}\n{script}\n")


def run(*arguments, **details):
    return subprocess.run([*RUN, *arguments], env=ENVIRONMENT, capture_output=True, text=True,
                          **details)


def living_stragglers():
    pids = [Path("notes", name).read_text().strip() for name in ("script", "daemon", "rank")]
    return [pid for pid in pids if Path("/proc", pid).exists()]


class Runner(unittest.TestCase):
    def setUp(self):
        for folder in "test", "notes", "logs":
            shutil.rmtree(folder, ignore_errors=True)
        os.makedirs("test/some")
        os.mkdir("notes")
        shutil.copy(TESTS / "run", "test")
        shutil.copytree(TESTS / "runner", "test/runner", ignore=shutil.ignore_patterns("*_test.py"))

    def test_cases_run_side_by_side_but_for_those_that_run_alone(self):
        meet = 'touch "$HERE/{}"; until [ -e "$HERE/{}" ]; do sleep 0.01; done; echo >>"$HERE/met"'
        write("a.sh", '[ "$(wc -l <"$HERE/met")" = 2 ] && mkdir "$HERE/x" && sleep 0.1 && '
              'rmdir "$HERE/x"', "alone\n# test: alone")
        write("b.sh", meet.format("b", "c"))
        write("c.sh", meet.format("c", "b"))
        self.assertEqual(run("-j3").stdout, "4 passed, 0 failed\n")

    def test_a_last_case_follows_all_others_and_sees_their_calls(self):
        shutil.copytree(TESTS / "support", "test/support")
        write("a.sh", 'cat "$CALLS"/*.calls | grep -aq MPI_Initialized', "last timeout=999")
        (HERE / "test/some/b.c").write_text("""// test: abis=mpich
            #include <mpi.h>
            int main(void) { return MPI_Initialized(&(int){0}); }""")
        self.assertEqual(run("-j3").stdout, "2 passed, 0 failed\n")

    def test_each_case_has_a_log_and_the_failures_run_again(self):
        write("good.sh", 'echo fine; echo >>"$HERE/good"')
        write("unfit.sh", "echo no such device; exit 77")
        write("bad.sh", 'printf "pass the salt"; [ -e "$HERE/mended" ]')
        (HERE / "test/some/wrong.c").write_text("// test: abis=mpich\nint main(void) { typo }")
        job = run()
        self.assertEqual(job.returncode, 1)
        self.assertIn("skip some/unfit.sh mpich shm: no such device\n", job.stdout)
        self.assertTrue(job.stdout.endswith("1 passed, 2 failed, 1 skipped\n"), job.stdout)
        for name, text in ("good", "fine"), ("bad", "the salt"), ("wrong", "typo"):
            self.assertIn(text, next(Path("logs/some").glob(f"{name}*.log")).read_text())
        Path("notes/mended").touch()
        self.assertTrue(run("--failed").stdout.endswith("1 passed, 1 failed\n"))
        self.assertEqual(run("--failed", "--list").stdout, "some/wrong.c mpich shm\n")
        self.assertEqual(Path("notes/good").read_text(), "\n")

    def test_a_case_that_ends_leaves_no_process(self):
        write("a.sh", STRAGGLERS)
        self.assertEqual(run().returncode, 0)
        self.assertEqual(living_stragglers(), [])

    def test_a_case_that_hangs_is_ended(self):
        write("a.sh", "sleep 1000", "timeout=0.1")
        self.assertIn("FAIL some/a.sh mpich shm: timed out", run().stdout)

    def test_an_interrupted_run_leaves_no_process(self):
        write("a.sh", STRAGGLERS + "wait")
        for number in signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL:
            for note in Path("notes").iterdir():
                note.unlink()
            job = subprocess.Popen(RUN, env=ENVIRONMENT, start_new_session=True)
            while not Path("notes/ready").exists():
                time.sleep(0.01)
            os.killpg(job.pid, number)
            self.assertIn(job.wait(), (128 + number, -signal.SIGKILL))
            while number == signal.SIGKILL and living_stragglers():
                time.sleep(0.01)
            self.assertEqual(living_stragglers(), [])
        self.assertEqual(run("--failed", "--list").stdout, "some/a.sh mpich shm\n")

    def test_the_cases_of_a_test_depend_neither_on_the_others_nor_on_the_machine(self):
        (HERE / "test/some/mine.c").write_text("// test: ranks=1,2,3\n")
        before = run("--list").stdout
        (HERE / "test/some/another.c").write_text("// test: ranks=2\n")
        one_cpu = [min(os.sched_getaffinity(0))]
        after = run("--list", preexec_fn=lambda: os.sched_setaffinity(0, one_cpu)).stdout
        self.assertIn("some/mine.c mpich shm ranks=3\n", before)
        self.assertEqual(before.splitlines(), [x for x in after.splitlines() if "mine.c" in x])


unittest.main()
