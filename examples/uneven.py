"""Rank 2 has three times the work of the others, which `mpiexec --profile` finds."""
import time

from mpi4py import MPI  # type: ignore

world = MPI.COMM_WORLD
for step in range(50):
    time.sleep(0.015 if world.rank == 2 else 0.005)
    world.allreduce(step)
