"""The profile names a late rank, where it was waited for, and the wait to within a tenth."""
# test: timeout=240 layouts=shm,ucx
# test: timeout=240 abis=standard,openmpi args=Ways.test_collective,Ways.test_polling
# test: timeout=240 layouts=mixed args=Ways.test_collective
import re
import sys
import unittest

sys.dont_write_bytecode = True
from profiles import TIME, compile_program, line_with, rows, run, seconds  # noqa: E402

RANKS = 4


def setUpModule():
    compile_program("late")


class Ways(unittest.TestCase):
    def patiently(self, check, *arguments):
        """Load can add a delay of its own to any rank. A longer one of ours drowns that."""
        for milliseconds in 150, 600, 2400:
            try:
                return check(milliseconds, *arguments)
            except AssertionError as error:
                print(f"with {milliseconds} ms: {error}")
        return check(20000, *arguments)

    def finds_late_rank(self, milliseconds, way, call, by_variable=False):
        options, variables = ([], {"SLUICE_PROFILE": "1"}) if by_variable else (["--profile"], {})
        job = run(*options, "-n", RANKS, "./late", way, milliseconds, **variables)
        report, at = job.stderr, line_with("late.c", way)
        self.assertIn(f"{'sluice' if by_variable else 'mpiexec'}: profile of 4 ranks", report)
        said = re.search(rf"Rank 3 was late, and 3 ranks waited ({TIME}) each for it, on average.\n"
                         rf"  The most waiting was in {call} at {at}.\n", report)
        self.assertTrue(said, report)
        self.assertRegex(rows(report)[call, at]["whom"], r"rank 3 \((9\d|100)%\)")
        self.assertIn("least, rank 3", report)
        self.assertNotIn("MPI_Win_create", report)  # MPI_Pcontrol has left it out

        *others, late = sorted(tuple(map(float, line.split())) for line in job.stdout.splitlines())
        least = sum(late[1] - arrived for _, arrived, _ in others) / len(others)
        most = sum(left - arrived for _, arrived, left in others) / len(others)
        self.assertTrue(0.9 * least < seconds(said[1]) < 1.1 * most, f"{least}, {most}:\n{report}")

    def test_collective(self):
        self.patiently(self.finds_late_rank, "allreduce", "MPI_Allreduce")
        self.patiently(self.finds_late_rank, "nonblocking", "MPI_Wait", True)

    def test_through_other_ranks(self):
        self.patiently(self.finds_late_rank, "pipeline", "MPI_Recv")

    def test_polling(self):
        self.patiently(self.finds_late_rank, "spinning", "MPI_Test")
        self.patiently(self.finds_late_rank, "dozing", "MPI_Iprobe")

    def test_work_between_polls_is_no_waiting(self):
        def check(milliseconds):
            report = run("--profile", "-n", 2, "./late", "working", milliseconds).stderr
            waiting = re.search(rf"most, rank \d +(?:{TIME}) +\d+% +(?:{TIME}) +(\d+)%", report)
            self.assertLess(int(waiting[1]), 50, report)
        self.patiently(check)

    def test_windows(self):
        self.patiently(self.finds_late_rank, "fence", "MPI_Win_fence")
        self.patiently(self.finds_late_rank, "epoch", "MPI_Win_wait")

    def test_lock(self):
        """Across nodes, the wait is for an answer of the rank that keeps the lock."""
        def check(milliseconds):
            report = run("--profile", "-n", 2, "./late", "lock", milliseconds).stderr
            self.assertRegex(report, r"\n  MPI_\w+ .* m?s  (lock|rank) 1 \((9\d|100)%\)\n")
        self.patiently(check)

    def test_thread(self):
        self.patiently(self.finds_late_rank, "thread", "MPI_Barrier")

    def test_sessions(self):
        self.patiently(self.finds_late_rank, "session", "MPI_Bcast")
        self.patiently(self.finds_late_rank, "session", "MPI_Bcast", True)


unittest.main()
