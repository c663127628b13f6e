"""What the tests of profiles share."""
import os
import re
import subprocess
from pathlib import Path

MPIEXEC = os.environ["MPIEXEC"]
SOURCE = Path(os.environ["SOURCE"])
SECONDS = {"ns": 1e-9, "us": 1e-6, "ms": 1e-3, "s": 1}
TIME = r"0|[\d.]+ [num]?s"
ROW = re.compile(rf"  (?P<call>MPI_\w+) +(?P<at>\S+) +(?P<ranks>\d+) +(?P<calls>[\d.]+(?: \w)?) +"
                 rf"(?P<bytes>-|[\d.]+ \w*B) +(?P<time>{TIME}) +(?P<waiting>{TIME})  (?P<whom>.*)")


def compile_program(name, *flags):
    script = f'. "$SOURCE/test/support/check.sh"; compile profile/{name}.c {name} "$@"'
    subprocess.run(["bash", "-c", script, "-", *flags], check=True)


def line_with(file, mark):
    lines = (SOURCE / "test/profile" / file).read_text().splitlines()
    return f"{file}:{next(n for n, line in enumerate(lines, 1) if f'at: {mark}' in line)}"


def run(*arguments, status=0, **variables):
    job = subprocess.run([MPIEXEC, *map(str, arguments)], env=os.environ | variables,
                         capture_output=True, text=True)
    assert job.returncode == status, f"{arguments} ended with {job.returncode}:\n{job.stderr}"
    return job


def seconds(text):
    number, _, unit = text.partition(" ")
    return float(number) * SECONDS[unit or "s"]


def rows(report):
    return {(row["call"], row["at"]): row for row in ROW.finditer(report)}
