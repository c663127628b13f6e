# test: abis=mpich,openmpi layouts=shm,ucx timeout=300
# test: abis=standard layouts=mixed timeout=300
"""Each program of wrong.c is stopped by --check, with its cause and its source lines."""
import os
import re
import shlex
import subprocess
import sys
import textwrap
from pathlib import Path

TESTS = Path(os.environ["SOURCE"]) / "test"
TEXT = (TESTS / "check/wrong.c").read_text()
CASE = re.compile(r'^WRONG\((\w+),((?:\s*"[^"]*")+)\)$(.*?)^}', re.M | re.S)
IS_PLAIN = (not {"SLUICE_CHANNELS", "SLUICE_PRETEND_NODES"} & os.environ.keys()
            and os.environ["MPICC"].startswith(os.environ["PREFIX"]))


def run(name, *options, **settings):
    job = subprocess.run([os.environ["MPIEXEC"], *options, "-n", "3", "./wrong", name], text=True,
                         env=os.environ | settings, capture_output=True)
    return job.returncode, job.stderr


def faults_of(case):
    name, words = case[1], "".join(re.findall(r'"([^"]*)"', case[2]))
    status, report = run(name, "--check")
    wanted = 0 if name == "leaks" else 125 if name.startswith("deadlock") else 123
    faults = [f"status {status}"] * (status != wanted)
    faults += [f"no '{part}'" for part in words.split("&")
               if not re.search(".*".join(map(re.escape, part.split("..."))), report, re.S)]
    for mark in re.finditer(r"/\* blamed \*/", case[3]):
        line = TEXT.count("\n", 0, case.start(3) + mark.start()) + 1
        faults += [f"no line {line}"] * (not re.search(rf"wrong\.c:{line}\b", report))
    return f"{name}: {', '.join(faults)}\n{report}\n" if faults else ""


def check_skipping():
    assert run("types") == (0, "")
    assert "f90" not in run("leaks", "--check")[1]
    assert run("types", SLUICE_CHECK="1")[0] == 123
    assert run("types", "--check", SLUICE_CHECK_SKIP="leaks, signatures") == (0, "")
    assert run("deadlock_sends", "--check", SLUICE_CHECK_SKIP="buffering") == (0, "")
    assert run("leaks", "--check", SLUICE_CHECK_SKIP="leaks") == (0, "")
    status, report = run("leaks", "--check", SLUICE_CHECK_SKIP="leak")
    assert status != 0 and 'has "leak", which is none of signatures' in report, report


def check_manual():
    subprocess.run([os.environ["MPICC"], "-g", TESTS.parent / "examples/mismatch.c", "-o",
                    "mismatch", *shlex.split(os.environ["TEST_LDFLAGS"])], check=True)
    job = subprocess.run([os.environ["MPIEXEC"], "--check", "-n", "2", "./mismatch"], text=True,
                         capture_output=True)
    shown = textwrap.indent(re.sub(r"at .*/examples/", "at examples/", job.stderr), "    ")
    assert f"gives:\n\n{shown}\n" in (TESTS.parent / "docs/checking.md").read_text(), job.stderr


subprocess.run([os.environ["MPICC"], "-std=c11", "-D_GNU_SOURCE", "-g", "-pthread", f"-I{TESTS}",
                TESTS / "check/wrong.c", "-o", "wrong", *shlex.split(os.environ["TEST_LDFLAGS"])],
               check=True)
# A deadlock takes a second or two to prove, and test/hangs does that in the other ways.
cases = [case for case in CASE.finditer(TEXT)
         if IS_PLAIN or not case[1].startswith(("deadlock", "shm"))]
assert len(CASE.findall(TEXT)) == TEXT.count("\nWRONG(")
if failures := "".join(map(faults_of, cases)):
    sys.exit(failures)
if IS_PLAIN:
    check_skipping()
    check_manual()
