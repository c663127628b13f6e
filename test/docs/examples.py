# test: timeout=600 unsanitized
"""Runs the manual's code blocks as they are written: commands, C, and files for mpiexec.

Each runs in a pretend checkout, in which any ./program that it does not build is stand_in.c. What
follows a "$ " command must be its output. Launchers of clusters are mocks, and resource blocks get
a described machine. A block that is none of these, such as a picture, is passed over."""
import os
import re
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

sys.dont_write_bytecode = True
from manual import PAGES, SOURCE  # noqa: E402

PREFIX = Path(os.environ["PREFIX"])
HOME = Path.cwd()
COMMAND = re.compile(r"(\$ )?(\w+=('.*?'|\S+) )*(\S*/)?(mpi\w+|sluice-info|cc|export|env|srun|"
                     r"salloc|autoreconf|configure|make|demo|check|lint|run)( |$)")
# Commands that take minutes or need other software, and what runs the like of them.
ELSEWHERE = {
    r"autoreconf|\./configure|make( -j| install|$)": "test/install/tarball.sh",
    r"maint/(check|cross|lint|sanitize)|\.ci/run|test/run": ".ci/run",
    r"test/guest/": "test/guest/verbs.sh",
    r"test/gpu/": "test/gpu/mirrored.sh",
    r"make bench|bench/run": "test/bench/driver.py",
    r"bench/publish": "test/bench/publish.py",
    r"salloc": "test/cluster/slurm.sh",
    r"mpiexec .* python ": "test/dropin/python.sh",
}
MOCKS = {
    "srun": 'while [ "$1" != -n ]; do shift; done; shift 2; exec mpiexec -n 2 "$@"',
    "prterun": ': >"$NOTE_OF_RUN"',
    "mpiexec.hydra": "exit 1",
    "ssh": "exit 1",
}
C_PROGRAM = """#include <mpi.h>
#include <mpi-ext.h>
#include <mpid.h>
int main(void)
{
    MPI_Comm comm = MPI_COMM_WORLD, workers = MPI_COMM_NULL;
    MPI_Info info;
    MPI_Init(0, 0);
    MPI_Info_create(&info);
    %s
    if (workers != MPI_COMM_NULL)
        MPI_Comm_disconnect(&workers);
    return MPI_Finalize();
}
"""
FORTRAN_PROGRAM = """use mpi_f08
character(4096) :: note
call MPI_Init()
call get_environment_variable("NOTE_OF_RUN", note)
open(10, file=note)
call MPI_Finalize()
end
"""


def write_script(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)


def set_up_home():
    """Sluice is a copy, since a page installs a module in it."""
    shutil.copytree(PREFIX, HOME / "sluice", symlinks=True)
    for name, text in MOCKS.items():
        write_script(HOME / "mocks" / name, text)
    os.environ.update(
        HOME=str(HOME), PREFIX=f"{HOME}/sluice",
        PATH=f"{HOME}/mocks:{HOME}/sluice/bin:{os.environ['PATH']}")
    stand_in = SOURCE / "test/docs/stand_in.c"
    subprocess.run([PREFIX / "bin/mpicc", stand_in, "-o", "for-sluice"], check=True)
    if shutil.which("mpicc.mpich"):
        subprocess.run(["mpicc.mpich", stand_in, "-o", "for-mpich"], check=True)


def new_checkout():
    folder = HOME / "checkout"
    shutil.rmtree(folder, ignore_errors=True)
    (folder / "_build").mkdir(parents=True)
    (folder / "_build/prefix").symlink_to(PREFIX)
    for name in ("bench", "examples", "test"):
        (folder / name).symlink_to(SOURCE / name)
    write_script(folder / "maint/build", "")
    shutil.copy(SOURCE / "maint/demo", folder / "maint")
    shutil.copy(SOURCE / "test/ucx/datagram.c", folder / "mine.c")
    (folder / "solve.f90").write_text(FORTRAN_PROGRAM)
    (folder / "hosts").write_text("a\nb\n")
    return folder


def run(script, folder, example):
    """Returns the output. `example` is the manual's own text."""
    built = re.findall(r"-o (\w+)", script)
    stand_ins = set(re.findall(r"(?<![\w.])\./(\w+)", f"{script} {example}")) - set(built)
    for name in stand_ins:
        is_foreign = re.search("--drop-in|LD_PRELOAD", script)
        shutil.copy(HOME / ("for-mpich" if is_foreign else "for-sluice"), folder / name)
    settings = {"NOTE_OF_RUN": str(folder / "ran")}
    if re.search("--block|Resource_block", example):
        settings["HWLOC_XMLFILE"] = str(SOURCE / "test/mpiexec/machine.xml")
    if "$PREFIX/lib/sluice/" in script:
        settings["LD_LIBRARY_PATH"] = f"{HOME}/sluice/lib"
    job = subprocess.run(["bash", "-ec", script], cwd=folder, env=os.environ | settings, text=True,
                         stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    assert job.returncode == 0, f"ended with {job.returncode}:\n{job.stdout}"
    assert not stand_ins or "--dry-run" in script or (folder / "ran").exists(), "ran no program"
    return job.stdout


def check_commands(block, folder):
    lines = re.sub(r"\\\n", "", block).replace(" PREFIX/", " $PREFIX/").splitlines()
    if lines[0].startswith("$ "):
        output = run(lines[0][2:], folder, block)
        assert output.splitlines() == lines[1:], f"printed instead:\n{output}"
        return True
    lines = [line for line in lines if not any(re.match(start, line) for start in ELSEWHERE)]
    run("\n".join(lines), folder, "\n".join(lines))
    return bool(lines)


def check_c(block, folder):
    (folder / "example.c").write_text(C_PROGRAM % block)
    run('mpicc -Werror -I"$PREFIX/include/sluice" example.c -o example; mpiexec ./example',
        folder, block)


def check(language, block):
    """Returns whether there was anything to run."""
    folder = new_checkout()
    (folder / "file").write_text(block)
    if language == "c":
        check_c(block, folder)
    elif COMMAND.match(block):
        return check_commands(block, folder)
    elif re.search(r"^-n \d", block, re.M):
        run("mpiexec -configfile file", folder, block)
    elif re.search(r"^\w+ slots=", block, re.M):
        run("mpiexec -f file ./solve", folder, block)
    else:
        return False
    return True


def blocks_of(page):
    pattern = r"^```(\w*)\n((?s:.*?))^```|(?<=\n\n)((?: {4}.*\n)+)"
    for language, fenced, indented in re.findall(pattern, page.read_text(), re.M):
        yield language, fenced or textwrap.dedent(indented)


def missing_for(block):
    if "mpifort" in block and not (PREFIX / "bin/mpifort").exists():
        return "mpifort"
    if re.search("--drop-in|LD_PRELOAD", block) and not (HOME / "for-mpich").exists():
        return "mpicc.mpich"
    if re.search("Comm_spawn", block) and not (PREFIX / "lib/sluice/ucx.so").exists():
        return "the ucx channel"
    return None


def main():
    assert all((SOURCE / path).exists() for path in ELSEWHERE.values())
    set_up_home()
    ran, failed, missing = 0, 0, set()
    for page in PAGES:
        for language, block in blocks_of(page):
            if missing_for(block):
                missing.add(missing_for(block))
                continue
            try:
                ran += check(language, block)
            except AssertionError as error:
                failed += 1
                print(f"{page.relative_to(SOURCE)}:\n{block}{error}\n")
    print(f"{ran} examples ran" + "".join(f"; others need {what}" for what in missing))
    return 1 if failed or not ran else 77 if missing else 0


sys.exit(main())
