"""A program behind wrappers gets its signals, finds mpiexec, and lets its peers copy from it."""
# test: timeout=120
import os
import re
import signal
import subprocess
import sys
import unittest
from pathlib import Path
from subprocess import PIPE

from clock import slowed

MPIEXEC = os.environ["MPIEXEC"]
PYTHON = [sys.executable, "-c", "import subprocess, sys; sys.exit(subprocess.call(sys.argv[1:]))"]

signal.signal(signal.SIGHUP, signal.SIG_DFL)  # nohup leaves it ignored


def setUpModule():
    script = '. "$SOURCE/test/support/check.sh"; compile mpiexec/wrapped.c wrapped'
    subprocess.run(["bash", "-c", script], check=True)


def shell(script):
    return ["bash", "-c", script, "-"]


def run(*arguments):
    return subprocess.run([MPIEXEC, "-n", "2", *arguments], capture_output=True, text=True)


class Signals(unittest.TestCase):
    def check_saved(self, wrapper, number, status):
        command = [MPIEXEC, "-n", "2", *wrapper, "./wrapped", "save"]
        with subprocess.Popen(command, stdout=PIPE, stderr=PIPE, text=True) as job:
            self.assertEqual(job.stdout.readline() + job.stdout.readline(), "ready\n" * 2)
            job.send_signal(number)
            self.assertEqual((job.stdout.read(), job.wait()),
                             (f"saved on {number:d}\n" * 2, status), job.stderr.read())

    def test_a_request_to_end_reaches_the_program_which_is_waited_for(self):
        plain = shell('"$@"; exit')
        for wrapper in (plain, plain + plain, PYTHON, shell('setsid -w "$@"; exit'),
                        shell('"$@" | cat')):
            self.check_saved(wrapper, signal.SIGTERM, 143)
        self.check_saved(plain, signal.SIGHUP, 129)

    def test_other_signals_do_not_end_the_wrapper(self):
        for number in signal.SIGUSR1, signal.SIGUSR2:
            self.check_saved(shell('"$@" | cat'), number, 0)

    def test_a_failure_sends_sigterm_to_the_programs_of_other_ranks(self):
        inner = "trap 'echo cleaned; exit' TERM; touch up; while :; do sleep 0.01 & wait; done"
        job = subprocess.run([MPIEXEC, *shell('"$@"; exit'), "bash", "-c", inner, ":",
                              *shell("until [ -e up ]; do sleep 0.01; done; exit 4")], stdout=PIPE,
                             env=slowed(10))
        self.assertEqual((job.stdout, job.returncode), (b"cleaned\n", 4))


class Descriptors(unittest.TestCase):
    def test_they_may_be_closed_or_reused(self):
        for wrapper in (PYTHON, shell('eval "exec $PMI_FD>&-"; "$@"'),
                        shell('eval "exec $PMI_FD>>log 3>>log 6>>log 9>>log"; exec "$@"')):
            job = run(*wrapper, "./wrapped")
            self.assertEqual((job.stdout, job.returncode), ("2 ranks\n" * 2, 0), job.stderr)
        self.assertEqual(Path("log").read_text(), "")

    def test_a_script_may_run_programs_with_and_without(self):
        closing = 'eval "./wrapped $PMI_FD>&-"'
        job = run(*shell(f"./wrapped && {closing} && {closing} && ./wrapped"))
        self.assertEqual((job.stdout, job.returncode), ("2 ranks\n" * 8, 0), job.stderr)

    def test_a_program_that_a_rank_runs_does_not_speak_for_it(self):
        job = run("./wrapped", "nest")
        self.assertEqual(job.returncode, 0, job.stderr)
        self.assertIn("needs the PMI_ variables unset", job.stderr)


class Yama(unittest.TestCase):
    def test_ranks_name_mpiexec_as_the_one_whose_descendants_may_copy(self):
        for wrapper in shell('"$@"; exit'), PYTHON:
            subprocess.run(["strace", "-f", "-o", "trace", "-e", "trace=prctl", "-E",
                            "ASAN_OPTIONS=detect_leaks=0", MPIEXEC, "-n", "2", *wrapper,
                            "./wrapped"], stdout=PIPE, check=True)
            trace = Path("trace").read_text()
            mpiexec = re.search(r"(?m)^(\d+) +prctl\(PR_SET_CHILD_SUBREAPER", trace)[1]
            self.assertEqual(re.findall(r"PR_SET_PTRACER, (\d+)", trace), [mpiexec] * 2)


unittest.main()
