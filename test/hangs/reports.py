"""SIGUSR1, --timeout and SLUICE_STALL_REPORT tell what the ranks of any job wait for."""
# test: timeout=240 layouts=shm,ucx
import os
import signal
import sys
import time
import unittest

sys.dont_write_bytecode = True
from jobs import Job, compile_program  # noqa: E402

WAITS = "waits in MPI_Recv\n    for a message from rank 0 with tag 7 on MPI_COMM_WORLD\n    at "
HEADLINE = "mpiexec: what the ranks are doing\n"


def setUpModule():
    compile_program("patient")


def start(way, *options, **variables):
    return Job(*options, "-n", 2, "../patient", "dawdle", way, **variables)


class Reports(unittest.TestCase):
    def ask_until(self, job, *pieces):
        """A rank that is slow may miss a question, so it is put again."""
        job.await_ready()
        while not all(piece in job.errors() for piece in pieces):
            reports = job.errors().count("  rank 1 ")
            job.process.send_signal(signal.SIGUSR1)
            job.await_that(lambda: job.errors().count("  rank 1 ") > reports)
        self.assertIn(HEADLINE, job.errors())

    def assert_goes_on(self, job):
        job.let_go()
        self.assertEqual(job.finish(), 0, job.errors())
        self.assertNotIn("deadlock", job.errors())

    def test_a_rank_outside_mpi(self):
        job = start("doze")
        self.ask_until(job, f"rank 1 {WAITS}ways.h:")
        os.kill(job.pid_of(0), signal.SIGSTOP)
        self.ask_until(job, "rank 0 is not waiting in MPI, and is stopped\n")
        os.kill(job.pid_of(0), signal.SIGCONT)
        self.assert_goes_on(job)

    def test_a_rank_that_polls(self):
        job = start("poll_for_nothing")
        self.ask_until(job, "rank 0 polls in MPI_Test\n    for a message from rank 1 with tag 9 ")
        self.assertNotIn("cycle", job.errors())
        self.assert_goes_on(job)

    def test_a_spawned_job(self):
        job = start("await_child")
        job.await_file("spawned")
        self.ask_until(job, "for a message from rank 0 of another job with tag 0 on communicator",
                       "rank 0 of spawned job 1 is not waiting in MPI")
        self.assert_goes_on(job)

    def test_a_program_without_mpi_survives_the_signal(self):
        script = "ln -s $$ ready.$PMI_RANK; until [ -e go ]; do sleep 0.02; done"
        job = Job("-n", 2, "sh", "-c", script)
        self.ask_until(job, "rank 1 has not initialized MPI")
        self.assert_goes_on(job)

    def test_ranks_that_block_or_await_the_signal_get_it(self):
        for wait in ("while not sigpending(): time.sleep(0.01)", "sigwait([SIGUSR1])"):
            job = Job("-n", 2, sys.executable, "-c", f"""from signal import *; import os, time
pthread_sigmask(SIG_BLOCK, [SIGUSR1])
os.symlink(str(os.getpid()), "ready." + os.environ["PMI_RANK"])
{wait}""")
            job.await_ready()
            while job.process.poll() is None:
                job.process.send_signal(signal.SIGUSR1)
                time.sleep(0.1)
            self.assertEqual(job.finish(), 0, job.errors())

    def test_timeout(self):
        for seconds in 1, 2, 4, 8, 16, 32:
            job = start("doze", "--timeout", seconds)
            self.assertEqual(job.finish(), 124, job.errors())
            if f"rank 1 {WAITS}" in job.errors():
                break
        self.assertRegex(job.errors(), f"(?s){HEADLINE}.*rank 1 {WAITS}.*the job timed out")

    def test_a_stalled_rank_reports_for_itself(self):
        job = start("doze", SLUICE_STALL_REPORT="1")
        job.await_errors("sluice: rank 1 has waited for 1 s in" + WAITS.removeprefix("waits in"))
        self.assert_goes_on(job)


unittest.main()
