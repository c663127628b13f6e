/* Credit bounds what a sender can pile up at a receiver, never holds up a matched message, and
 * comes back. Freed requests are still delivered at the end. */
// test: ranks=2 env=SLUICE_EAGER_CREDIT=64k
#include "support/pattern.h"

#define WORLD MPI_COMM_WORLD
enum { COUNT = 2000, LENGTH = 1000, CREDIT = 64 * 1024, LARGE = 1 << 20 };

static char out[COUNT][LENGTH], in[LARGE];

static void send_flood(void)
{
    static MPI_Request requests[COUNT];
    static int indices[COUNT];
    int complete;
    for (int i = 0; i < COUNT; i++) {
        pattern_fill(out[i], LENGTH, i);
        MPI_Isend(out[i], LENGTH, MPI_BYTE, 1, 1, WORLD, &requests[i]);
    }
    MPI_Ssend(NULL, 0, MPI_BYTE, 1, 2, WORLD);
    MPI_Testsome(COUNT, requests, &complete, indices, MPI_STATUSES_IGNORE);
    CHECK(complete > CREDIT / LENGTH / 2 && complete <= CREDIT / LENGTH);
    MPI_Send(NULL, 0, MPI_BYTE, 1, 3, WORLD);
    MPI_Waitall(COUNT, requests, MPI_STATUSES_IGNORE);
}

static void receive_flood(void)
{
    MPI_Recv(NULL, 0, MPI_BYTE, 0, 2, WORLD, MPI_STATUS_IGNORE);
    MPI_Recv(NULL, 0, MPI_BYTE, 0, 3, WORLD, MPI_STATUS_IGNORE);
    for (int i = 0; i < COUNT; i++) {
        MPI_Recv(in, LENGTH, MPI_BYTE, 0, 1, WORLD, MPI_STATUS_IGNORE);
        pattern_check(in, LENGTH, i);
    }
}

int main(void)
{
    MPI_Init(NULL, NULL);
    const int rank = world_rank();
    for (int round = 0; round < 3; round++) {
        (rank == 0 ? send_flood : receive_flood)();
        MPI_Sendrecv(NULL, 0, MPI_BYTE, 1 - rank, 4, NULL, 0, MPI_BYTE, 1 - rank, 4, WORLD,
                     MPI_STATUS_IGNORE);
    }
    MPI_Request freed;
    if (rank == 0) {
        pattern_fill(in, LARGE, 7);
        MPI_Isend(in, LARGE, MPI_BYTE, 1, 5, WORLD, &freed);
    } else {
        MPI_Irecv(in, LARGE, MPI_BYTE, 0, 5, WORLD, &freed);
    }
    MPI_Request_free(&freed);
    MPI_Finalize();
    pattern_check(in, LARGE, 7);
    return 0;
}
