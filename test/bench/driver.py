# test: timeout=600 slow
"""bench/run: real jobs with Sluice standing in for the peers, and reports on made-up samples."""
import json
import os
import re
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

PREFIX, SOURCE = os.environ["PREFIX"], os.environ["SOURCE"]
SVG = "{http://www.w3.org/2000/svg}"
BRIEF = ["--prefix", PREFIX, "--peers", "peers", "--rounds", "1", "--budget", "0.001"]


def bench(*arguments, status=0):
    job = subprocess.run([sys.executable, "-B", f"{SOURCE}/bench/run", *arguments],
                         capture_output=True, text=True)
    assert job.returncode == status and "Traceback" not in job.stderr, job
    return job.stdout + job.stderr


def says(output, *patterns):
    for pattern in patterns:
        assert re.search(pattern, output, re.M), f"no '{pattern}' in:\n{output}"


def saved(path):
    return {(name, ranks, size): (times, failures)
            for name, ranks, size, times, failures in map(json.loads, open(path))}


def make_peer(name, launcher):
    Path("peers", name, "bin").mkdir(parents=True)
    for command, text in ("mpicc", "true"), ("mpiexec", launcher):
        Path("peers", name, "bin", command).write_text(f"#!/bin/sh\n{text}\n")
        Path("peers", name, "bin", command).chmod(0o755)


def every_operation_runs():
    names = {line.split()[1] for line in bench("--list").splitlines()}
    assert {"ineighbor_alltoallw", "put-dynamic-pscw", "two-threads-own", "cg"} < names
    if not Path(PREFIX, "lib/sluice/ucx.so").exists():
        names = {name for name in names if not name.startswith("tcp")}
    names = {name for name in names if not name.startswith("gpu")}  # gpu/promises.sh runs them.
    names -= {"write-flushed-8", "write-flushed-64"}  # They wait for the disk.
    bench(*BRIEF, "--against", "", "--ranks", "2,5", "--sizes", "8,2304", "--patience", "60",
          "--save", "all", *names)
    rows = saved("all")
    assert {name for name, *_ in rows} == names
    assert all(times["sluice"]["0"] > 0 and not failures for times, failures in rows.values())


def faults_are_survived_and_named():
    make_peer("openmpi", "echo no luck; exit 3")
    Path("peers/mpich").symlink_to(PREFIX)
    subprocess.run([os.environ["MPICC"], "-shared", "-fPIC", f"{SOURCE}/test/bench/faults.c",
                    "-o", "faults.so"], check=True)
    output = bench(*BRIEF, "--against", "mpich,openmpi", "--ranks", "2", "--sizes", "8,1k,2k",
                   "--patience", "3", "--also", f",LD_PRELOAD={Path.cwd()}/faults.so",
                   "--save", "faulty", "bcast", "exscan", "scatter", status=1)
    says(output, r"also1, bcast of 1k at 2 ranks: ended with 1: wrong data",
         r"also1, exscan of 8 at 2 ranks: no answer in time",
         r"openmpi, scatter of 8 at 2 ranks: ended with 3: no luck",
         r"^at 9 points a peer failed", r"^geometric mean lead [\d.]+ over 9 of 9 points")
    assert {point for point, (times, _) in saved("faulty").items() if "also1" in times} == {
        ("bcast", 2, 8), ("scatter", 2, 8), ("scatter", 2, 1024), ("scatter", 2, 2048)}


def the_deadline_ends_a_run():
    make_peer("silent", "exec sleep 1000")
    says(bench(*BRIEF, "--prefix", "peers/silent", "--against", "", "--minutes", "0.01",
               "--patience", "1000", "barrier", status=1), "no time for 5 of 5 points")


def only_hopeless_peers_sit_out():
    sys.path.insert(0, f"{SOURCE}/bench")
    from driver.schedule import Library, Point, Row, Schedule
    few = len(os.sched_getaffinity(0))

    def sits_out(*times):
        """MPICH's times at ever more ranks, where Open MPI's are 1. It is asked about the next."""
        rows = [Row({"mpich": {0: time}, "openmpi": {0: 1}}) for time in times] + [Row()]
        samples = {Point("scan", few + more, 8): row for more, row in enumerate(rows)}
        return Schedule([], samples, Path(), 0, 0, 0).sits_out(Library("mpich", Path()),
                                                               max(samples))

    assert sits_out(1, 4, 4) and sits_out(1, 1, 4, 4)
    assert not (sits_out(4, 4) or sits_out(1, 4, 2) or sits_out(4, 4, 2, 4))


def the_worst_come_first():
    rows = [["scan", 2, 8, {"sluice": {0: 100}, "mpich": {0: 900}, "openmpi": {0: 800}}, {}],
            ["scan", 2, 16, {"sluice": {0: 400}, "mpich": {0: 200}}, {"openmpi": "it hung"}],
            # The machine was slow in a round that the peer sat out.
            ["cg", 8, 0, {"sluice": {0: 100, 1: 500, 2: 500}, "mpich": {0: 200}}, {}],
            ["cg", 2, 0, {"sluice": {0: 1}}, {"mpich": "it crashed"}]]
    Path("made").write_text("".join(json.dumps(row) + "\n" for row in rows))
    says(bench("--load", "made", "--svg", "made.svg", "--table", "table", "--worst", "3"),
         r"\A.*\nscan +2 +16 +400 +200 +failed +0\.50\ncg +8 .* 2\.00\nscan +2 +8 .* 8\.00\n\n",
         r"^collective +2\.00 +- +2\.00$", r"scan of 8 at 2 ranks: 16 takes 4\.00 times",
         r"^geometric mean lead 2\.00 over 3 of 4 points; least 0\.50 \(scan of 16 at 2 ranks\)")
    assert len(Path("table").read_text().splitlines()) == 5
    words = {text.text for text in ElementTree.parse("made.svg").iter(SVG + "text")}
    assert {"scan", "cg", "8 ranks", "0.50", "2.0", "8.0"} < words, words


def bad_input_is_named():
    for arguments, cause in [
            (["gossip"], "'gossip' is no operation"), (["--sizes", "7"], "'7' is not a size"),
            (["--against", "lam"], "'lam' is not one of"), (["--ranks", "0"], "no point"),
            (["--prefix", "."], "no MPI is installed"), (["--svg", "no/a.svg"], "cannot write")]:
        says(bench("--prefix", PREFIX, "--against", "", *arguments, status=1), cause)
    says(bench("--load", "absent", status=1), "No such file")
    says(bench("--load", "table", status=1), "table is not from --save")


every_operation_runs()
faults_are_survived_and_named()
the_deadline_ends_a_run()
only_hopeless_peers_sit_out()
the_worst_come_first()
bad_input_is_named()
