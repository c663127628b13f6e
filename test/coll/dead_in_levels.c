/* For dead_in_levels.sh. The rank that the argument names dies, on a node that has several levels.
 */
#include <signal.h>
#include <unistd.h>

#include "coll/forms.h"

#define WORLD MPI_COMM_WORLD
enum { MOST_RANKS = 32 };

static void check_outcome(int error, bool depends)
{
    if (depends || error != MPI_SUCCESS)
        CHECK_ERROR(error, MPI_ERR_PROC_ABORTED, "");
}

static void try_collectives(int form, int victim)
{
    Call call = {.form = form};
    const int rank = world_rank(), root = (victim + world_size() / 2) % world_size();
    int in[MOST_RANKS];
    check_outcome(complete(&call, CALL_WITH(&call, Barrier, Ibarrier, , WORLD)), true);
    int error = CALL(&call, Allreduce, Iallreduce, &rank, in, 1, MPI_INT, MPI_SUM, WORLD);
    check_outcome(complete(&call, error), true);
    error = CALL(&call, Allgather, Iallgather, &rank, 1, MPI_INT, in, 1, MPI_INT, WORLD);
    check_outcome(complete(&call, error), true);
    error = CALL(&call, Reduce, Ireduce, &rank, in, 1, MPI_INT, MPI_SUM, root, WORLD);
    check_outcome(complete(&call, error), rank == root);
    error = CALL(&call, Gather, Igather, &rank, 1, MPI_INT, in, 1, MPI_INT, root, WORLD);
    check_outcome(complete(&call, error), rank == root);
    check_outcome(complete(&call, CALL(&call, Bcast, Ibcast, in, 1, MPI_INT, victim, WORLD)), true);

    in[0] = rank;
    error = complete(&call, CALL(&call, Bcast, Ibcast, in, 1, MPI_INT, root, WORLD));
    check_outcome(error, false);
    CHECK(error != MPI_SUCCESS || in[0] == root);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    const int victim = (int)strtol(argv[1], NULL, 10);
    MPI_Comm others;
    MPI_Comm_split(WORLD, world_rank() == victim, 0, &others);
    make_busy(WORLD);
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    /* The victim dies once all have left the last barrier. */
    if (world_rank() == victim) {
        for (int i = 1; i < world_size(); i++)
            MPI_Recv(NULL, 0, MPI_INT, MPI_ANY_SOURCE, 0, WORLD, MPI_STATUS_IGNORE);
        raise(SIGKILL);
    }
    MPI_Send(NULL, 0, MPI_INT, victim, 0, WORLD);
    for (int form = 0; form < FORMS; form++)
        try_collectives(form, victim);
    CHECK_EQ(MPI_Barrier(others), MPI_SUCCESS);
    if (world_rank() != (victim == 0))
        pause();
    fputs("all have survived\n", stderr);
    return MPI_Abort(WORLD, 1);
}
