/* The ADI's calls that start operations, and the short way that a small message takes. */
#include "mpid/alloc_mem.h"
#include "mpid/failure.h"
#include "mpid/network.h"
#include "mpid/outbox.h"
#include "mpid/progress.h"
#include "mpid/receive.h"
#include "mpid/request.h"
#include "mpid/self.h"
#include "mpid/send.h"

static inline MPID_Envelope envelope_from(const MPID_Comm *comm, int source, int tag)
{
    return (MPID_Envelope){comm->context, source, tag};
}

inline bool MPID_Send_now(const MPID_Data *data, int dest, int tag, const MPID_Comm *comm)
{
    if (UNLIKELY(dest < 0 || data->layout))
        return false;
    peer *to = peer_table[comm->peers[dest]];
    const size_t bytes = data->bytes;
    if (UNLIKELY(!to || bytes >= to->small_bound || to->credit < bytes + MESSAGE_CHARGE ||
                 !shm_send_small(to->link, PACKET_SMALL, envelope_from(comm, comm->rank, tag),
                                 data->base, bytes)))
        return false;
    to->credit -= bytes + MESSAGE_CHARGE;
    stats.sent[ROUTE_SHM][PROTOCOL_EAGER].messages++;
    stats.sent[ROUTE_SHM][PROTOCOL_EAGER].bytes += bytes;
    return true;
}

OUT_OF_LINE static void route_send(MPID_Request *request)
{
    if (request->rank == MPID_PROC_NULL) {
        request_complete(request);
        return;
    }
    request->peer = request->comm->peers[request->rank];
    peer *to = peer_get(request->peer);
    if (!to) {
        /* All fails, since the program may wait for an answer before it looks at this request. */
        failure_note_all(MPID_Error(MPID_ERR_NO_MEM, "out of memory for another peer"));
        request_fail(request, failure_of_device);
        return;
    }
    /* Credit comes back in packets, and a rank that only sends would never see them. */
    if (to->credit < request->data.bytes + MESSAGE_CHARGE)
        progress_move_packets();
    const int error = peer_connect(to);
    if (error != MPID_SUCCESS)
        request_fail(request, error);
    else if (to->route == ROUTE_SELF)
        self_send(request);
    else
        send_start(request);
}

/* The program may now compute for long, and a small message must not wait for it to come back. */
static void send_and_linger(MPID_Request *request)
{
    route_send(request);
    if (request->done)
        return;
    peer *to = peer_table[request->peer];
    const bool is_stuck = request->data.bytes <= CHANNEL_SMALL_DATA && !list_is_empty(&to->sends);
    if (is_stuck && to->route == ROUTE_SHM) {
        outbox_spill(to);
    } else if (is_stuck && to->is_late) {
        network_await_late(to);
        outbox_flush(to);
    }
    if (!request->done)
        progress_linger(request);
}

__attribute__((flatten)) OUT_OF_LINE static void route_any_receive(MPID_Request *request)
{
    if (UNLIKELY(request->rank == MPID_PROC_NULL)) {
        request->status.source = MPID_PROC_NULL;
        request_complete(request);
        return;
    }
    if (network_is_open())
        failure_watch(request->comm, request->rank);
    receive_start(request);
}

static inline void route_receive(MPID_Request *request)
{
    request_begin(request);
    if (LIKELY(request->rank != MPID_PROC_NULL && !network_is_open() && receive_must_wait()))
        match_post(request);
    else
        route_any_receive(request);
}

static void prepare_send(const MPID_Data *data, int dest, int tag, MPID_Comm *comm,
                         MPID_Send_mode mode, MPID_Request *request)
{
    const int kind = mode == MPID_SEND_SYNCHRONOUS ? KIND_SYNCHRONOUS_SEND : KIND_SEND;
    request_prepare(request, kind, data, envelope_from(comm, comm->rank, tag), dest, comm);
}

/* Settles now, for all its starts, whether peers on the node can map the buffer. */
static void make_persistent(MPID_Request *request)
{
    alloc_mem_key(request);
    request->is_persistent = true;
}

void MPID_Send_init(const MPID_Data *data, int dest, int tag, MPID_Comm *comm, MPID_Send_mode mode,
                    MPID_Request *request)
{
    prepare_send(data, dest, tag, comm, mode, request);
    make_persistent(request);
}

void MPID_Recv_init(const MPID_Data *data, int source, int tag, MPID_Comm *comm,
                    MPID_Request *request)
{
    request_prepare(request, KIND_RECEIVE, data, envelope_from(comm, source, tag), source, comm);
    make_persistent(request);
}

void MPID_Start(MPID_Request *request)
{
    request->flags = 0;
    if (request->kind == KIND_RECEIVE) {
        route_receive(request);
        return;
    }
    const bool has_gone =
        request->kind == KIND_SEND &&
        MPID_Send_now(&request->data, request->rank, request->envelope.tag, request->comm);
    request_begin(request);
    if (has_gone) {
        request_complete(request);
        return;
    }
    send_and_linger(request);
}

void MPID_Isend(const MPID_Data *data, int dest, int tag, MPID_Comm *comm, MPID_Send_mode mode,
                MPID_Request *request)
{
    if (LIKELY(mode == MPID_SEND_STANDARD && MPID_Send_now(data, dest, tag, comm))) {
        request_begin(request);
        request_complete(request);
        return;
    }
    prepare_send(data, dest, tag, comm, mode, request);
    request_begin(request);
    send_and_linger(request);
}

void MPID_Irecv(const MPID_Data *data, int source, int tag, MPID_Comm *comm, MPID_Request *request)
{
    request_prepare(request, KIND_RECEIVE, data, envelope_from(comm, source, tag), source, comm);
    route_receive(request);
}

OUT_OF_LINE static int send_and_wait(const MPID_Data *data, int dest, int tag, MPID_Comm *comm)
{
    MPID_Request request;
    prepare_send(data, dest, tag, comm, MPID_SEND_STANDARD, &request);
    request_begin(&request);
    route_send(&request);
    return MPID_Wait(&request);
}

int MPID_Send(const MPID_Data *data, int dest, int tag, MPID_Comm *comm)
{
    if (LIKELY(MPID_Send_now(data, dest, tag, comm)))
        return MPID_SUCCESS;
    return send_and_wait(data, dest, tag, comm);
}

int MPID_Recv(const MPID_Data *data, int source, int tag, MPID_Comm *comm, MPID_Status *status)
{
    MPID_Request request;
    MPID_Irecv(data, source, tag, comm, &request);
    const int error = MPID_Wait(&request);
    *status = request.status;
    return error;
}

bool MPID_Probe(int source, int tag, MPID_Comm *comm, MPID_Status *status, MPID_Message **claimed)
{
    const MPID_Envelope pattern = envelope_from(comm, source, tag);
    MPID_Message *message = match_find_message(&pattern);
    if (!message) {
        if (network_is_open())
            failure_watch(comm, source);
        const int error = failure_has_happened ? failure_of_rank(comm, source) : MPID_SUCCESS;
        if (error != MPID_SUCCESS)
            *status = (MPID_Status){source, tag, .error = error};
        return error != MPID_SUCCESS;
    }
    const packet_offer *offer = &message->offer;
    *status = (MPID_Status){offer->envelope.source, offer->envelope.tag, .bytes = offer->length};
    if (claimed) {
        match_remove_message(message);
        *claimed = message;
    }
    return true;
}

void MPID_Imrecv(const MPID_Data *data, MPID_Message *message, MPID_Request *request)
{
    const MPID_Envelope envelope = message->offer.envelope;
    request_prepare(request, KIND_RECEIVE, data, envelope, envelope.source, NULL);
    request_begin(request);
    receive_message(request, message);
}

void MPID_Cancel(MPID_Request *request)
{
    if (request->done || request->stage == STAGE_NONE || request->stage == STAGE_LENT)
        return;
    if (request->stage == STAGE_POSTED) {
        match_remove_receive(request);
        request->status.cancelled = true;
        request_complete(request);
    } else if (request->kind != KIND_RECEIVE) {
        (request->peer == MPIR_Process.rank ? self_cancel : send_cancel)(request);
    }
}
