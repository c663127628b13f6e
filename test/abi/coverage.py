"""Each library exports every MPI_ function of MPICH's, and some test has a call of each.

The calls are found in the preprocessed tests, so those that macros put together count too."""
# test: abis=mpich args=libmpi.so.12,700 timeout=600
# test: abis=standard args=libmpi_abi.so.1,664 timeout=600
import os
import re
import subprocess
import sys
from pathlib import Path

SOURCE = Path(os.environ["SOURCE"])


def output_of(*command):
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


def mpich_folder():
    script = '. "$SOURCE/test/support/check.sh"; need_program micromamba; ' \
             "conda_environment mpich mpich=5.0.2"
    result = subprocess.run(["bash", "-c", script], stdout=subprocess.PIPE, text=True)
    if result.returncode != 0:
        print(result.stdout)
        sys.exit(result.returncode)
    return Path(result.stdout.strip())


def functions_of(library):
    symbols = output_of("nm", "-D", "--defined-only", library)
    return set(re.findall(r" [TW] (MPI_[A-Z][a-z_]\w*)$", symbols, re.M))


def calls_in_tests():
    """Of the C programs that use mpi.h, leaving out what mpi.h itself declares."""
    users = [path for path in (SOURCE / "test").glob("*/*.c")
             if re.search(r"\bMPI_(Init|Session_init|T_init)", path.read_text())]
    folders = [f"-I{SOURCE / name}" for name in ("test", "src", "src/include")]
    text = output_of(os.environ["MPICC"], "-E", "-D_GNU_SOURCE", *folders, *users)
    pieces = re.split(r'^# \d+ "(.*)".*$', text, flags=re.M)
    code = [lines for path, lines in zip(pieces[1::2], pieces[2::2]) if Path(path).name != "mpi.h"]
    without_strings = re.sub(r'"(\\.|[^"\\\n])*"', "", "".join(code))
    return set(re.findall(r"\bMPI_\w+", without_strings))


def main(library, count):
    ours = functions_of(Path(os.environ["PREFIX"]) / "lib" / library)
    uncalled = ours - calls_in_tests()
    assert not uncalled, f"no test calls {' '.join(sorted(uncalled))}"
    theirs = functions_of(mpich_folder() / "lib" / library)
    if library.startswith("libmpi_abi"):  # MPICH's has some more than the standard does
        theirs &= set(re.findall(r"\w+", (mpich_folder() / "include/mpi_abi.h").read_text()))
    assert theirs <= ours, f"{library} lacks {' '.join(sorted(theirs - ours))}"
    # The standard ABI's header lacks two: MPI_Psend_init_c and MPI_Precv_init_c.
    assert len(theirs) >= count - 2 and len(ours) >= count, (len(theirs), len(ours))


main(sys.argv[1], int(sys.argv[2]))
