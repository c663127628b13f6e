/* Persistent sends and receives. Their buffers are registered for as long as they live. */
#include <stdlib.h>

#include "generated/pt2pt.h"
#include "mpi/comm/registration.h"
#include "mpi/pt2pt/buffer.h"
#include "mpi/pt2pt/transfer.h"

__attribute__((flatten)) static int start(MPIR_Request *request)
{
    MPID_Start(&request->device);
    return MPI_SUCCESS;
}

static void release_registration(MPIR_Request *request)
{
    MPIR_Release(request->state);
}

static const MPIR_Request_sort persistent = {.start = start,
                                             .cancel = MPIR_Transfer_cancel,
                                             .destroy = release_registration,
                                             .is_plain = true,
                                             .is_parallel = true};

static int prepare_send(const void *buf, MPI_Count count, MPIR_Datatype *datatype, int dest,
                        int tag, MPIR_Comm *comm, MPID_Send_mode mode, MPIR_Request **request)
{
    const MPID_Data data = MPIR_Comm_data(comm, buf, count, datatype);
    const int rank = MPIR_Rank_to_device(dest);
    TRY(MPIR_Transfer_new(&persistent, &data, datatype, comm, request));
    (*request)->state = MPIR_Register(&data, comm, rank, MPID_MEM_READ);
    MPID_Send_init(&data, rank, tag, &comm->device, mode, &(*request)->device);
    return MPI_SUCCESS;
}

int MPIR_Send_init(const void *buf, MPI_Count count, MPIR_Datatype *datatype, int dest, int tag,
                   MPIR_Comm *comm, MPIR_Request **request)
{
    return prepare_send(buf, count, datatype, dest, tag, comm, MPID_SEND_STANDARD, request);
}

int MPIR_Ssend_init(const void *buf, MPI_Count count, MPIR_Datatype *datatype, int dest, int tag,
                    MPIR_Comm *comm, MPIR_Request **request)
{
    return prepare_send(buf, count, datatype, dest, tag, comm, MPID_SEND_SYNCHRONOUS, request);
}

int MPIR_Recv_init(void *buf, MPI_Count count, MPIR_Datatype *datatype, int source, int tag,
                   MPIR_Comm *comm, MPIR_Request **request)
{
    const MPID_Data data = MPIR_Comm_data(comm, buf, count, datatype);
    const int rank = MPIR_Rank_to_device(source);
    TRY(MPIR_Transfer_new(&persistent, &data, datatype, comm, request));
    (*request)->state = MPIR_Register(&data, comm, rank, MPID_MEM_WRITE);
    MPID_Recv_init(&data, rank, MPIR_Tag_to_device(tag), &comm->device, &(*request)->device);
    return MPI_SUCCESS;
}

/* A buffered send is a new message at each start. */
typedef struct buffered_send {
    MPID_Data data;
    int dest, tag;
    MPIR_Registration *registration;
} buffered_send;

static int start_buffered(MPIR_Request *request)
{
    const buffered_send *send = request->state;
    MPID_Request_begin(&request->device);
    MPID_Request_complete(&request->device);
    return MPIR_Buffer_send(&send->data, send->dest, send->tag, (MPIR_Comm *)request->owner);
}

static void destroy_buffered(MPIR_Request *request)
{
    buffered_send *send = request->state;
    if (send)
        MPIR_Release(send->registration);
    free(send);
}

static const MPIR_Request_sort buffered = {
    .start = start_buffered, .cancel = MPIR_Transfer_cancel, .destroy = destroy_buffered};

int MPIR_Bsend_init(const void *buf, MPI_Count count, MPIR_Datatype *datatype, int dest, int tag,
                    MPIR_Comm *comm, MPIR_Request **request)
{
    const MPID_Data data = MPIR_Comm_data(comm, buf, count, datatype);
    TRY(MPIR_Transfer_new(&buffered, &data, datatype, comm, request));
    buffered_send *send = (*request)->state = malloc(sizeof *send);
    if (!send) {
        MPIR_Request_destroy(*request);
        return MPIR_No_memory("a request");
    }
    *send = (buffered_send){data, dest, tag,
                            MPIR_Register(&data, comm, MPIR_Rank_to_device(dest), MPID_MEM_READ)};
    return MPI_SUCCESS;
}
