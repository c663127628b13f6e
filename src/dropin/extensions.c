/* MPICH's extensions that packaged binaries import, and so cannot be loaded without. */
#include "generated/dropin.h"
#include "mpi/core/error.h"

static int no_streams(void)
{
    return MPIR_Error(MPI_ERR_UNSUPPORTED_OPERATION, "Sluice has no GPU streams");
}

int MPIR_Isend_enqueue(const void *buffer, int count, int datatype, int dest, int tag,
                       MPIR_Comm *comm, MPIR_Request **request)
{
    (void)buffer, (void)count, (void)datatype, (void)dest, (void)tag, (void)comm, (void)request;
    return no_streams();
}

int MPIR_Irecv_enqueue(void *buffer, int count, int datatype, int source, int tag, MPIR_Comm *comm,
                       MPIR_Request **request)
{
    (void)buffer, (void)count, (void)datatype, (void)source, (void)tag, (void)comm, (void)request;
    return no_streams();
}

int MPIR_Waitall_enqueue(int count, int requests[], MPI_Status *statuses)
{
    (void)count, (void)requests, (void)statuses;
    return no_streams();
}

/* Buffers must be in host memory, whatever the kind of GPU. */
int MPIR_Query_gpu_support(void)
{
    return false;
}

int MPIR_GPU_query_support(int gpu_type, int *is_supported)
{
    (void)gpu_type;
    *is_supported = MPIR_Query_gpu_support();
    return MPI_SUCCESS;
}
