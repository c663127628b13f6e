/* For dead_reader.sh. Rank 1 dies without reading a broadcast, whose root has run ahead. */
#include <signal.h>

#include "coll/forms.h"

int main(void)
{
    MPI_Session session;
    MPI_Group group;
    MPI_Comm comm;
    int rank, number = 1;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_RETURN, &session);
    MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
    MPI_Comm_create_from_group(group, "all", MPI_INFO_NULL, MPI_ERRORS_RETURN, &comm);
    MPI_Group_free(&group);
    MPI_Comm_rank(comm, &rank);
    make_busy(comm);
    if (rank == 1) {
        MPI_Recv(NULL, 0, MPI_INT, 0, 0, comm, MPI_STATUS_IGNORE);
        raise(SIGKILL);
    }
    CHECK_EQ(MPI_Bcast(&number, 1, MPI_INT, 0, comm), MPI_SUCCESS);
    MPI_Send(NULL, 0, MPI_INT, 1, 0, comm);
    CHECK_EQ(MPI_Comm_free(&comm), MPI_SUCCESS);
    MPI_Session_finalize(&session);
    puts("the root has ended");
    return 0;
}
