"""Each library exports every MPI_ function of MPICH's."""
# test: abis=mpich args=libmpi.so.12,700 timeout=600
# test: abis=standard args=libmpi_abi.so.1,664 timeout=600
import os
import re
import sys
from pathlib import Path

from libraries import functions_of, mpich_folder


def main(library, count):
    ours = functions_of(Path(os.environ["PREFIX"]) / "lib" / library)
    theirs = functions_of(mpich_folder() / "lib" / library)
    if library.startswith("libmpi_abi"):  # MPICH's has some more than the standard does
        theirs &= set(re.findall(r"\w+", (mpich_folder() / "include/mpi_abi.h").read_text()))
    assert theirs <= ours, f"{library} lacks {' '.join(sorted(theirs - ours))}"
    # The standard ABI's header lacks two: MPI_Psend_init_c and MPI_Precv_init_c.
    assert len(theirs) >= count - 2 and len(ours) >= count, (len(theirs), len(ours))


main(sys.argv[1], int(sys.argv[2]))
