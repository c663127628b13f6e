# test:
"""Runs the tables of docs/porting.md, and checks that they leave out no option of Hydra's."""
import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

SOURCE = Path(os.environ["SOURCE"])
PAGE = (SOURCE / "docs/porting.md").read_text()
ENVIRONMENT = os.environ | {"HWLOC_SYNTHETIC": "package:2 core:2 pu:2", "B": "outer"}
ENVIRONMENT.pop("OMP_NUM_THREADS", None)
SHOW = ["sh", "-c", "echo $PMI_RANK/$PMI_SIZE $PWD $A $B ${CUDA_VISIBLE_DEVICES-all}"]


def rows(heading):
    """The others' options in each row, and the code in its last column."""
    section = PAGE.split(f"## {heading}\n")[1].split("\n## ")[0]
    lines = [line.split("|")[1:-1] for line in section.splitlines() if line.startswith("|")][2:]
    assert lines, heading
    for hydra, open_mpi, ours in lines:
        yield re.findall("`(.*?)`", hydra + open_mpi), re.findall("`(.*?)`", ours)


def run(options):
    job = subprocess.run([os.environ["MPIEXEC"], *shlex.split(options), *SHOW], env=ENVIRONMENT,
                         stdin=subprocess.DEVNULL, capture_output=True, text=True)
    return job.returncode, job.stdout, job.stderr


def outcome(options):
    """What the job prints, without the digits of times, and where its ranks are."""
    status, out, err = run(options)
    assert status == 0, f"{options} ended with {status}: {err}"
    if "timestamp" in options:
        out = re.sub(r"\d", "", out)
    errors = [line for line in err.splitlines() if "is Open MPI's, and is ignored" not in line]
    return sorted(out.splitlines()), errors, run(f"--dry-run {options}")[1]


def names_in(text):
    return set(re.findall(r"(?<![\w-])--?([a-zA-Z][\w-]*)", text))


Path("hosts").write_text("localhost:3\n")
Path("programs").write_text("-n 2 echo first\n")
Path("ranks").write_text("rank 0=localhost slot=3\nrank 1=localhost slot=1\n")

for theirs, (ours,) in rows("Taken"):
    wanted = outcome(ours)
    for options in theirs:
        assert outcome(options) == wanted, f"{options} gave {outcome(options)}, not {wanted}"

plain = outcome("-n 2")
for theirs, _ in rows("Accepted"):
    for options in theirs:
        assert outcome(f"{options} -n 2") == plain, f"{options} changes the job"

for theirs, advice in rows("Refused"):
    for options in theirs:
        status, out, err = run(options)
        assert status == 2 and not out and "; " in err and "unknown" not in err, (options, err)
        assert all(words in err for words in advice), f"{options} does not advise {advice}: {err}"

table = re.findall(r'^ {4,5}\{?"([\w -]+)"', (SOURCE / "src/mpiexec/options/foreign.c").read_text(),
                   re.M)
known = set(" ".join(table).split())
assert len(known) > 100
if shutil.which("mpiexec.hydra"):
    usage = subprocess.run(["mpiexec.hydra", "--help"], capture_output=True, text=True).stdout
    known |= names_in(" ".join(re.findall(r"^ +(-\S+)", usage, re.M)))
assert not known - names_in(PAGE), f"the page lacks {known - names_in(PAGE)}"
