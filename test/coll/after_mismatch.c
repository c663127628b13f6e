// A mismatch that some ranks cannot notice gives nobody another call's bytes, in that call or
// later.
// test: ranks=3 layouts=shm abis=mpich wrong
// test: ranks=20 layouts=shm abis=mpich env=SLUICE_PRETEND_CORES=10:5:5 wrong
// test: ranks=64 layouts=shm abis=mpich env=SLUICE_PRETEND_CORES=32:16:4 timeout=240 slow wrong
#include "forms.h"

enum { FAN_IN = 16, MOST_RANKS = 64, MOST_INTS = 2000, UNTOUCHED = -1 };
static int sent[MOST_RANKS * MOST_INTS], received[MOST_RANKS * MOST_INTS];

static MPI_Comm new_busy_comm(void)
{
    MPI_Comm comm;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    make_busy(comm);
    for (int i = 0; i < MOST_RANKS * MOST_INTS; i++)
        sent[i] = world_rank() + 1, received[i] = UNTOUCHED;
    return comm;
}

static void check_bcast_from(int root, int count, MPI_Comm comm)
{
    CHECK_EQ(MPI_Bcast(received, count, MPI_INT, root, comm), MPI_SUCCESS);
    for (int i = 0; i < count; i++)
        CHECK_EQ(received[i], root + 1);
}

/* Ranks 0 and 1 each take themselves for the root. Rank 2 reads when both have written. */
static void try_two_roots(int count)
{
    MPI_Comm comm = new_busy_comm();
    if (world_rank() == 0)
        MPI_Bcast(sent, count, MPI_INT, 0, comm);
    MPI_Barrier(MPI_COMM_WORLD);
    if (world_rank() == 1)
        MPI_Scatter(sent, count, MPI_INT, received, count, MPI_INT, 1, comm);
    MPI_Barrier(MPI_COMM_WORLD);
    if (world_rank() == 2)
        check_bcast_from(0, count, comm);
    MPI_Comm_free(&comm);
}

/* Rank 1 only sends where the others broadcast, and is then the root while rank 2 still lags. */
static void try_missing_a_broadcast(int count)
{
    MPI_Comm comm = new_busy_comm();
    if (world_rank() == 0)
        MPI_Bcast(sent, count, MPI_INT, 0, comm);
    MPI_Barrier(MPI_COMM_WORLD);
    if (world_rank() == 1) {
        MPI_Gather(sent, 1, MPI_INT, NULL, 0, MPI_INT, 0, comm);
        MPI_Bcast(sent, count, MPI_INT, 1, comm);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    if (world_rank() == 2)
        check_bcast_from(0, count, comm);
    if (world_rank() != 1)
        check_bcast_from(1, count, comm);
    MPI_Comm_free(&comm);
}

/* With levels, a barrier takes two turns in the lowest arena and a gather takes one. So afterwards
 * rank 1 waits for the end of a barrier in the turn where its leader begins that barrier. */
static void try_being_a_turn_behind(void)
{
    MPI_Comm comm = new_busy_comm();
    if (world_rank() == 1)
        MPI_Gather(sent, 1, MPI_INT, NULL, 0, MPI_INT, 0, comm);
    else
        CHECK_ERROR(MPI_Barrier(comm), MPI_ERR_NOT_SAME, "MPI_Gather");
    CHECK_ERROR(MPI_Barrier(comm), MPI_ERR_NOT_SAME, "");
    MPI_Comm_free(&comm);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    if (world_size() > FAN_IN) {
        try_being_a_turn_behind();
    } else {
        for (int count = 20; count <= MOST_INTS; count *= 10) {
            try_two_roots(count);
            try_missing_a_broadcast(count);
        }
    }
    return MPI_Finalize();
}
