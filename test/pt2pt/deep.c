/* Long queues match in the worst order, under each pattern. In quadratic time this would take far
 * longer than the timeout. */
// test: ranks=2 abis=mpich layouts=shm slow
#include "support/check.h"

#define WORLD MPI_COMM_WORLD
enum { COUNT = 1000000 };

static int values[COUNT];
static MPI_Request requests[COUNT];

static void run(bool receives_first, int source)
{
    const bool sends = world_rank() == 0, is_first = sends != receives_first;
    if (!is_first)
        MPI_Barrier(WORLD);
    for (int step = 0; step < COUNT; step++) {
        const int i = is_first ? step : COUNT - 1 - step;
        values[i] = sends ? i : -1;
        if (sends)
            MPI_Isend(&values[i], 1, MPI_INT, 1, i, WORLD, &requests[i]);
        else
            MPI_Irecv(&values[i], 1, MPI_INT, source, i, WORLD, &requests[i]);
    }
    if (is_first)
        MPI_Barrier(WORLD);
    MPI_Waitall(COUNT, requests, MPI_STATUSES_IGNORE);
    for (int i = 0; i < COUNT; i++)
        CHECK_EQ(values[i], i);
}

int main(void)
{
    MPI_Init(NULL, NULL);
    run(true, 0);
    run(false, MPI_ANY_SOURCE);
    return MPI_Finalize();
}
