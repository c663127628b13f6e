# test: timeout=300 unsanitized
"""Has spin search every run of each model here, on memory that reorders (memory.inc).

A model must hold as it is, and fail without any one of the orders and calls that it marks as NEEDED
or HAS. The function that a mark names must still have that order or call in the files that the
model mirrors, so that a change to the code does not leave its model behind unnoticed."""
import os
import re
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

HERE = Path(__file__).resolve().parent
# An atomic call that names no order is sequentially consistent.
IN_CODE = {"seq_cst": r"atomic_\w+(?<!_explicit)\(|memory_order_seq_cst"}


def marks_of(text):
    for number, line in enumerate(text.splitlines(), 1):
        for function, what in re.findall(r"\b(?:NEEDED|HAS)\((\w+), (\w+)\)", line):
            yield number, function, what


def search(folder, without):
    """Returns spin's count of errors, and its report."""
    report = subprocess.run(["./pan", "-m100000", "-w22"], cwd=folder, text=True, check=True,
                            capture_output=True, env={"WITHOUT": str(without)}).stdout
    return int(re.search(r"errors: (\d+)", report)[1]), report


def check(model):
    text = model.read_text()
    code = "".join((HERE.parents[1] / path).read_text()
                   for path in re.findall(r"src/[\w/]+\.[ch]", text))
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["spin", "-a", model], cwd=folder, check=True)
        subprocess.run(["gcc", "-O1", "-w", "-DSAFETY", "-DCOLLAPSE", "-DVECTORSZ=4096", "pan.c",
                        "-o", "pan"], cwd=folder, check=True)
        errors, report = search(folder, 0)
        assert errors == 0 and not re.search("too small|not completed", report), (model, report)
        assert '"-end-"' not in report, f"a thread of {model.name} never ends:\n{report}"
        marks = list(marks_of(text))
        assert marks, f"{model.name} marks nothing as needed"
        for number, function, what in marks:
            where = f"{model.name}:{number}"
            errors, failure = search(folder, number)
            assert errors and not re.search(r"violated \(stores\[", failure), (
                f"{where}: it holds without the {what} of {function}, or DEPTH is too small")
            body = re.search(rf"^\w[^\n;]*\b{function}\([^;{{]*\n{{\n.*?^}}", code, re.M | re.S)
            assert body, f"{where}: the code has no function {function}"
            assert re.search(IN_CODE.get(what, rf"{what}\b"), re.sub(r"/\*.*?\*/", "", body[0])), (
                f"{where}: {function} has no {what}")
    states = re.search(r"(\S+) states, stored", report)[1]
    print(f"{model.name} holds in {states} states, and fails without each of {len(marks)}")


if not shutil.which("spin"):
    print("spin is not installed")
    sys.exit(77)
with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
    assert list(pool.map(check, sorted(HERE.glob("*.pml"))))
