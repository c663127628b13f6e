"""What the tests of the ABIs share."""
import re
import subprocess
import sys
from pathlib import Path


def output_of(*command, text=None):
    return subprocess.run(command, input=text, stdout=subprocess.PIPE, text=True, check=True).stdout


def folder_from(commands):
    """What these commands of test/support print. They may skip the test."""
    script = f'. "$SOURCE/test/support/openmpi.sh"; {commands}'
    result = subprocess.run(["bash", "-c", script], stdout=subprocess.PIPE, text=True)
    if result.returncode != 0:
        print(result.stdout)
        sys.exit(result.returncode)
    return Path(result.stdout.strip())


def mpich_folder():
    return folder_from("need_program micromamba; conda_environment mpich mpich=5.0.2")


def functions_of(library):
    symbols = output_of("nm", "-D", "--defined-only", library)
    return set(re.findall(r" [TW] (MPI_[A-Z][a-z_]\w*)$", symbols, re.M))
