"""script.py LIBRARY END: calls MPICH's ABI through ctypes, which lets go of the GIL as mpi4py does.
END is "well", "deadlock", "error" or "crash"."""
import ctypes
import sys

WORLD, INT, STATUS_IGNORE = 0x44000000, 0x4c000405, ctypes.c_void_p(1)
mpi = ctypes.CDLL(sys.argv[1])


def échange(source):
    mpi.MPI_Recv(None, 0, INT, source, 0, WORLD, STATUS_IGNORE)  # at: receive


mpi.MPI_Init(None, None)
mpi.MPI_Barrier(WORLD)  # at: barrier
if sys.argv[2] == "crash":
    mpi.MPI_Comm_rank(WORLD, ctypes.c_void_p(8))  # at: crash
elif sys.argv[2] != "well":
    list(map(échange, [0 if sys.argv[2] == "deadlock" else 99]))  # at: caller
mpi.MPI_Finalize()
