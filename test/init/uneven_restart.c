/* On one node sessions are not collective: a rank ends all of its own and starts again,
 * while the others keep theirs open. */
// test: ranks=3 layouts=shm timeout=20
#include "support/check.h"

int main(void)
{
    MPI_Session session = MPI_SESSION_NULL;
    for (int round = 0; round < 4; round++) {
        if (session == MPI_SESSION_NULL)
            MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
        MPI_Group group;
        MPI_Comm comm;
        int rank, sum;
        MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
        MPI_Comm_create_from_group(group, "round", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
        MPI_Group_free(&group);
        MPI_Comm_rank(comm, &rank);
        MPI_Allreduce(&round, &sum, 1, MPI_INT, MPI_SUM, comm);
        CHECK_EQ(sum, 3 * round);
        MPI_Comm_disconnect(&comm);
        if (rank == round || round == 3)
            MPI_Session_finalize(&session);
    }
    return 0;
}
