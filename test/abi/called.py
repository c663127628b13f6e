"""The other tests have called every MPI_ function of each library, by support/calls.c's notes."""
# test: abis=mpich args=libmpi.so.12 last recorded
# test: abis=standard args=libmpi_abi.so.1 last recorded
import os
import sys
from pathlib import Path

from libraries import functions_of, output_of

library = Path(os.environ["PREFIX"]) / "lib" / sys.argv[1]
notes = Path(os.environ["CALLS"]) / f"{library.stat().st_dev}-{library.stat().st_ino}.calls"


def called():
    return set(notes.read_text().split("\0")) - {""}


uncalled = functions_of(library) - called()
assert not uncalled, f"no test called {' '.join(sorted(uncalled))}"

# That proves nothing if the notes also have what a program only could have called.
notes.write_bytes(bytes(notes.stat().st_size))
program = """#include <mpi.h>
int main(int argc, char **argv) { return argc > 1 ? MPI_Finalize() : MPI_Initialized(&argc); }"""
output_of(os.environ["MPICC"], "-xc", "-", *os.environ["TEST_LDFLAGS"].split(), text=program)
output_of("./a.out")
assert called() == {"MPI_Initialized"}, called()
