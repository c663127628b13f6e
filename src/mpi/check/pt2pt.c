/* The point-to-point calls under --check. A blocking one is its nonblocking form and a wait.
 *
 * A standard send is made synchronous, as the standard allows. A program that counts on its being
 * buffered then deadlocks, and gets the report of that. */
#include "generated/pt2pt.h"
#include "generated/request.h"
#include "mpi/check/operation.h"
#include "mpi/pt2pt/message.h"
#include "mpi/pt2pt/transfer.h"

static bool is_synchronous(Mode mode)
{
    return mode == MODE_SYNCHRONOUS || (mode != MODE_BUFFERED && is_checked(TOPIC_BUFFERING));
}

/* `name` is NULL if the buffer is claimed otherwise. */
static void describe_send(MPIR_Check *operation, const char *name, const MPIR_Half *out, Mode mode,
                          MPIR_Comm *comm)
{
    if (out->rank == MPI_PROC_NULL)
        return;
    if (name)
        MPIR_Check_buffer(operation, name, out->buffer, out->count, out->datatype, false);
    operation->sending = (Sending){comm,
                                   operation->call,
                                   out->rank,
                                   out->tag,
                                   mode,
                                   false,
                                   signature_of(out->count, out->datatype)};
}

static void describe_receive(MPIR_Check *operation, const char *name, const MPIR_Half *in,
                             MPIR_Comm *comm)
{
    if (in->rank == MPI_PROC_NULL)
        return;
    MPIR_Check_buffer(operation, name, in->buffer, in->count, in->datatype, true);
    operation->receiving = (Receiving){.comm = comm,
                                       .call = operation->call,
                                       .source = MPIR_Rank_to_device(in->rank),
                                       .tag = MPIR_Tag_to_device(in->tag),
                                       .count = in->count,
                                       .type = MPIR_Retain(in->datatype)};
}

/* The check needs the request's status, and so comes before the request is freed. */
static int wait_for(MPIR_Check *operation, MPIR_Request *request, MPI_Status *status)
{
    (void)MPID_Wait(&request->device);
    if (request->device.done)
        receiving_check(&operation->receiving);
    return MPIR_Wait(&request, status);
}

/* ---- Sends ---- */

static int start_send(MPIR_Check *operation, const MPIR_Half *out, Mode mode, bool is_blocking,
                      MPIR_Comm *comm, MPIR_Request **request)
{
    describe_send(operation, "buf", out, mode, comm);
    operation->sending.can_be_cancelled = !is_blocking && mode != MODE_BUFFERED;
    __typeof__(MPIR_Isend) *start = mode == MODE_BUFFERED  ? MPIR_Ibsend
                                    : is_synchronous(mode) ? MPIR_Issend
                                                           : MPIR_Isend;
    sending_prepare(&operation->sending);
    return sending_started(&operation->sending, start(out->buffer, out->count, out->datatype,
                                                      out->rank, out->tag, comm, request));
}

static int prepare_send(MPIR_Check *operation, const MPIR_Half *out, Mode mode, MPIR_Comm *comm,
                        MPIR_Request **request)
{
    operation->is_persistent = true;
    describe_send(operation, "buf", out, mode, comm);
    operation->sending.can_be_cancelled = mode != MODE_BUFFERED;
    __typeof__(MPIR_Send_init) *prepare = mode == MODE_BUFFERED  ? MPIR_Bsend_init
                                          : is_synchronous(mode) ? MPIR_Ssend_init
                                                                 : MPIR_Send_init;
    return prepare(out->buffer, out->count, out->datatype, out->rank, out->tag, comm, request);
}

#define SEND_PARAMETERS                                                                         \
    MPIR_Check *operation, const void *buf, MPI_Count count, MPIR_Datatype *datatype, int dest, \
        int tag, MPIR_Comm *comm
#define OUT (&(MPIR_Half){buf, count, datatype, dest, tag})

/* The three forms of one mode. */
#define SENDS(mode, Send, Isend)                                          \
    int MPIR_Check_##Send(SEND_PARAMETERS)                                \
    {                                                                     \
        MPIR_Request *request;                                            \
        TRY(start_send(operation, OUT, mode, true, comm, &request));      \
        return MPIR_Wait(&request, MPI_STATUS_IGNORE);                    \
    }                                                                     \
    int MPIR_Check_##Isend(SEND_PARAMETERS, MPIR_Request **request)       \
    {                                                                     \
        return start_send(operation, OUT, mode, false, comm, request);    \
    }                                                                     \
    int MPIR_Check_##Send##_init(SEND_PARAMETERS, MPIR_Request **request) \
    {                                                                     \
        return prepare_send(operation, OUT, mode, comm, request);         \
    }

SENDS(MODE_STANDARD, Send, Isend)
SENDS(MODE_SYNCHRONOUS, Ssend, Issend)
SENDS(MODE_BUFFERED, Bsend, Ibsend)
SENDS(MODE_READY, Rsend, Irsend)

/* ---- Receives ---- */

int MPIR_Check_Irecv(MPIR_Check *operation, void *buf, MPI_Count count, MPIR_Datatype *datatype,
                     int source, int tag, MPIR_Comm *comm, MPIR_Request **request)
{
    describe_receive(operation, "buf", &(MPIR_Half){buf, count, datatype, source, tag}, comm);
    receiving_prepare(&operation->receiving);
    TRY(MPIR_Irecv(buf, count, datatype, source, tag, comm, request));
    receiving_posted(&operation->receiving, &(*request)->device.status);
    return MPI_SUCCESS;
}

int MPIR_Check_Recv(MPIR_Check *operation, void *buf, MPI_Count count, MPIR_Datatype *datatype,
                    int source, int tag, MPIR_Comm *comm, MPI_Status *status)
{
    MPIR_Request *request;
    TRY(MPIR_Check_Irecv(operation, buf, count, datatype, source, tag, comm, &request));
    return wait_for(operation, request, status);
}

int MPIR_Check_Recv_init(MPIR_Check *operation, void *buf, MPI_Count count, MPIR_Datatype *datatype,
                         int source, int tag, MPIR_Comm *comm, MPIR_Request **request)
{
    operation->is_persistent = true;
    describe_receive(operation, "buf", &(MPIR_Half){buf, count, datatype, source, tag}, comm);
    return MPIR_Recv_init(buf, count, datatype, source, tag, comm, request);
}

/* ---- Both at once ---- */

static int start_exchange(MPIR_Check *operation, MPIR_Half out, MPIR_Half in, bool replaces,
                          MPIR_Comm *comm, MPIR_Request **request)
{
    const char *sent = !replaces ? "sendbuf" : in.rank == MPI_PROC_NULL ? "buf" : NULL;
    describe_send(operation, sent, &out, MODE_STANDARD, comm);
    describe_receive(operation, replaces ? "buf" : "recvbuf", &in, comm);
    receiving_prepare(&operation->receiving);
    const MPID_Send_mode mode =
        is_synchronous(MODE_STANDARD) ? MPID_SEND_SYNCHRONOUS : MPID_SEND_STANDARD;
    sending_prepare(&operation->sending);
    TRY(sending_started(&operation->sending,
                        MPIR_Exchange_start(out, in, replaces, mode, comm, request)));
    receiving_posted(&operation->receiving, MPIR_Exchange_received(*request));
    return MPI_SUCCESS;
}

int MPIR_Check_Isendrecv(MPIR_Check *operation, const void *sendbuf, MPI_Count sendcount,
                         MPIR_Datatype *sendtype, int dest, int sendtag, void *recvbuf,
                         MPI_Count recvcount, MPIR_Datatype *recvtype, int source, int recvtag,
                         MPIR_Comm *comm, MPIR_Request **request)
{
    return start_exchange(operation, (MPIR_Half){sendbuf, sendcount, sendtype, dest, sendtag},
                          (MPIR_Half){recvbuf, recvcount, recvtype, source, recvtag}, false, comm,
                          request);
}

int MPIR_Check_Sendrecv(MPIR_Check *operation, const void *sendbuf, MPI_Count sendcount,
                        MPIR_Datatype *sendtype, int dest, int sendtag, void *recvbuf,
                        MPI_Count recvcount, MPIR_Datatype *recvtype, int source, int recvtag,
                        MPIR_Comm *comm, MPI_Status *status)
{
    MPIR_Request *request;
    TRY(MPIR_Check_Isendrecv(operation, sendbuf, sendcount, sendtype, dest, sendtag, recvbuf,
                             recvcount, recvtype, source, recvtag, comm, &request));
    return wait_for(operation, request, status);
}

int MPIR_Check_Isendrecv_replace(MPIR_Check *operation, void *buf, MPI_Count count,
                                 MPIR_Datatype *datatype, int dest, int sendtag, int source,
                                 int recvtag, MPIR_Comm *comm, MPIR_Request **request)
{
    return start_exchange(operation, (MPIR_Half){buf, count, datatype, dest, sendtag},
                          (MPIR_Half){buf, count, datatype, source, recvtag}, true, comm, request);
}

int MPIR_Check_Sendrecv_replace(MPIR_Check *operation, void *buf, MPI_Count count,
                                MPIR_Datatype *datatype, int dest, int sendtag, int source,
                                int recvtag, MPIR_Comm *comm, MPI_Status *status)
{
    MPIR_Request *request;
    TRY(MPIR_Check_Isendrecv_replace(operation, buf, count, datatype, dest, sendtag, source,
                                     recvtag, comm, &request));
    return wait_for(operation, request, status);
}

/* ---- Matched probes ---- */

/* A message is a request under another name, and so can carry an operation until it is received. */
static void follow_message(MPIR_Message *message, MPIR_Comm *comm, const MPI_Status *status)
{
    if (MPIR_Is_predefined(message))
        return;
    MPIR_Check *operation = MPIR_Check_begin();
    operation->receiving = (Receiving){.comm = comm, .call = operation->call};
    receiving_probed(&operation->receiving, status->MPI_SOURCE, status->MPI_TAG,
                     MPIR_Status_bytes(status));
    MPIR_Check_end(operation, MPI_SUCCESS, &(MPIR_Request *){&message->request});
}

int MPIR_Check_Mprobe(MPIR_Check *operation, int source, int tag, MPIR_Comm *comm,
                      MPIR_Message **message, MPI_Status *status)
{
    (void)operation;
    MPI_Status own, *kept = status == MPI_STATUS_IGNORE ? &own : status;
    TRY(MPIR_Mprobe(source, tag, comm, message, kept));
    follow_message(*message, comm, kept);
    return MPI_SUCCESS;
}

int MPIR_Check_Improbe(MPIR_Check *operation, int source, int tag, MPIR_Comm *comm, int *flag,
                       MPIR_Message **message, MPI_Status *status)
{
    (void)operation;
    MPI_Status own, *kept = status == MPI_STATUS_IGNORE ? &own : status;
    TRY(MPIR_Improbe(source, tag, comm, flag, message, kept));
    if (*flag)
        follow_message(*message, comm, kept);
    return MPI_SUCCESS;
}

int MPIR_Check_Imrecv(MPIR_Check *operation, void *buf, MPI_Count count, MPIR_Datatype *datatype,
                      MPIR_Message **message, MPIR_Request **request)
{
    if (!MPIR_Is_predefined(*message)) {
        MPIR_Check *probe = operation_detach(&(*message)->request);
        const MPIR_Half in = {buf, count, datatype, probe->receiving.source, probe->receiving.tag};
        describe_receive(operation, "buf", &in, probe->receiving.comm);
        operation->receiving.slot = probe->receiving.slot;
        probe->receiving.slot = NULL;
        operation_let_go(probe);
    }
    return MPIR_Imrecv(buf, count, datatype, message, request);
}

int MPIR_Check_Mrecv(MPIR_Check *operation, void *buf, MPI_Count count, MPIR_Datatype *datatype,
                     MPIR_Message **message, MPI_Status *status)
{
    MPIR_Request *request;
    TRY(MPIR_Check_Imrecv(operation, buf, count, datatype, message, &request));
    return wait_for(operation, request, status);
}
