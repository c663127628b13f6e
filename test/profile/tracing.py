"""--trace writes what the Trace Event Format asks for, with an arrow for each message."""
# test: timeout=240 layouts=shm,mixed
# test: timeout=240 abis=standard,openmpi args=Traces.test_arrows
import json
import os
import shutil
import subprocess
import sys
import unittest
from decimal import Decimal
from pathlib import Path

sys.dont_write_bytecode = True
from profiles import SOURCE, compile_program, line_with, rows, run  # noqa: E402

ARROWS = [(1, "MPI_Ssend", "MPI_Recv"), (1, "MPI_Isend", "MPI_Test"),
          (1, "MPI_Start", "MPI_Waitall"), (1, "MPI_Start", "MPI_Waitall"),
          (1, "MPI_Send", "MPI_Mrecv"), (1, "MPI_Sendrecv_replace", "MPI_Sendrecv_replace"),
          (2, "MPI_Sendrecv_replace", "MPI_Sendrecv_replace")]


def setUpModule():
    compile_program("traffic", "-DLAYER")


def read(path):
    text = Path(path).read_text(encoding="utf-8")
    return json.loads(text, parse_float=Decimal)["traceEvents"]


def of_phase(events, phase):
    return [event for event in events if event["ph"] == phase]


class Traces(unittest.TestCase):
    def call_around(self, events, end):
        [call] = [call for call in of_phase(events, "X") if call["tid"] == end["tid"] and
                  call["ts"] < end["ts"] < call["ts"] + call["dur"]]
        return call["name"]

    def check_arrows(self, events):
        ends = {end["id"]: end for end in of_phase(events, "f")}
        arrows = [(start, ends.pop(start["id"])) for start in of_phase(events, "s")]
        self.assertEqual([(start["pid"], self.call_around(events, start),
                           self.call_around(events, end)) for start, end in arrows], ARROWS)
        self.assertTrue(all(start["ts"] < end["ts"] for start, end in arrows), arrows)
        self.assertEqual(len(ends), 1)  # of the message that was sent in a pause
        for pid in 1, 2:
            calls = [call for call in of_phase(events, "X") if call["pid"] == pid]
            self.assertTrue(all(a["ts"] + a["dur"] <= b["ts"] for a, b in zip(calls, calls[1:])))

    def test_arrows(self):
        self.assertEqual(run("--trace", "t.json", "-n", 2, "-wdir", "/",
                             Path("traffic").resolve()).stderr, "")
        events = read("t.json")
        self.check_arrows(events)
        self.assertEqual([(event["pid"], event["args"]["name"]) for event in events
                          if event["name"] == "process_name"], [(1, "rank 0"), (2, "rank 1")])
        [send] = [event["args"] for event in events if event["name"] == "MPI_Ssend"]
        self.assertIn(f"/{line_with('traffic.c', 'ssend')}, in ", send["at"])  # past the layer
        self.assertEqual(send["bytes"], 1024)
        self.assertEqual([event["args"]["bytes"] for event in events
                          if event["name"] == "MPI_Start"], [400] * 4)

    def test_by_variable(self):
        run("-n", 2, "./traffic", SLUICE_TRACE="v.json")
        self.check_arrows(read("v.json"))

    def test_size(self):
        for size in 4096, 100000:
            job = run("--trace", "t.json", "--profile", "-n", 2, "./traffic", 20000,
                      SLUICE_TRACE_SIZE=str(size))
            self.assertIn("t.json ends early on 2 of the ranks; see SLUICE_TRACE_SIZE", job.stderr)
            self.assertTrue(size / 2 < os.path.getsize("t.json") <= size)
            self.assertEqual(len(of_phase(read("t.json"), "i")), 2)
        [both] = [row for row in rows(job.stderr).values() if row["call"] == "MPI_Sendrecv_replace"]
        self.assertEqual((both["ranks"], both["calls"], both["bytes"]), ("2", "40002", "313 KiB"))

    def test_timeout(self):
        """Under load, the job may not even have started in the first time."""
        for limit in 1, 5, 40:
            report = run("--profile", "--trace", "t.json", "--timeout", limit, "-n", 2, "./traffic",
                         "stall", status=124).stderr
            at = line_with("traffic.c", "stall")
            if "Rank 0 was late, and one rank waited" in report and f"MPI_Probe at {at}." in report:
                break
        else:
            self.fail(report)
        self.assertEqual(of_phase(read("t.json"), "X")[-1]["args"]["for_rank"], 0)

    def test_names_stay_text(self):
        name = b'a"b\\c\x1b[2J\xff\xc3\xa9'
        subprocess.run(["strip", "-o", name, "traffic"], check=True)
        job = run("--trace", "t.json", "--profile", "-n", 2, os.fsdecode(b"./" + name))
        self.assertNotIn("\x1b", job.stderr)
        self.assertIn('/a"b\\c<U+001B>[2J<0xFF>\u00e9+0x',
                      of_phase(read("t.json"), "X")[0]["args"]["at"])

    def test_refusals(self):
        shutil.copy(SOURCE / "LICENSE", "precious")
        for path, cause in ("precious", "is no earlier trace"), ("no/t", "No such file"):
            job = subprocess.run([os.environ["MPIEXEC"], "--trace", path, "-n", "2", "./traffic"],
                                 capture_output=True, text=True)
            self.assertNotEqual(job.returncode, 0)
            self.assertRegex(job.stderr, f"cannot write the trace to /.*/{path}: .*{cause}")
        self.assertEqual(Path("precious").read_bytes(), (SOURCE / "LICENSE").read_bytes())
        self.assertIn("needs the name of a file", run("--trace", "-n", 2, "true", status=2).stderr)
        self.assertIn("No space left",
                      run("--trace", "/dev/full", "-n", 2, "./traffic", status=1).stderr)


unittest.main()
