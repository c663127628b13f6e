"""mpiexec finds each kind of deadlock, says who waits for whom, and ends the job."""
# test: timeout=240
# test: timeout=240 abis=standard args=Deadlocks.test_the_whole_report
import os
import re
import subprocess
import sys
import textwrap
import unittest

sys.dont_write_bytecode = True
from jobs import DEADLOCK_STATUS, SOURCE, Job, compile_program, needs_ucx, plain  # noqa: E402

WORLD = "on MPI_COMM_WORLD\n"
CYCLE = "  cycle: rank 0 -> rank 1 -> rank 0\n"

# The way, its ranks, and pieces of the report, in which # stands for a number.
WAYS = [
    ("head_to_head", 2, [
        f"rank 0 waits in MPI_Send\n    for rank 1 to receive a message with tag 3 {WORLD}"
        f"    unmatched: 16777216 bytes from rank 1 with tag 3 {WORLD}", CYCLE]),
    ("near_misses", 3, [
        "4 bytes from rank 1 with tag 8 on MPI_COMM_WORLD; only the tag differs\n",
        "0 bytes from rank 1 with tag 7 on communicator other; only the communicator differs\n",
        "0 bytes from rank 2 with tag 7 on MPI_COMM_WORLD; only the source differs\n",
        "differs\n    unmatched: 0 bytes from rank 1 with tag 100 on communicator other\n"
        "    unmatched: 9 more\n"]),
    ("probe_reversed", 2, [
        "rank 0 waits in MPI_Probe\n"
        "    for a message from rank 1 (0 there) with any tag on communicator #.#\n",
        "rank 1 waits in MPI_Probe\n    for a message from any rank with any tag", CYCLE]),
    ("any_of_two", 2, [
        f"rank 0 waits in MPI_Waitany\n    for a message from rank 1 with tag 1 {WORLD}"
        f"    for rank 1 to receive a message with tag 2 {WORLD}"]),
    ("mismatch", 2, [
        f"rank 0 waits in MPI_Reduce\n    for rank 1 in collective # {WORLD}", CYCLE,
        "mismatched collectives: rank 0 calls MPI_Reduce where rank 1 calls MPI_Bcast\n"]),
    ("missed_collectives", 5, [
        f"rank 0 waits in MPI_Barrier\n    for rank 3, rank 4 in collective # {WORLD}",
        f"rank 1 waits in MPI_Allgather\n    for rank 3, rank 4 in collective # {WORLD}",
        f"rank 2 waits in MPI_Wait\n    for rank 3, rank 4 in collective # {WORLD}",
        "cycle: rank 0 -> rank 3 -> rank 0\n"]),
    ("early_finalize", 2, [
        "rank 1 waits in MPI_Finalize\n",
        "rank 0 waits for rank 1, which has called MPI_Finalize\n"]),
    ("extra_barrier", 2, [
        "rank 0 waits in MPI_Barrier\n", f"0 bytes from rank 1 for MPI_Finalize {WORLD}",
        "rank 0 waits for rank 1, which has called MPI_Finalize\n"]),
    ("extra_barrier_when_busy", 3, [
        "rank 0 waits in MPI_Barrier\n", "rank 2 waits in MPI_Finalize\n"]),
    ("outlived", 2, [
        "rank 0 waits in MPI_Barrier\n", "rank 1 has finalized and exited\n",
        "rank 0 waits for rank 1, which has finalized\n"]),
    ("other_forms", 2, [
        f"rank 1 waits in MPI_Wait\n    for rank 0 in collective 1 {WORLD}"
        "    which is MPI_Comm_idup here\n"
        f"    unmatched: 0 bytes from rank 0 for MPI_Barrier {WORLD}",
        "mismatched collectives: rank 0 calls MPI_Barrier where rank 1 calls MPI_Comm_idup\n"]),
    ("barrier_for_fence", 2, [
        f"rank 0 waits in MPI_Barrier\n    for rank 1 in collective # {WORLD}",
        "rank 1 waits in MPI_Win_fence\n    for rank 0 in collective # on window table\n"]),
    ("crossed_locks", 2, [
        "rank 0 waits in MPI_Win_lock\n    for the lock of rank 1 on window table\n"
        "    holding the lock of rank 0 on window table\n    at", CYCLE]),
    ("epochs", 3, [
        "rank 0 waits in MPI_Win_start\n    for a message from rank 1 on window table\n",
        "rank 1 waits in MPI_Win_wait\n    for a message from rank 2 on window table\n",
        "rank 2 waits in MPI_Win_fence\n"]),
    ("partitioned", 2, ["from rank 1 with tag 4 on MPI_COMM_WORLD, partitioned\n", CYCLE]),
    ("never_sleeping", 2, [CYCLE]),
    ("threads", 2, [f"from rank 1 with tag 7 {WORLD}", f"from rank 1 with tag 8 {WORLD}"]),
    ("endpoints", 2, [
        "rank 0 waits in MPI_Waitany\n"
        "    for a message from rank 1 with tag 1 on communicator first\n"
        "    for a message from rank 1 with tag 2 on communicator second\n",
        "rank 0 waits in MPI_Barrier\n    for rank 1 in collective # on communicator third\n",
        "rank 1 waits in MPI_Recv\n"
        "    for a message from rank 0 with tag 3 on communicator first\n",
        "0 bytes from rank 0 with tag 3 on communicator idle; only the communicator differs\n"]),
    ("idle_pool", 2, [CYCLE]),
    ("after_block_request", 2, [CYCLE]),
    ("ring", 1, ["cycle: rank 0 -> rank 0\n"]),
    ("ring", 40, ["rank 38 -> rank 39 -> rank 0\n"]),
]
THROUGH_UCX = ("head_to_head", "near_misses", "extra_barrier_when_busy", "crossed_locks", "epochs",
               "endpoints")
UCX_LAYOUTS = {"SLUICE_CHANNELS": "ucx"}, {"SLUICE_PRETEND_NODES": "2"}


def setUpModule():
    compile_program("deadlocked")


def line_of(file, text):
    lines = (SOURCE / "test/hangs" / file).read_text().splitlines()
    return f"{file}:{next(n for n, line in enumerate(lines, 1) if text in line)}"


class Deadlocks(unittest.TestCase):
    def assert_reported(self, job, *pieces):
        self.assertEqual(job.finish(), DEADLOCK_STATUS, job.errors())
        for piece in "mpiexec: deadlock: ", *pieces:
            self.assertRegex(job.errors(), re.escape(piece).replace(r"\#", r"\d+"))

    def test_the_whole_report(self):
        job = Job("-n", 2, "../deadlocked", "ring")
        place = (f"    at {line_of('ways.h', 'MPI_Recv')}, in receive\n"
                 f"    from {line_of('deadlocked.c', 'receive((rank + 1)')}, in ring\n"
                 f"    from {line_of('ways.h', 'chosen->run')}, in run_way\n"
                 f"    from {line_of('deadlocked.c', 'run_way')}, in main\n")
        self.assert_reported(job, "".join(
            f"  rank {rank} waits in MPI_Recv\n"
            f"    for a message from rank {1 - rank} with tag 7 {WORLD}{place}"
            for rank in (0, 1)) + CYCLE + "mpiexec: ended the job")

    def test_each_way(self):
        jobs = [Job("-n", ranks, "../deadlocked", way) for way, ranks, _ in WAYS]
        for job, (way, _, pieces) in zip(jobs, WAYS):
            with self.subTest(way):
                self.assert_reported(job, *pieces)

    @needs_ucx
    def test_through_ucx(self):
        cases = [(way, layout) for way in WAYS if way[0] in THROUGH_UCX for layout in UCX_LAYOUTS]
        jobs = [Job("-n", ranks, "../deadlocked", way, **layout)
                for (way, ranks, _), layout in cases]
        jobs.append(Job("-n", 2, "../deadlocked", "ring", SLUICE_PROGRESS_THREAD="1",
                        **UCX_LAYOUTS[0]))
        for job, ((way, _, pieces), layout) in zip(jobs, cases):
            with self.subTest(way, **layout):
                self.assert_reported(job, *pieces)
        self.assert_reported(jobs[-1], CYCLE)

    def test_without_a_launcher(self):
        job = Job("ring", launcher=["../deadlocked"])
        self.assertEqual(job.finish(), DEADLOCK_STATUS)
        self.assertRegex(job.errors(), r"(?s)^sluice: deadlock: .*ways.h:\d+.*rank 0 -> rank 0")

    def test_beside_a_progress_thread(self):
        job = Job("-n", 2, "../deadlocked", "ring", SLUICE_PROGRESS_THREAD="1")
        self.assert_reported(job, CYCLE)
        self.assertEqual(job.errors().count(" waits in MPI_"), 2)

    def test_under_a_script_and_without_addr2line(self):
        job = Job("-n", 2, "/bin/sh", "-c", "../deadlocked ring; exit", PATH="/nowhere")
        self.assert_reported(job, f"    at {os.getcwd()}/deadlocked+0x", CYCLE)

    def test_the_job_can_be_kept(self):
        for job in (Job("--keep-deadlock", "-n", 2, "../deadlocked", "ring"),
                    Job("-n", 2, "../deadlocked", "ring", SLUICE_KEEP_DEADLOCK="1")):
            job.await_errors("kept for a debugger")
            self.assertIn(CYCLE, job.errors())
            job.process.terminate()
            self.assertEqual(job.finish(), 143)

    def test_the_manuals_example(self):
        subprocess.run([os.environ["MPICC"], "-g", SOURCE / "examples/deadlock.c", "-o", "example",
                        *os.environ.get("TEST_LDFLAGS", "").split()], check=True)
        job = Job("-n", 2, "../example")
        self.assert_reported(job)
        for page in "README.md", "docs/debugging.md":
            shown = re.search(r"^    mpiexec: deadlock: .*\n(    .*\n)+",
                              (SOURCE / page).read_text(), re.M)
            self.assertEqual(job.errors(), plain(textwrap.dedent(shown[0])), page)


unittest.main()
