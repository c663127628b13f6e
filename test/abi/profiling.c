/* A program may define an MPI function and reach the library's through PMPI_. It then sees its own
 * calls only. Handles also survive the trip through an integer. */
// test: ranks=2
#include "support/check.h"

static int sends, barriers;

int MPI_Send(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm)
{
    sends++;
    return PMPI_Send(buf, count, datatype, dest, tag, comm);
}

int MPI_Barrier(MPI_Comm comm)
{
    barriers++;
    return PMPI_Barrier(comm);
}

#ifdef MPI_ABI_VERSION
#define CHECK_TRIP(Kind, handle) CHECK(MPI_##Kind##_fromint(MPI_##Kind##_toint(handle)) == (handle))
#else
#define CHECK_TRIP(Kind, handle)                                          \
    CHECK(MPI_##Kind##_fromint(MPI_##Kind##_toint(handle)) == (handle) && \
          MPI_##Kind##_f2c(MPI_##Kind##_c2f(handle)) == (handle))
#endif

int main(void)
{
    MPI_Comm comm;
    MPI_Request request;
    int value = 0, got;
    MPI_Init(NULL, NULL);
    MPI_Comm_split(MPI_COMM_WORLD, 0, 0, &comm);
    MPI_Irecv(&got, 1, MPI_INT, 1 - world_rank(), 0, comm, &request);
    MPI_Send(&value, 1, MPI_INT, 1 - world_rank(), 0, comm);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Barrier(comm);
    CHECK_TRIP(Comm, comm);
    CHECK_TRIP(Errhandler, MPI_ERRORS_RETURN);
    CHECK_TRIP(File, MPI_FILE_NULL);
    CHECK_TRIP(Group, MPI_GROUP_EMPTY);
    CHECK_TRIP(Info, MPI_INFO_ENV);
    CHECK_TRIP(Message, MPI_MESSAGE_NO_PROC);
    CHECK_TRIP(Op, MPI_SUM);
    CHECK_TRIP(Request, MPI_REQUEST_NULL);
    CHECK_TRIP(Session, MPI_SESSION_NULL);
    CHECK_TRIP(Type, MPI_FLOAT_INT);
    CHECK_TRIP(Win, MPI_WIN_NULL);
    MPI_Comm_free(&comm);
    MPI_Finalize();
    CHECK(sends == 1 && barriers == 1);
    return 0;
}
