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
    const MPID_Data out = MPIR_Data(sendbuf, sendcount, sendtype);
    const MPID_Data in = MPIR_Data(recvbuf, recvcount, recvtype);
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
    char copy[]; /* of what is sent, if the receive replaces it */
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
    free(both);
}

/* One half could be withdrawn and the other not, and no status can say that: both go on. */
static const MPIR_Request_sort exchanging = {
    .cancel = MPIR_Request_go_on, .destroy = destroy, .is_parallel = true};

typedef struct half {
    MPID_Data data;
    MPIR_Datatype *datatype;
    int rank, tag;
} half;

static int start_exchange(half out, half in, bool replaces, MPIR_Comm *comm, MPIR_Request **request)
{
    exchange *both = malloc(sizeof *both + (replaces ? out.data.bytes : 0));
    if (!both || !(*request = MPIR_Request_new(&exchanging, comm))) {
        free(both);
        return MPIR_No_memory("a request, or a copy of its message");
    }
    *both = (exchange){.request = *request, .sendtype = MPIR_Retain(out.datatype), .unfinished = 2};
    (*request)->state = both;
    (*request)->datatype = MPIR_Retain(in.datatype);
    if (replaces) {
        MPID_Pack(&out.data, 0, both->copy, out.data.bytes);
        out.data = (MPID_Data){both->copy, out.data.bytes, NULL};
    }
    MPID_Request_begin_on(&(*request)->device, &comm->device);
    MPID_Irecv(&in.data, MPIR_Rank_to_device(in.rank), MPIR_Tag_to_device(in.tag), &comm->device,
               &both->receive);
    MPID_Isend(&out.data, MPIR_Rank_to_device(out.rank), out.tag, &comm->device, MPID_SEND_STANDARD,
               &both->send);
    MPID_Request_notify_parallel(&both->receive, on_received);
    MPID_Request_notify_parallel(&both->send, on_sent);
    return MPI_SUCCESS;
}

int MPIR_Isendrecv(const void *sendbuf, MPI_Count sendcount, MPIR_Datatype *sendtype, int dest,
                   int sendtag, void *recvbuf, MPI_Count recvcount, MPIR_Datatype *recvtype,
                   int source, int recvtag, MPIR_Comm *comm, MPIR_Request **request)
{
    const half out = {MPIR_Data(sendbuf, sendcount, sendtype), sendtype, dest, sendtag};
    const half in = {MPIR_Data(recvbuf, recvcount, recvtype), recvtype, source, recvtag};
    return start_exchange(out, in, false, comm, request);
}

int MPIR_Isendrecv_replace(void *buf, MPI_Count count, MPIR_Datatype *datatype, int dest,
                           int sendtag, int source, int recvtag, MPIR_Comm *comm,
                           MPIR_Request **request)
{
    const MPID_Data data = MPIR_Data(buf, count, datatype);
    const half out = {data, datatype, dest, sendtag}, in = {data, datatype, source, recvtag};
    return start_exchange(out, in, true, comm, request);
}

int MPIR_Sendrecv_replace(void *buf, MPI_Count count, MPIR_Datatype *datatype, int dest,
                          int sendtag, int source, int recvtag, MPIR_Comm *comm, MPI_Status *status)
{
    MPIR_Request *request;
    TRY(MPIR_Isendrecv_replace(buf, count, datatype, dest, sendtag, source, recvtag, comm,
                               &request));
    return MPIR_Wait(&request, status);
}
