/* With the progress thread, a receive and a collective go on while their rank stays out of MPI. */
// test: ranks=3 env=SLUICE_PROGRESS_THREAD=1
#include "support/pattern.h"
#include "support/signal_file.h"

enum { LARGE = 3 << 20, COUNT = 100000 };

int main(void)
{
    static char buffer[LARGE];
    static int values[COUNT];
    MPI_Request requests[2] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL};
    MPI_Init(NULL, NULL);
    const int rank = world_rank();
    for (int i = 0; i < COUNT; i++)
        values[i] = i;
    MPI_Iallreduce(MPI_IN_PLACE, values, COUNT, MPI_INT, MPI_SUM, MPI_COMM_WORLD, &requests[0]);
    if (rank == 0) {
        pattern_fill(buffer, LARGE, 1);
        MPI_Ssend(buffer, LARGE, MPI_BYTE, 2, 0, MPI_COMM_WORLD);
        MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
        signal_give("done");
    } else if (rank == 2) {
        MPI_Irecv(buffer, LARGE, MPI_BYTE, 0, 0, MPI_COMM_WORLD, &requests[1]);
    }
    signal_await("done");
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    if (rank == 2)
        pattern_check(buffer, LARGE, 1);
    for (int i = 0; i < COUNT; i++)
        CHECK_EQ(values[i], 3 * i);
    return MPI_Finalize();
}
