"""Without our mpiexec the ranks judge for themselves. Hydra takes each name here for a node."""
# test: timeout=300 slow
import shutil
import sys
import unittest

sys.dont_write_bytecode = True
from jobs import DEADLOCK_STATUS, Job, compile_program, enter_own_network, needs_ucx  # noqa: E402

CYCLE = "  cycle: rank 0 -> rank 1 -> rank 0\n"


def start(nodes, ranks, *command, **variables):
    hosts = ",".join(f"node{i}:{ranks // nodes}" for i in range(nodes))
    return Job("-n", ranks, *command, **variables, launcher=[
        "timeout", "200", "mpiexec.hydra", "-launcher", "fork", "-hosts", hosts])


@needs_ucx
class Census(unittest.TestCase):
    def assert_says(self, job, *pieces):
        for piece in pieces:
            job.await_errors(piece)

    def test_small_jobs(self):
        ended = start(1, 2, "../deadlocked", "ring"), start(2, 2, "../deadlocked", "endpoints")
        kept = start(2, 2, "../deadlocked", "ring", SLUICE_KEEP_DEADLOCK="1")
        polling = start(2, 2, "../deadlocked", "polling", SLUICE_HANG_NOTICE="1s")
        alone = start(1, 2, "../patient", "dawdle", "doze", SLUICE_STALL_REPORT="1")
        left = start(8, 8, "../patient", "most_have_left")
        for job in ended:
            self.assert_says(job, "sluice: deadlock: ", "rank 1 waits in MPI_Recv", CYCLE)
            self.assertEqual(job.finish(), DEADLOCK_STATUS)
        self.assert_says(kept, CYCLE, "kept for a debugger")
        self.assert_says(polling, "the job goes on\n", "rank 1 polls in MPI_Iprobe", CYCLE)
        self.assert_says(alone, "rank 1 has waited for 1 s in MPI_Recv", "at ways.h:")
        self.assertEqual((left.finish(), left.errors()), (0, ""))
        for job in kept, polling, alone:
            self.assertIsNone(job.process.poll())
            job.process.terminate()
            job.finish()

    def test_a_tree_of_three_levels_shows_the_rank_that_is_astray(self):
        job = start(18, 72, "../deadlocked", "last_is_astray")
        self.assert_says(job, "rank 71 waits in MPI_Probe", "  8 more are left out",
                         "cycle: rank 0 -> rank 71 -> rank 0")
        self.assertEqual(job.finish(), DEADLOCK_STATUS)
        self.assertEqual(job.errors().count(" waits in MPI_Recv"), 63)


if not shutil.which("mpiexec.hydra"):
    print("mpiexec.hydra is not installed")
    sys.exit(77)
enter_own_network()
compile_program("deadlocked")
compile_program("patient")
unittest.main()
