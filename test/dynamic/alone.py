"""A program that was started without mpiexec spawns, and leaves no process behind."""
# test: timeout=180
import os
import shutil
import subprocess
import time
import uuid
from pathlib import Path

MARK = f"ALONE_TEST={uuid.uuid4()}"
subprocess.run(["bash", "-c", '. "$SOURCE/test/support/check.sh"; compile dynamic/alone.c alone'],
               check=True)


def survivors():
    """How many processes descend from this test's programs."""
    count = 0
    for environment in Path("/proc").glob("[0-9]*/environ"):
        try:
            count += MARK.encode() in environment.read_bytes()
        except OSError:
            pass
    return count


def run(way, status, *words, **variables):
    Path("parent is done").unlink(missing_ok=True)
    environment = {**os.environ, **dict([MARK.split("=")]), **variables}
    with open("output", "w") as output:
        done = subprocess.run(["./alone", way], input=b"x", stdout=output, stderr=output,
                              env=environment, start_new_session=True, timeout=100, check=False)
    text = Path("output").read_text()
    assert done.returncode == status or (status is None and done.returncode > 0), (way, done, text)
    assert all(word in text for word in words), (way, words, text)
    while survivors() > (way == "parent_forks"):
        time.sleep(0.02)
    return text


# The children's last lines are there when the parent has ended.
DONE = "child 0 is done", "child 1 is done"
cpus = int(run("unnoticed", 0, *DONE).split("a universe of ")[1].split()[0])
assert 1 <= cpus <= len(os.sched_getaffinity(0)), cpus
run("second_try", 0, "false) exited with status 1", *DONE)
run("survives", 0, *DONE)
run("plain", 0, "a universe of 7", *DONE, MPIEXEC_UNIVERSE_SIZE="7", PATH="/nowhere",
    SLURM_JOB_ID="1", SLURM_JOB_NUM_NODES="2", SLURM_JOB_NODELIST="n[1-2]")

run("parent_is_killed", -9)
run("parent_exits", 0)
run("parent_aborts", 3)
run("parent_fails", 4)
run("child_aborts", None)
run("parent_forks", -9)
Path("all have ended").touch()
while survivors():
    time.sleep(0.02)

# A copy of the library has no mpiexec near it.
Path("copy/lib").mkdir(parents=True)
shutil.copy(Path(os.environ["PREFIX"], "lib/libmpi.so.12"), "copy/lib")
run("plain", None, "cannot run", "copy/lib/../bin/mpiexec",
    LD_LIBRARY_PATH=f"{Path.cwd()}/copy/lib")
