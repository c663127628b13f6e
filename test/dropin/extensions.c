/* The extensions of MPICH that binaries import say what Sluice lacks. */
// test: ranks=1 abis=mpich
#include "support/check.h"

int MPIX_Isend_enqueue(const void *, int, MPI_Datatype, int, int, MPI_Comm, MPI_Request *);
int MPIX_Irecv_enqueue(void *, int, MPI_Datatype, int, int, MPI_Comm, MPI_Request *);
int MPIX_Waitall_enqueue(int, MPI_Request *, MPI_Status *);

static int is_unsupported(int code)
{
    int error_class;
    MPI_Error_class(code, &error_class);
    return error_class == MPI_ERR_UNSUPPORTED_OPERATION;
}

int main(void)
{
    int value = 1;
    MPI_Request request;
    MPI_Init(NULL, NULL);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    CHECK(is_unsupported(MPIX_Isend_enqueue(&value, 1, MPI_INT, 0, 0, MPI_COMM_SELF, &request)));
    CHECK(is_unsupported(MPIX_Irecv_enqueue(&value, 1, MPI_INT, 0, 0, MPI_COMM_SELF, &request)));
    CHECK(is_unsupported(MPIX_Waitall_enqueue(1, &request, MPI_STATUSES_IGNORE)));
    return MPI_Finalize();
}
