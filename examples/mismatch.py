"""mismatch.c in Python: it runs as if it were right until `mpiexec --check` is used."""
from array import array

from mpi4py import MPI  # type: ignore

world = MPI.COMM_WORLD
if world.rank == 0:
    world.Send(array("i", [1, 2, 3, 4]), dest=1, tag=7)
if world.rank == 1:
    world.Recv(array("f", [0, 0, 0, 0]), source=0, tag=7)
