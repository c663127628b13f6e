"""The message names the rank that failed first, its cause and its place; the rest is as without."""
# test: timeout=120 unsanitized
import os
import shutil
import signal
import subprocess
import unittest
from pathlib import Path

MPIEXEC = os.environ["MPIEXEC"]
SOURCE = Path(os.environ["SOURCE"], "test/mpiexec/crashing.c").read_text().splitlines()
# It reports the end of rank 1 late, as the kernel does that of a large process.
SLOW_WRAPPER = ["sh", "-c", '[ $PMI_RANK = 0 ] && exec "$@"; "$@"; s=$?; sleep 0.1; exit $s', "-"]


def setUpModule():
    script = '. "$SOURCE/test/support/check.sh"; compile mpiexec/crashing.c crashing -O0'
    subprocess.run(["bash", "-c", script], check=True)


def run(*arguments, cores="0"):
    command = ["sh", "-c", f'ulimit -c {cores}; ulimit -S -s 8192; exec "$@"', "-", MPIEXEC]
    return subprocess.run([*command, "-n", "2", *arguments], capture_output=True, text=True)


def place(way):
    line = next(i for i, text in enumerate(SOURCE, 1) if text.endswith(f"/* {way} */"))
    return rf"    at \S*crashing.c:{line}, in fail_by\n    from \S*crashing.c:\d+, in main\n"


class Crashes(unittest.TestCase):
    def check(self, job, status, message):
        self.assertRegex(job.stderr, rf"(?m)^mpiexec: rank 1 \S+ {message}")
        self.assertEqual(job.stderr.count("mpiexec:"), 1)
        if status:
            self.assertEqual(job.returncode, status)

    def test_the_place_is_told_and_no_line_is_lost(self):
        for way, status, message in [
            ("store", 139, "was killed by signal 11 .*\n" + place("store")),
            ("abort", 134, "was killed by signal 6 .*\n" + place("abort")),
            ("inside", 139, "was killed .*\n    in MPI_Comm_rank\n" + place("inside")),
            ("error", None, "aborted .* dest is 99.*\n" + place("error")),
            ("overflow", 139, r"was killed .*\n    at \S*crashing.c:\d+, in recurse"),
        ]:
            job = run("./crashing", way)
            self.check(job, status, message)
            self.assertIn("last words\n", job.stdout)

    def test_a_wrapper_hides_no_crash(self):
        job = run("sh", "-c", "./crashing store; true")
        self.check(job, 139, "was killed by signal 11 .*\n" + place("store"))

    def test_a_survivor_is_never_blamed(self):
        for survivor in "mpi_abort", "store", "exit":
            for way, status, message in [("store", 139, "was killed by signal 11"),
                                         ("exit", 5, "exited with status 5")]:
                job = run(*SLOW_WRAPPER, "./crashing", way, survivor)
                late = way == "exit" and "ran a program that ended" in job.stderr
                self.check(job, *((1, "ran") if late else (status, message)))
            self.check(run("./crashing", "kill", survivor), 137, "was killed by signal 9")

    def test_the_programs_own_handler_stays(self):
        job = run("./crashing", "handled")
        self.check(job, 42, "exited with status 42")
        self.assertIn("handled\n", job.stdout)

    def test_the_programs_own_handler_may_call_the_one_before_it(self):
        job = subprocess.run(["sh", "-c", "ulimit -c 0; exec ./crashing chained"],
                             capture_output=True)
        self.assertEqual(job.returncode, -signal.SIGFPE)

    def test_a_core_is_dumped_as_it_is_without_mpi(self):
        plain = run("sh", "-c", "kill -SEGV $$", cores="$(ulimit -H -c)")
        ours = run("./crashing", "store", cores="$(ulimit -H -c)")
        self.assertEqual("core dumped" in ours.stderr, "core dumped" in plain.stderr)

    def test_a_sanitizer_still_reports(self):
        script = '. "$SOURCE/test/support/check.sh"; compile mpiexec/crashing.c checked "$@"'
        subprocess.run(["bash", "-c", script, "-", "-fsanitize=address"], check=True)
        self.assertIn("AddressSanitizer: SEGV", run("./checked", "store").stderr)

    def test_fortran_loses_no_line(self):
        compiler = Path(os.environ["PREFIX"], "bin/mpifort")
        if not compiler.exists() or not shutil.which("gfortran"):
            self.skipTest("Sluice was built without Fortran")
        Path("dying.f90").write_text(
            "use mpi\ncall MPI_Init(i)\nprint '(a)', 'last words'\ncall kill(getpid(), 9)\nend\n")
        subprocess.run([compiler, "dying.f90", "-o", "dying"], check=True)
        self.assertIn("last words\n", run("./dying").stdout)

    def test_without_mpiexec_the_place_is_an_offset(self):
        for way in "error", "store":
            job = subprocess.run(["sh", "-c", f"ulimit -c 0; exec ./crashing {way}"],
                                 capture_output=True, text=True)
            self.assertRegex(job.stderr, r"\n    at \S*/crashing\+0x")


unittest.main()
