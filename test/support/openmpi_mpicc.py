"""openmpi_mpicc.py PREFIX FOLDER: writes FOLDER/mpicc, which builds a program with Open MPI's own
mpi.h and links it to Sluice. Our tests also use what MPI has gained since Open MPI 5.0, so a second
header adds just that from ours."""
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
# With the functions that MPI has removed or deprecated, and no warning of them.
OLD_FUNCTIONS = ["-DOMPI_OMIT_MPI1_COMPAT_DECLS=0", "-DOMPI_WANT_MPI_INTERFACE_WARNING=0"]
# gcc takes Open MPI's MPI_UNWEIGHTED, which is the address 2, for an empty array.
SMALL_ADDRESSES = ["-Wno-stringop-overflow", "-Wno-stringop-overread"]


def their_headers():
    script = '. "$SOURCE/test/support/openmpi.sh"; need_program micromamba; conda_open_mpi'
    result = subprocess.run(["bash", "-c", script], stdout=subprocess.PIPE, text=True,
                            env={**os.environ, "SOURCE": str(SOURCE)})
    if result.returncode != 0:
        print(result.stdout)
        sys.exit(result.returncode)
    return f"{result.stdout.strip()}/include"


def newer_declarations(headers):
    command = ["cc", f"-I{headers}", *OLD_FUNCTIONS, "-E", "-dD", "-xc", "-"]
    theirs = subprocess.check_output(command, input="#include <mpi.h>", text=True)
    known = set(re.findall(r"\w+", theirs))
    ours = (SOURCE / "src/generated/openmpi/mpi.h").read_text()
    declaration = r"^#define MPI.*|^typedef enum[^;]*;|^(?:typedef|extern|int|MPI_\w+) [^;{]*;"
    for text in re.findall(declaration, ours, re.M):
        if not known.issuperset(re.findall(r"\b(?:P?MPIX?|ompi_mpi)_\w+", text)):
            yield text


def main(prefix, folder):
    headers, libraries = their_headers(), f"{prefix}/lib/sluice/openmpi"
    lines = ["#pragma once", "#include_next <mpi.h>", "#include <stdint.h>"]
    (folder / "mpi.h").write_text("\n".join([*lines, *newer_declarations(headers), ""]))
    (folder / "mpi-ext.h").write_text(f'#include "{prefix}/include/mpi-ext.h"\n')
    before = shlex.join(["cc", "-isystem", str(folder), "-isystem", headers, *OLD_FUNCTIONS,
                         *SMALL_ADDRESSES])
    after = shlex.join([f"-L{libraries}", f"-Wl,-rpath,{libraries}", "-lmpi"])
    (folder / "mpicc").write_text(f'#!/bin/sh\nexec {before} "$@" {after}\n')
    (folder / "mpicc").chmod(0o755)


main(Path(sys.argv[1]), Path(sys.argv[2]))
