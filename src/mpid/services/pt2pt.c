/* The ADI's calls that start operations, and the short way that a small message takes. */
#include "mpid/channels/network.h"
#include "mpid/channels/shm/shm.h"
#include "mpid/match/match.h"
#include "mpid/protocol/credit.h"
#include "mpid/protocol/failure.h"
#include "mpid/protocol/outbox.h"
#include "mpid/protocol/receive.h"
#include "mpid/protocol/self.h"
#include "mpid/protocol/send.h"
#include "mpid/wait/progress.h"

static inline MPID_Envelope envelope_from(const MPID_Comm *comm, int source, int tag)
{
    return (MPID_Envelope){comm->context, source, tag};
}

/* ---- Sends ---- */

OUT_OF_LINE static bool send_to_self_now(const peer *to, const MPID_Data *data, int tag,
                                         const MPID_Comm *comm)
{
    const MPID_Envelope envelope = envelope_from(comm, comm->rank, tag);
    return to->route == ROUTE_SELF && !to->error && self_deliver(to->endpoint, &envelope, data);
}

inline bool MPID_Send_now(const MPID_Data *data, int dest, int tag, const MPID_Comm *comm)
{
    endpoint *home = endpoint_of(comm);
    if (UNLIKELY(dest < 0 || !MPID_Data_is_addressable(data)))
        return false;
    peer *to = home->peers[comm->peers[dest]];
    const size_t bytes = data->bytes;
    if (UNLIKELY(!to || bytes >= to->small_bound))
        return to && send_to_self_now(to, data, tag, comm);
    if (UNLIKELY(to->credit < bytes + MESSAGE_CHARGE ||
                 !shm_send_small(to->link, PACKET_SMALL, envelope_from(comm, comm->rank, tag),
                                 MPID_Data_address(data), bytes)))
        return false;
    to->credit -= bytes + MESSAGE_CHARGE;
    stats_count(&home->stats.eager[ROUTE_SHM], bytes);
    return true;
}

OUT_OF_LINE static void route_send(transfer *send)
{
    endpoint *home = transfer_endpoint(send);
    if (send->rank == MPID_PROC_NULL) {
        transfer_complete(send);
        return;
    }
    peer *to = peer_get(home, request_of(send)->comm->peers[send->rank]);
    /* Credit comes back in packets, and a rank that only sends would never see them. */
    if (to && to->credit < send->data.bytes + MESSAGE_CHARGE)
        progress_move_packets(home);
    const int error = to ? link_connect(to) : device_error();
    if (!to || error)
        transfer_fail(send, error);
    else if (to->route == ROUTE_SELF)
        self_send(send, to);
    else
        send_start(send, to);
}

/* The program may now compute for long, and a small message must not wait for it to come back. */
static void send_and_linger(transfer *send)
{
    route_send(send);
    if (request_of(send)->done)
        return;
    peer *to = send->peer;
    const bool is_stuck = send->data.bytes <= CHANNEL_SMALL_DATA && !list_is_empty(&to->sends);
    if (is_stuck && to->route == ROUTE_SHM) {
        outbox_spill(to);
    } else if (is_stuck && to->is_late) {
        link_await_late(to);
        outbox_flush(to);
    }
    if (!request_of(send)->done)
        progress_linger(send);
}

static transfer *prepare_send(const MPID_Data *data, int dest, int tag, MPID_Comm *comm,
                              MPID_Send_mode mode, MPID_Request *request)
{
    const int kind = mode == MPID_SEND_SYNCHRONOUS ? KIND_SYNCHRONOUS_SEND : KIND_SEND;
    return transfer_prepare(request, comm->endpoint, comm, kind, data,
                            envelope_from(comm, comm->rank, tag), dest);
}

static inline void start_send(transfer *send, const MPID_Comm *comm)
{
    const bool has_gone =
        send->kind == KIND_SEND && MPID_Send_now(&send->data, send->rank, send->envelope.tag, comm);
    transfer_begin(send);
    if (LIKELY(has_gone))
        transfer_complete(send);
    else
        send_and_linger(send);
}

void MPID_Isend(const MPID_Data *data, int dest, int tag, MPID_Comm *comm, MPID_Send_mode mode,
                MPID_Request *request)
{
    start_send(prepare_send(data, dest, tag, comm, mode, request), comm);
}

OUT_OF_LINE static int send_and_wait(const MPID_Data *data, int dest, int tag, MPID_Comm *comm)
{
    MPID_Request request;
    transfer *send = prepare_send(data, dest, tag, comm, MPID_SEND_STANDARD, &request);
    transfer_begin(send);
    route_send(send);
    return MPID_Wait(&request);
}

int MPID_Send(const MPID_Data *data, int dest, int tag, MPID_Comm *comm)
{
    if (LIKELY(MPID_Send_now(data, dest, tag, comm)))
        return MPID_SUCCESS;
    return send_and_wait(data, dest, tag, comm);
}

/* ---- Receives ---- */

/* The error with which a receive from there must end if no message is here. */
static int error_for(const endpoint *home, const MPID_Comm *comm, int source)
{
    if (home->has_workers)
        failure_watch(comm, source);
    return UNLIKELY(home->has_failed_peer) ? failure_of_rank(comm, source) : MPID_SUCCESS;
}

__attribute__((flatten)) OUT_OF_LINE static void match_or_post(endpoint *home, transfer *receive)
{
    if (UNLIKELY(receive->rank == MPID_PROC_NULL)) {
        status_of(receive)->source = MPID_PROC_NULL;
        transfer_complete(receive);
        return;
    }
    const int error = error_for(home, request_of(receive)->comm, receive->rank);
    MPID_Message *message = match_find_message(home, &receive->envelope);
    if (message) {
        match_remove_message(message);
        receive_message(receive, message);
    } else if (UNLIKELY(error)) {
        transfer_fail(receive, error);
    } else {
        match_post(home, receive);
    }
}

static inline void start_receive(endpoint *home, transfer *receive)
{
    transfer_begin(receive);
    if (LIKELY(receive->rank != MPID_PROC_NULL && !home->has_workers && !home->has_failed_peer &&
               list_is_empty(&home->unexpected)))
        match_post(home, receive);
    else
        match_or_post(home, receive);
}

static transfer *prepare_receive(const MPID_Data *data, int source, int tag, MPID_Comm *comm,
                                 MPID_Request *request)
{
    return transfer_prepare(request, comm->endpoint, comm, KIND_RECEIVE, data,
                            envelope_from(comm, source, tag), source);
}

void MPID_Irecv(const MPID_Data *data, int source, int tag, MPID_Comm *comm, MPID_Request *request)
{
    start_receive(endpoint_of(comm), prepare_receive(data, source, tag, comm, request));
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
    MPID_Message *message = match_find_message(endpoint_of(comm), &pattern);
    if (!message) {
        const int error = error_for(endpoint_of(comm), comm, source);
        if (error)
            *status = (MPID_Status){source, tag, .error = error};
        return error != MPID_SUCCESS;
    }
    const message_head *head = &message->head;
    *status = (MPID_Status){head->envelope.source, head->envelope.tag, .bytes = head->length};
    if (claimed) {
        match_remove_message(message);
        *claimed = message;
    }
    return true;
}

void MPID_Imrecv(const MPID_Data *data, MPID_Message *message, MPID_Request *request)
{
    const MPID_Envelope envelope = message->head.envelope;
    transfer *receive = transfer_prepare(request, message->from->endpoint->number, NULL,
                                         KIND_RECEIVE, data, envelope, envelope.source);
    transfer_begin(receive);
    receive_message(receive, message);
}

/* ---- Persistent requests, and cancelling ---- */

void MPID_Send_init(const MPID_Data *data, int dest, int tag, MPID_Comm *comm, MPID_Send_mode mode,
                    MPID_Request *request)
{
    prepare_send(data, dest, tag, comm, mode, request)->is_persistent = true;
}

void MPID_Recv_init(const MPID_Data *data, int source, int tag, MPID_Comm *comm,
                    MPID_Request *request)
{
    prepare_receive(data, source, tag, comm, request)->is_persistent = true;
}

void MPID_Start(MPID_Request *request)
{
    transfer *part = transfer_of(request);
    part->flags = 0;
    if (part->kind == KIND_RECEIVE)
        start_receive(transfer_endpoint(part), part);
    else
        start_send(part, request->comm);
}

void MPID_Cancel(MPID_Request *request)
{
    transfer *part = transfer_of(request);
    if (request->done || part->stage == STAGE_NONE || part->stage == STAGE_LENT)
        return;
    if (part->stage == STAGE_POSTED) {
        match_remove_receive(transfer_endpoint(part), part);
        request->status.cancelled = true;
        transfer_complete(part);
    } else if (part->kind != KIND_RECEIVE) {
        (part->peer->route == ROUTE_SELF ? self_cancel : send_cancel)(part);
    }
}
