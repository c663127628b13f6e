"""Without proof, a job in which all wait and nothing moves says so once, and goes on."""
# test: timeout=240
import sys
import time

sys.dont_write_bytecode = True
from jobs import HAS_UCX, Job, compile_program  # noqa: E402

HEADLINE = " s all ranks have waited and no message has moved; the job goes on\n"
CYCLE = "  cycle: rank 0 -> rank 1 -> rank 0\n"
WORLD = "on MPI_COMM_WORLD\n    at "


def start(*command, notice="1s", **variables):
    return Job("-n", 2, *command, SLUICE_HANG_NOTICE=notice, **variables)


compile_program("deadlocked")
compile_program("patient")
network = {"SLUICE_CHANNELS": "ucx"} if HAS_UCX else {}
hung = {
    start("../deadlocked", "polling"): [
        f"rank 0 polls in MPI_Test\n    for a message from rank 1 with tag 7 {WORLD}",
        f"rank 1 polls in MPI_Iprobe\n    for a message from rank 0 with tag 8 {WORLD}", CYCLE],
    start("../deadlocked", "idle_thread", **network): [
        f"rank 1 waits in MPI_Recv\n    for a message from rank 0 with tag 7 {WORLD}", CYCLE],
}
noticed = start("../patient", "other_thread")
silent = [start("../patient", "dawdle", "doze"), start("../patient", "dawdle", "accept_client"),
          start("../patient", "other_thread", notice="0")]
noticed.await_errors(HEADLINE)
for job, pieces in hung.items():
    for piece in HEADLINE, *pieces:
        job.await_errors(piece)

time.sleep(2.5)  # a second notice would be due
for job in hung:
    assert job.process.poll() is None and job.errors().count("mpiexec: ") == 1, job.errors()
    job.process.terminate()
    job.finish()
client = Job("-wdir", silent[1].folder.resolve(), "../patient", "client")
for job in noticed, *silent, client:
    job.let_go()
    assert job.finish() == 0, job.errors()
    assert job.errors().count("mpiexec: ") == (job is noticed), job.errors()
