/* The collectives that other folders of src/mpi call. */
#include "mpi/coll/coll.h"

#include <stdlib.h>

#include "generated/coll.h"
#include "mpi/coll/collective.h"
#include "mpi/errhan/errhan.h"

#define BLOCKING (&(MPIR_Form){.kind = MPIR_BLOCKING})

int MPIR_Coll_barrier(MPIR_Comm *comm)
{
    return MPIR_Barrier(comm, BLOCKING);
}

int MPIR_Coll_bcast(void *buffer, size_t bytes, int root, MPIR_Comm *comm)
{
    return MPIR_Bcast(buffer, (MPI_Count)bytes, byte_type(), root, comm, BLOCKING);
}

int MPIR_Coll_allgather(const void *mine, size_t bytes, void *all, MPIR_Comm *comm)
{
    MPIR_Datatype *byte = byte_type();
    return MPIR_Allgather(mine, (MPI_Count)bytes, byte, all, (MPI_Count)bytes, byte, comm,
                          BLOCKING);
}

int MPIR_Coll_allgatherv(const void *mine, size_t bytes, void *all, const MPI_Count sizes[],
                         MPIR_Comm *comm)
{
    MPI_Aint *offsets = reallocarray(NULL, (size_t)MPIR_Comm_peers(comm), sizeof *offsets);
    if (!offsets)
        return MPIR_No_memory("a collective");
    lay_end_to_end(offsets, sizes, MPIR_Comm_peers(comm));
    MPIR_Datatype *byte = byte_type();
    const int error =
        MPIR_Allgatherv(mine, (MPI_Count)bytes, byte, all, sizes, offsets, byte, comm, BLOCKING);
    free(offsets);
    return error;
}

int MPIR_Coll_allreduce(MPI_Count values[], int count, MPI_Op op, MPIR_Comm *comm)
{
    return MPIR_Allreduce(MPI_IN_PLACE, values, count, MPIR_FIND(DATATYPE, MPI_COUNT),
                          MPIR_FIND(OP, op), comm, BLOCKING);
}

int MPIR_Coll_iallreduce(MPI_Count values[], int count, MPI_Op op, MPIR_Comm *comm,
                         MPIR_Coll_call call, MPIR_Request **request)
{
    MPIR_Form form = {.kind = MPIR_NONBLOCKING, .call = call, .request = request};
    return MPIR_Allreduce(MPI_IN_PLACE, values, count, MPIR_FIND(DATATYPE, MPI_COUNT),
                          MPIR_FIND(OP, op), comm, &form);
}

int MPIR_Comm_share_error(int error, int root, MPIR_Comm *comm)
{
    const bool is_culprit = error && comm->device.rank == root;
    MPI_Count device_class = is_culprit ? MPIR_Class_to_device(MPIR_Class_of(error)) : MPID_SUCCESS;
    TRY(MPIR_Coll_allreduce(&device_class, 1, MPI_MAX, comm));
    if (device_class == MPID_SUCCESS)
        return error;
    char cause[MPI_MAX_ERROR_STRING] = "";
    MPIR_Describe(error, cause);
    TRY(MPIR_Coll_bcast(cause, sizeof cause, root, comm));
    if (error)
        return error;
    return MPIR_Error(MPIR_Class_from_device((int)device_class),
                      "at the communicator's rank %d, %s", root, cause);
}

int MPIR_Coll_agree(MPIR_Comm *comm, int error)
{
    MPI_Count culprit = error ? comm->device.rank : -1;
    int shared = MPIR_Coll_allreduce(&culprit, 1, MPI_MAX, comm);
    if (!shared && culprit >= 0)
        shared = MPIR_Comm_share_error(error, (int)culprit, comm);
    return error ? error : shared;
}
