// test: ranks=3 abis=mpich layouts=ucx,mixed
/* The channel closes with the last session, and opens again with the next. */
#include "support/check.h"

int main(void)
{
    for (int round = 1; round <= 3; round++) {
        MPI_Session session;
        MPI_Group group;
        MPI_Comm comm;
        int size, sum;
        MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
        MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
        MPI_Comm_create_from_group(group, "test", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
        MPI_Comm_size(comm, &size);
        MPI_Allreduce(&round, &sum, 1, MPI_INT, MPI_SUM, comm);
        CHECK_EQ(sum, round * size);
        MPI_Comm_free(&comm);
        MPI_Group_free(&group);
        MPI_Session_finalize(&session);
    }
    return 0;
}
