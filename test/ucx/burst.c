/* Long runs of small sends, which the channel bundles, keep their bytes and their order: among
 * empty, large and synchronous ones, to changing peers, and with their requests freed. */
// test: ranks=2,3 abis=mpich layouts=ucx,mixed
#include "support/pattern.h"

enum { COUNT = 2000, SMALL = 8192, LARGEST = 12000 };

static char out[COUNT][LARGEST];
static MPI_Request requests[COUNT];

/* Rank 0 leaves the requests of a burst alone, and waits in some other way for what the last rank
 * does only once it has them all. */
static void any_wait_sends_the_rest(void)
{
    enum { BURST = 21 };
    enum { RECEIVE, PROBE, BARRIER, WAYS };
    const int last = world_size() - 1;
    for (int way = 0; way < WAYS; way++) {
        for (int i = 0; i < BURST; i++) {
            requests[i] = MPI_REQUEST_NULL;
            if (world_rank() == 0)
                MPI_Isend(out[i], 8, MPI_BYTE, last, i, MPI_COMM_WORLD, &requests[i]);
            else if (world_rank() == last)
                MPI_Recv(out[i], 8, MPI_BYTE, 0, i, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        }
        for (int found = 0; way == PROBE && world_rank() == 0 && !found;)
            MPI_Iprobe(last, 0, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
        if (way == BARRIER)
            MPI_Barrier(MPI_COMM_WORLD);
        else if (world_rank() == last)
            MPI_Send(NULL, 0, MPI_BYTE, 0, 0, MPI_COMM_WORLD);
        else if (world_rank() == 0)
            MPI_Recv(NULL, 0, MPI_BYTE, last, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        MPI_Waitall(BURST, requests, MPI_STATUSES_IGNORE);
    }
}

int main(void)
{
    MPI_Init(NULL, NULL);
    MPI_Barrier(MPI_COMM_WORLD);
    any_wait_sends_the_rest();
    const int rank = world_rank();
    uint64_t seed = 3;
    for (int i = 0, dest = 1; i < COUNT; i++) {
        const int odd_one = random_below(&seed, 150);
        const int bound = odd_one == 1 ? LARGEST : i / 500 % 2 ? SMALL : 256;
        const int length = odd_one == 0 ? 0 : 1 + random_below(&seed, bound);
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
