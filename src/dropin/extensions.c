/* Other MPIs' extensions that packaged binaries import, and so cannot be loaded without. */
#include "generated/dropin.h"
#include "mpi/core/error.h"

#if MPIR_ABI_IS_MPICH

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

#else

/* ---- Open MPI 5's fault tolerance ---- */

int MPIR_Comm_tolerate_faults(MPIR_Comm *comm)
{
    (void)comm;
    return MPIR_Error(MPI_ERR_UNSUPPORTED_OPERATION, "Sluice has no fault tolerance (ULFM)");
}

int MPIR_Comm_get_failed(MPIR_Comm *comm, MPIR_Group **failed)
{
    (void)failed;
    return MPIR_Comm_tolerate_faults(comm);
}

int MPIR_Comm_ack_failed(MPIR_Comm *comm, int count, int *acknowledged)
{
    (void)count, (void)acknowledged;
    return MPIR_Comm_tolerate_faults(comm);
}

int MPIR_Comm_agree(MPIR_Comm *comm, int *flag)
{
    (void)flag;
    return MPIR_Comm_tolerate_faults(comm);
}

int MPIR_Comm_iagree(MPIR_Comm *comm, int *flag, MPIR_Request **request)
{
    (void)flag, (void)request;
    return MPIR_Comm_tolerate_faults(comm);
}

int MPIR_Comm_shrink(MPIR_Comm *comm, MPIR_Comm **survivors)
{
    (void)survivors;
    return MPIR_Comm_tolerate_faults(comm);
}

int MPIR_Comm_is_revoked(MPIR_Comm *comm, int *flag)
{
    (void)comm;
    *flag = false;
    return MPI_SUCCESS;
}

#endif
