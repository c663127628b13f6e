# test:
"""Where spawned ranks are bound, and how many CPUs each job is told that it has, by which the
library knows that it is crowded. The ranks are this file, and speak PMI-1."""
import os
import socket
import subprocess
import sys
import time
from pathlib import Path


def be_rank(children):
    wire = socket.socket(fileno=int(os.environ["PMI_FD"])).makefile("rw")

    def ask(text):
        print(text, file=wire, flush=True)
        return dict(field.split("=", 1) for field in wire.readline().split())

    told = ask("cmd=init pmi_version=1 pmi_subversion=1 sluice=1")["cpus"]
    kind = "child" if "PMI_SPAWNED" in os.environ else "parent"
    print(kind, told, len(os.sched_getaffinity(0)), flush=True)
    if children and os.environ["PMI_RANK"] == "0":
        answer = ask(f"mcmd=spawn\nnprocs={children}\nexecname={sys.executable}\ntotspawns=1\n"
                     f"spawnssofar=1\narg1={__file__}\narg2=0\nargcnt=2\nendcmd")
        assert answer["rc"] == "0", answer
        Path("spawned").touch()
    while children and not Path("spawned").exists():
        time.sleep(0.01)
    ask("cmd=finalize")


def check(machine, options, children, wanted, columns=2):
    Path("spawned").unlink(missing_ok=True)
    described = {"HWLOC_SYNTHETIC": machine} if machine else {}
    job = subprocess.run([os.environ["MPIEXEC"], *options.split(), sys.executable, __file__,
                          str(children)], env=os.environ | described, check=True, text=True,
                         stdout=subprocess.PIPE)
    got = {" ".join(line.split()[:columns]) for line in job.stdout.splitlines()}
    assert got == wanted, f"{options}, spawning {children}: {got}, not {wanted}"


if len(sys.argv) > 1:
    sys.exit(be_rank(int(sys.argv[1])))
os.environ.pop("OMP_NUM_THREADS", None)
check("core:6 pu:1", "-n 2", 3, {"parent 6", "child 4"})  # though the parents' shares cover all
check("core:6 pu:1", "-n 1", 2, {"parent 6", "child 5"})
check("core:3 pu:1", "-n 2", 2, {"parent 3", "child 1"})
check("core:6 pu:1", "-n 3 -bind-to user:0,0,1+2", 0, {"parent 2"})
check("core:6 pu:1", "-n 2 -bind-to user:0+1,0", 0, {"parent 6"})
check("core:6 pu:1", "-n 3 --cpu-set 0-1", 0, {"parent 2"})
check("core:2 pu:1", "-n 3 -bind-to core", 0, {"parent 2"})

os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
if len(os.sched_getaffinity(0)) < 2:
    print("binding needs two CPUs")
    sys.exit(77)
check(None, "-n 1", 1, {"parent 2 2", "child 1 2"}, columns=3)
check(None, "-n 2", 1, {"parent 2 1", "child 1 2"}, columns=3)
check(None, "-n 1 -bind-to hwthread", 1, {"parent 2 1", "child 1 1"}, columns=3)
