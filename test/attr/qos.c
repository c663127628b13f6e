/* MPIX_QOS changes how a rank waits. */
// test: ranks=2 layouts=shm env=SLUICE_SPIN_TIME=1ms,SLUICE_YIELD_TIME=1ms args=sleeps unchecked
// test: ranks=2 layouts=shm env=SLUICE_SPIN_TIME=60s,SLUICE_YIELD_TIME=60s args=spins unchecked
#include <mpi-ext.h>
#include <unistd.h>

#include "support/asleep.h"

enum { WAITS = 6, DELAY_US = 15000 };

/* Rank 1 waits for messages that rank 0 is slow to send: if it should sleep, not before it does. */
static void check_waiting(MPI_Comm comm, bool should_sleep)
{
    const long before = voluntary_switches();
    int pid = getpid();
    for (int i = 0; i < WAITS; i++) {
        if (world_rank() == 0) {
            MPI_Recv(&pid, 1, MPI_INT, 1, 0, comm, MPI_STATUS_IGNORE);
            do
                usleep(DELAY_US);
            while (should_sleep && !is_asleep(pid));
            MPI_Send(NULL, 0, MPI_INT, 1, 0, comm);
        } else {
            MPI_Sendrecv(&pid, 1, MPI_INT, 0, 0, NULL, 0, MPI_INT, 0, 0, comm, MPI_STATUS_IGNORE);
        }
    }
    if (world_rank() == 1)
        CHECK_EQ(voluntary_switches() - before >= WAITS / 2, should_sleep);
}

int main(int argc, char **argv)
{
    CHECK_EQ(argc, 2);
    const bool sleeps_by_default = strcmp(argv[1], "sleeps") == 0;
    void *const opposite = sleeps_by_default ? MPIX_QOS_LATENCY : MPIX_QOS_BACKGROUND;
    MPI_Init(NULL, NULL);
    MPI_Comm comm, copy;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    MPI_Comm_set_attr(comm, MPIX_QOS, opposite);
    check_waiting(comm, !sleeps_by_default);
    check_waiting(MPI_COMM_WORLD, sleeps_by_default);

    MPI_Comm_dup(comm, &copy);
    MPI_Comm_delete_attr(comm, MPIX_QOS);
    check_waiting(comm, sleeps_by_default);

    MPI_Comm_set_errhandler(copy, MPI_ERRORS_RETURN);
    void *value;
    int found;
    CHECK_ERROR(MPI_Comm_set_attr(copy, MPIX_QOS, &found), MPI_ERR_ARG, "quality of service");
    MPI_Comm_get_attr(copy, MPIX_QOS, &value, &found);
    CHECK(found && value == opposite);
    check_waiting(copy, !sleeps_by_default);
    MPI_Comm_free(&copy);
    MPI_Comm_free(&comm);
    return MPI_Finalize();
}
