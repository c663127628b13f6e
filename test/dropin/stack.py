"""Uses mpi4py, h5py and PETSc together, in the environment that python.sh makes."""

import h5py
import numpy as np
from mpi4py import MPI
from petsc4py import PETSc

world = MPI.COMM_WORLD
rank, size = world.rank, world.size
neighbour = (rank + 1) % size


def messages():
    assert "Sluice" in MPI.Get_library_version()
    assert world.allgather({"rank": rank}) == [{"rank": each} for each in range(size)]
    numbers = np.arange(300_000.0)
    world.Allreduce(MPI.IN_PLACE, numbers)
    assert (numbers == size * np.arange(300_000.0)).all()


def parallel_file():
    with h5py.File("columns.h5", "w", driver="mpio", comm=world) as file:
        matrix = file.create_dataset("matrix", (1000, size), "i8")
        with matrix.collective:
            matrix[:, rank] = np.arange(1000) * size + rank
    with h5py.File("columns.h5", "r", driver="mpio", comm=world) as file:
        assert (file["matrix"][:, neighbour] == np.arange(1000) * size + neighbour).all()


def laplacian(side):
    matrix = PETSc.Mat().createAIJ(side * side, nnz=(5, 4))
    for row in range(*matrix.getOwnershipRange()):
        matrix[row, row] = 4
        y, x = divmod(row, side)
        for other_y, other_x in (y - 1, x), (y + 1, x), (y, x - 1), (y, x + 1):
            if 0 <= other_y < side and 0 <= other_x < side:
                matrix[row, other_y * side + other_x] = -1
    matrix.assemble()
    return matrix


def solve(matrix, preconditioner, package=None):
    answer, load = matrix.createVecs()
    answer.setRandom()
    matrix.mult(answer, load)
    solver = PETSc.KSP().create()
    solver.setOperators(matrix)
    solver.setTolerances(rtol=1e-10, max_it=50)
    solver.getPC().setType(preconditioner)
    if package:
        solver.getPC().setFactorSolverType(package)
    found = answer.duplicate()
    solver.solve(load, found)
    assert solver.getConvergedReason() > 0, preconditioner
    assert (found - answer).norm() < 1e-6 * answer.norm(), preconditioner


messages()
parallel_file()
poisson = laplacian(40)
solve(poisson, "gamg")
solve(poisson, "hypre")
solve(poisson, "lu", "mumps")
print("all is well")
