/* A send and a receive in one call. */
#include <stdlib.h>

#include "generated/pt2pt.h"
#include "generated/request.h"
#include "mpi/pt2pt/transfer.h"
#include "util/list.h"

int MPIR_Sendrecv(const void *sendbuf, MPI_Count sendcount, MPIR_Datatype *sendtype, int dest,
                  int sendtag, void *recvbuf, MPI_Count recvcount, MPIR_Datatype *recvtype,
                  int source, int recvtag, MPIR_Comm *comm, MPI_Status *status)
{
    const MPID_Data out = MPIR_Comm_data(comm, sendbuf, sendcount, sendtype);
    const MPID_Data in = MPIR_Comm_data(comm, recvbuf, recvcount, recvtype);
    MPID_Request receive;
    MPID_Irecv(&in, MPIR_Rank_to_device(source), MPIR_Tag_to_device(recvtag), &comm->device,
               &receive);
    const int send_error = MPID_Send(&out, MPIR_Rank_to_device(dest), sendtag, &comm->device);
    if (UNLIKELY(send_error != MPI_SUCCESS))
        MPID_Cancel(&receive);
    const int receive_error = MPID_Wait(&receive);
    MPIR_Status_from_device(status, &receive.status);
    return send_error != MPI_SUCCESS ? send_error : receive_error;
}

typedef struct exchange {
    MPID_Request send, receive;
    MPIR_Request *request;
    MPIR_Datatype *sendtype; /* a reference; the request has the other */
    int unfinished;
    /* If the receive replaces what is sent, a copy of that is in one of these. */
    void *gpu_copy;
    char copy[];
} exchange;

static void finish_half(exchange *both)
{
    if (--both->unfinished > 0)
        return;
    MPID_Status *status = &both->request->device.status;
    *status = both->receive.status;
    if (both->send.status.error != MPI_SUCCESS)
        status->error = both->send.status.error;
    MPID_Request_complete(&both->request->device);
}

static void on_sent(MPID_Request *send)
{
    finish_half(CONTAINER_OF(send, exchange, send));
}

static void on_received(MPID_Request *receive)
{
    finish_half(CONTAINER_OF(receive, exchange, receive));
}

static void destroy(MPIR_Request *request)
{
    exchange *both = request->state;
    MPIR_Release(both->sendtype);
    if (both->gpu_copy)
        MPID_Gpu_free(both->gpu_copy);
    free(both);
}

/* One half could be withdrawn and the other not, and no status can say that: both go on. */
static const MPIR_Request_sort exchanging = {
    .cancel = MPIR_Request_go_on, .destroy = destroy, .is_parallel = true};

/* The copy of a long message on a GPU stays there, if there is room. Otherwise this gives NULL. */
static void *room_on_gpu(const MPID_Data *data)
{
    void *memory;
    const bool has_room = MPID_Data_is_on_gpu(data) && data->bytes > MPIR_STAGE_BYTES &&
                          MPID_Gpu_alloc(data->bytes, data, &memory) == MPID_SUCCESS;
    return has_room ? memory : NULL;
}

static int make_request(MPIR_Comm *comm, size_t copy_bytes, void *gpu_copy, MPIR_Request **request)
{
    exchange *both = malloc(sizeof *both + (gpu_copy ? 0 : copy_bytes));
    if (!both || !(*request = MPIR_Request_new(&exchanging, comm))) {
        free(both);
        if (gpu_copy)
            MPID_Gpu_free(gpu_copy);
        return MPIR_No_memory("a request, or a copy of its message");
    }
    *both = (exchange){.request = *request, .unfinished = 2, .gpu_copy = gpu_copy};
    (*request)->state = both;
    return MPI_SUCCESS;
}

/* Replaces `data` by its copy. After a failure the request is gone. */
static int take_copy(exchange *both, MPID_Data *data)
{
    const MPID_Data original = *data;
    *data = both->gpu_copy ? MPID_Data_classify(both->gpu_copy, original.bytes, NULL)
                           : MPID_Data_host(both->copy, original.bytes);
    const int error = MPID_Copy(data, &original, original.bytes);
    if (error)
        MPIR_Request_destroy(both->request);
    return error;
}

int MPIR_Exchange_start(MPIR_Half out, MPIR_Half in, bool replaces, MPID_Send_mode mode,
                        MPIR_Comm *comm, MPIR_Request **request)
{
    const MPID_Data received = MPIR_Comm_data(comm, in.buffer, in.count, in.datatype);
    MPID_Data sent =
        replaces ? received : MPIR_Comm_data(comm, out.buffer, out.count, out.datatype);
    TRY(make_request(comm, replaces ? sent.bytes : 0, replaces ? room_on_gpu(&sent) : NULL,
                     request));
    exchange *both = (*request)->state;
    both->sendtype = MPIR_Retain(out.datatype);
    (*request)->datatype = MPIR_Retain(in.datatype);
    if (replaces)
        TRY(take_copy(both, &sent));
    MPID_Request_begin_on(&(*request)->device, &comm->device);
    MPID_Irecv(&received, MPIR_Rank_to_device(in.rank), MPIR_Tag_to_device(in.tag), &comm->device,
               &both->receive);
    MPID_Isend(&sent, MPIR_Rank_to_device(out.rank), out.tag, &comm->device, mode, &both->send);
    MPID_Request_notify_parallel(&both->receive, on_received);
    MPID_Request_notify_parallel(&both->send, on_sent);
    return MPI_SUCCESS;
}

const MPID_Status *MPIR_Exchange_received(const MPIR_Request *request)
{
    return &((const exchange *)request->state)->receive.status;
}

int MPIR_Isendrecv(const void *sendbuf, MPI_Count sendcount, MPIR_Datatype *sendtype, int dest,
                   int sendtag, void *recvbuf, MPI_Count recvcount, MPIR_Datatype *recvtype,
                   int source, int recvtag, MPIR_Comm *comm, MPIR_Request **request)
{
    const MPIR_Half out = {sendbuf, sendcount, sendtype, dest, sendtag};
    const MPIR_Half in = {recvbuf, recvcount, recvtype, source, recvtag};
    return MPIR_Exchange_start(out, in, false, MPID_SEND_STANDARD, comm, request);
}

int MPIR_Isendrecv_replace(void *buf, MPI_Count count, MPIR_Datatype *datatype, int dest,
                           int sendtag, int source, int recvtag, MPIR_Comm *comm,
                           MPIR_Request **request)
{
    const MPIR_Half out = {buf, count, datatype, dest, sendtag};
    const MPIR_Half in = {buf, count, datatype, source, recvtag};
    return MPIR_Exchange_start(out, in, true, MPID_SEND_STANDARD, comm, request);
}

int MPIR_Sendrecv_replace(void *buf, MPI_Count count, MPIR_Datatype *datatype, int dest,
                          int sendtag, int source, int recvtag, MPIR_Comm *comm, MPI_Status *status)
{
    MPIR_Request *request;
    TRY(MPIR_Isendrecv_replace(buf, count, datatype, dest, sendtag, source, recvtag, comm,
                               &request));
    return MPIR_Wait(&request, status);
}
