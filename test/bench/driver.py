# test: timeout=900 slow
"""bench/run: real jobs with Sluice standing in for the peers, and reports on made-up samples."""
import json
import os
import re
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

PREFIX = os.environ["PREFIX"]
SVG = "{http://www.w3.org/2000/svg}"


def bench(*arguments, status=0):
    command = [sys.executable, "-B", f"{os.environ['SOURCE']}/bench/run", *arguments]
    job = subprocess.run(command, capture_output=True, text=True)
    assert job.returncode == status and "Traceback" not in job.stderr, job
    return job.stderr if status else job.stdout


def says(output, *patterns):
    for pattern in patterns:
        assert re.search(pattern, output, re.M), f"no '{pattern}' in:\n{output}"


def curves(path):
    """The number of corners in each line of a chart that is neither grid nor legend."""
    lines = ElementTree.parse(path).iter(SVG + "polyline")
    return [count for line in lines if (count := len(line.get("points").split())) > 2]


def every_pattern_runs():
    Path("peers").mkdir()
    Path("peers/mpich").symlink_to(PREFIX)
    output = bench("--prefix", PREFIX, "--peers", "peers", "--against", "mpich", "--rounds", "1",
                   "--warm-up", "2", "--sizes", "3,8,100001",
                   "--save", "taken", "--svg", "taken.svg")
    rows = [json.loads(line) for line in Path("taken").read_text().splitlines()]
    plain = ("pingpong", "used", "stream", "bcast", "alltoall", "alltoall-used")
    wanted = [[name, size] for name in plain for size in (3, 8, 100001)]
    wanted += [["allreduce", size] for size in (3, 8, 100008)]
    wanted += [[name, size] for name in ("pingpong-mt", "stream-mt") for size in (3, 8)]
    assert sorted(row[:2] for row in rows) == sorted(wanted), rows
    for *_, row in rows:
        assert {name: len(some) for name, some in row.items()} == {"sluice": 1, "mpich": 1}, row
    says(output, r"^ +100001 +[\d,]+ +[\d,]+ +\d+\.\d\d")
    assert ElementTree.parse("taken.svg").getroot().tag == SVG + "svg"


def report_on(rows, *arguments):
    """Rows give, by size and library, each sample's time and distance."""
    lines = [["pingpong", size, {name: [[time, apart, apart] for time, apart in some]
                                 for name, some in row.items()}] for size, row in rows.items()]
    Path("made").write_text("".join(json.dumps(line) + "\n" for line in lines))
    return bench("--load", "made", *arguments)


def points_behind_and_cliffs_are_listed():
    def row(ours, stock):
        return {"sluice": [(ours, 50)], "mpich": [(stock, 50)], "openmpi": [(2 * stock, 50)],
                "mpich-tuned": [(50, 50)]}

    rows = {8: row(100, 200), 16: row(104, 100), 32: row(400, 200), 64: row(200, 200)}
    output = report_on(rows, "--svg", "made.svg")
    assert curves("made.svg") == [4] * 4
    says(output, r"^ +8 +100 +200 +400 +50 +2\.00 +0\.50$",
         r"behind a stock peer: 1\n  pingpong 32: lead 0\.50$",
         r"^cliffs: 2\n  pingpong 16 to 32: .* 3\.85 times the time, mpich 2\.00.*\n.* 32 to 64: ")


def only_like_distances_are_compared():
    rows = {8: {"sluice": [(100, 50), (300, 200), (300, 200)],
                "mpich": [(200, 50), (200, 50), (600, 200)]}}
    says(report_on(rows, "--svg", "moved.svg"), r"near +far$", r"^ +8 +300 +200( +2\.00){4}$",
         "stock peer: 0")
    says(Path("moved.svg").read_text(), "in 50 ns", "in 200 ns")
    says(report_on(rows, "--distance", "100-300"), r"^ +8 +300 +600( +2\.00){2}$")


def bad_input_is_named():
    for arguments, cause in [
            (["gather"], "'gather' is not one of pingpong"), (["--sizes", "65m"], "'65m' is not"),
            (["--against", "lam"], "'lam' is not one of"), (["--distance", "far"], "'far' is not"),
            (["--rounds", "0"], "no sample"), (["--prefix", "."], "no MPI is installed"),
            (["--also", ",SLUICE_CHANNELS=pigeon", "--sizes", "8"], "also1 gave no answer")]:
        says(bench("--prefix", PREFIX, "--against", "", *arguments, status=1), cause)
    says(bench("--load", "absent", status=1), "No such file")


every_pattern_runs()
points_behind_and_cliffs_are_listed()
only_like_distances_are_compared()
bad_input_is_named()
