/* Long runs of small sends, which the channel bundles, keep their bytes and their order: among
 * empty, large and synchronous ones, to changing peers, and with their requests freed. */
// test: ranks=2,3 abis=mpich layouts=ucx,mixed
#include "support/pattern.h"

enum { COUNT = 3000, LARGEST = 2000 };

static char out[COUNT][LARGEST];
static MPI_Request requests[COUNT];

int main(void)
{
    MPI_Init(NULL, NULL);
    const int rank = world_rank();
    uint64_t seed = 3;
    for (int i = 0, dest = 1; i < COUNT; i++) {
        const int odd_one = random_below(&seed, 150);
        const int length = odd_one == 0 ? 0 : 1 + random_below(&seed, odd_one == 1 ? LARGEST : 256);
        if (odd_one == 2)
            dest = 1 + random_below(&seed, world_size() - 1);
        requests[i] = MPI_REQUEST_NULL;
        if (rank == 0) {
            pattern_fill(out[i], length, i);
            (odd_one == 3 ? MPI_Issend : MPI_Isend)(out[i], length, MPI_BYTE, dest, i,
                                                    MPI_COMM_WORLD, &requests[i]);
            if (odd_one != 3 && i > COUNT / 2)
                MPI_Request_free(&requests[i]);
        } else if (rank == dest) {
            MPI_Status status;
            MPI_Recv(out[i], LARGEST, MPI_BYTE, 0, MPI_ANY_TAG, MPI_COMM_WORLD, &status);
            CHECK(status.MPI_TAG == i && bytes_in(&status) == length);
            pattern_check(out[i], length, i);
        }
    }
    MPI_Waitall(COUNT, requests, MPI_STATUSES_IGNORE);
    return MPI_Finalize();
}
