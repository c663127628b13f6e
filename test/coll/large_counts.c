// Counts, displacements and operands beyond what an int holds.
// test: ranks=2 layouts=shm abis=mpich timeout=120 slow alone
#include <sys/mman.h>

#include "forms.h"

static const MPI_Count length = (1LL << 31) + 4099;

/* Only some places are written and checked, which keeps the test short. */
#define FOR_SOME(i) for (MPI_Count i = length - 1; (i) >= 0; (i) -= 7777777)

static void try_all(MPI_Comm comm, uint8_t *bytes)
{
    const int rank = world_rank();
    FOR_SOME(i)
    bytes[i] = (uint8_t)(i % 100 + rank);
    MPI_Allreduce_c(MPI_IN_PLACE, bytes, length, MPI_UINT8_T, MPI_SUM, comm);
    FOR_SOME(i)
    CHECK_EQ(bytes[i], 2 * (i % 100) + 1);

    FOR_SOME(i)
    bytes[i] = (uint8_t)(i % 100 + rank);
    MPI_Bcast_c(bytes, length, MPI_UINT8_T, 1, comm);
    FOR_SOME(i)
    CHECK_EQ(bytes[i], i % 100 + 1);

    const uint8_t mine = (uint8_t)(200 + rank);
    MPI_Allgatherv_c(&mine, 1, MPI_UINT8_T, bytes, (MPI_Count[]){1, 1}, (MPI_Aint[]){length - 1, 0},
                     MPI_UINT8_T, comm);
    CHECK(bytes[length - 1] == 200 && bytes[0] == 201);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    uint8_t *bytes =
        mmap(NULL, (size_t)length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(bytes != MAP_FAILED);
    madvise(bytes, (size_t)length, MADV_HUGEPAGE);
    MPI_Comm comm;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    try_all(comm, bytes);
    make_busy(comm);
    try_all(comm, bytes);
    MPI_Comm_free(&comm);
    munmap(bytes, (size_t)length);
    return MPI_Finalize();
}
