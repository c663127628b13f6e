"""For test/gpu/real: mpi4py with the arrays of CuPy and PyTorch, from each of their allocators."""
import os
import sys

from mpi4py import MPI

WORLD = MPI.COMM_WORLD
RANK, SIZE = WORLD.rank, WORLD.size
LEFT, RIGHT = (RANK - 1) % SIZE, (RANK + 1) % SIZE

if sys.argv[1].startswith("torch"):
    if sys.argv[1] == "torch-expandable":
        os.environ["PYTORCH_CUDA_ALLOC_CONF"] = "expandable_segments:True"
    import torch
    synchronize = torch.cuda.synchronize

    def counting(length):
        return torch.arange(length, dtype=torch.float64, device="cuda")
else:
    import cupy
    synchronize = cupy.cuda.runtime.deviceSynchronize
    if sys.argv[1] == "cupy-async":
        cupy.cuda.set_allocator(cupy.cuda.malloc_async)

    def counting(length):
        return cupy.arange(length, dtype="float64")


def ready(array):
    """MPI knows nothing of streams."""
    synchronize()
    return array


def same(got, wanted):
    assert bool((got == wanted).all()), (got, wanted)


def messages(base):
    got = ready(base * 0)
    WORLD.Sendrecv(ready(base + RANK), RIGHT, recvbuf=got, source=LEFT)
    same(got, base + LEFT)

    column = MPI.DOUBLE.Create_vector(len(base) // 4, 1, 4).Commit()
    mine, got = ready(base + RANK), ready(base * 0)
    MPI.Request.Waitall([WORLD.Irecv([got, 1, column], LEFT),
                         WORLD.Isend([mine, 1, column], RIGHT)])
    column.Free()
    same(got, (base + LEFT) * (base % 4 == 0))


def collectives(base):
    got = ready(base * 0)
    WORLD.Allreduce(ready(base + RANK), got)
    same(got, base * SIZE + SIZE * (SIZE - 1) // 2)

    got = ready(base + RANK)
    WORLD.Iallreduce(MPI.IN_PLACE, got, MPI.MAX).Wait()
    same(got, base + SIZE - 1)

    got = ready(base + RANK)
    WORLD.Bcast(got, root=1)
    same(got, base + 1)

    got = ready(counting(len(base) * SIZE) * 0)
    WORLD.Allgather(ready(base + RANK * len(base)), got)
    same(got, counting(len(got)))


def windows(base):
    exposed, mine = ready(base * 2), ready(base + RANK)
    window = MPI.Win.Create(exposed, comm=WORLD)
    window.Fence()
    window.Accumulate(mine, RIGHT)
    window.Fence()
    window.Free()
    same(exposed, base * 3 + LEFT)


assert "Sluice" in MPI.Get_library_version()
for length in 4, 40000, 4 << 20:
    for trial in messages, collectives, windows:
        trial(counting(length))
print("all is well")
