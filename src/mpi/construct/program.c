/* Giving a communicator to the program, and taking it back. */
#include "generated/comm.h"
#include "mpi/construct/construct.h"
#include "mpi/pt2pt/buffer.h"

int MPIR_Comm_give(MPIR_Comm **comm, MPIR_Info *info)
{
    const int error = *comm && info ? MPIR_Comm_set_info(*comm, info) : MPI_SUCCESS;
    if (error)
        MPIR_Release(*comm);
    else
        MPIR_Give(*comm);
    return error;
}

int MPIR_Comm_free(MPIR_Comm **freed)
{
    MPIR_Comm *comm = *freed;
    TRY(MPIR_Take_back(comm, "comm"));
    int error = MPIR_Attr_clear_comm(comm);
    if (!error && comm->buffer)
        error = MPIR_Slot_clear(&comm->buffer);
    if (error) {
        MPIR_Give(comm);
        return error;
    }
    if (comm == MPIR_parent)
        MPIR_parent = NULL;
    MPIR_Release(comm);
    *freed = NULL;
    return MPI_SUCCESS;
}
