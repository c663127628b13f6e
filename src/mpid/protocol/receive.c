/* Receiving. A matched receive counts the bytes that are `missing`, whichever way they come. */
#include "mpid/protocol/receive.h"

#include "mpid/channels/network.h"
#include "mpid/channels/shm/shm.h"
#include "mpid/match/match.h"
#include "mpid/protocol/credit.h"
#include "mpid/protocol/direct.h"
#include "mpid/protocol/gpu_direct.h"
#include "mpid/protocol/gpu_staged.h"
#include "mpid/protocol/outbox.h"
#include "mpid/protocol/rdma.h"
#include "mpid/protocol/self.h"

/* What a core can count on of the L3 cache. */
enum { CACHE_SHARE = 16 * MIB };

/* ---- Filling a receive ---- */

__attribute__((cold, noinline)) static void truncate_message(transfer *receive, size_t length)
{
    MPID_Status *status = status_of(receive);
    status->bytes = receive->data.bytes;
    status->error = MPID_Error(MPID_ERR_TRUNCATE,
                               "a message of %zu bytes from rank %d with tag %d "
                               "is too long for the buffer of %zu bytes",
                               length, status->source, status->tag, status->bytes);
}

/* The receive fails, but the link goes on: the rest of the message is taken and dropped. */
__attribute__((cold, noinline)) static void drop_message(transfer *receive)
{
    status_of(receive)->bytes = 0;
    status_of(receive)->error =
        peer_error(receive->peer, MPID_ERR_NO_MEM, "sent a message that is lost",
                   "this process had no memory to keep it in");
}

/* The layer above would index its tables with that rank. */
__attribute__((cold, noinline)) static void refuse_source(transfer *receive)
{
    MPID_Status *status = status_of(receive);
    status->error = MPID_Error(MPID_ERR_INTERN,
                               "a peer sent a bad packet: its source is rank %d, in a group of %d",
                               status->source, request_of(receive)->comm->remote_size);
    status->source = MPID_ANY_SOURCE;
    status->bytes = 0;
}

size_t receive_describe(transfer *receive, const MPID_Envelope *envelope, size_t length)
{
    MPID_Status *status = status_of(receive);
    status->source = envelope->source;
    status->tag = envelope->tag;
    status->bytes = length;
    if (UNLIKELY(receive->rank == MPID_ANY_SOURCE &&
                 (unsigned)envelope->source >= (unsigned)request_of(receive)->comm->remote_size))
        refuse_source(receive);
    else if (UNLIKELY(length > receive->data.bytes))
        truncate_message(receive, length);
    return status->bytes;
}

/* Stores as much of a piece as the receive takes. A channel may have put it there already. */
OUT_OF_LINE static void store(transfer *receive, size_t offset, const void *piece, size_t length)
{
    const size_t wanted = status_of(receive)->bytes;
    const char *address = MPID_Data_address(&receive->data);
    if (offset >= wanted || (address && piece == address + offset))
        return;
    length = size_min(length, wanted - offset);
    if (UNLIKELY(MPID_Data_is_on_gpu(&receive->data)))
        gpu_staged_store(receive, offset, piece, length);
    else if (UNLIKELY(receive->flags & FLAG_BYPASSES_CACHE))
        MPID_Unpack_past_cache(&receive->data, offset, piece, length);
    else
        MPID_Unpack(&receive->data, offset, piece, length);
}

static inline void receive_whole(transfer *receive, peer *from, const MPID_Envelope *envelope,
                                 const void *data, size_t length)
{
    const size_t wanted = receive_describe(receive, envelope, length);
    transfer_end_with(receive, MPID_Unpack(&receive->data, 0, data, wanted));
    credit_owe(from, length + MESSAGE_CHARGE);
}

void receive_count(transfer *receive, size_t length)
{
    receive->missing -= length;
    if (receive->missing > 0)
        return;
    if (receive->flags & (FLAG_DIVIDES | FLAG_READ_WHOLE)) {
        const packet_fin fin = {receive->flags & FLAG_READ_WHOLE ? receive->peers_id : NO_ID,
                                receive->claim};
        outbox_control(receive->peer, PACKET_FIN, &fin, sizeof fin);
    }
    transfer_finish(receive);
}

transfer *receive_find(peer *from, uint64_t id, size_t offset, size_t length)
{
    transfer *receive = transfer_find(from, id, true);
    if (!receive)
        return NULL;
    const size_t wanted = status_of(receive)->bytes;
    const size_t lacking = receive->missing - (from->filling == receive ? from->prefix_missing : 0);
    if (offset <= wanted && length <= wanted - offset && length <= lacking)
        return receive;
    peer_reject(from, "its data lies outside the receive buffer");
    return NULL;
}

/* ---- Answering an RTS ---- */

/* Whether the message, and those that are expected after it, would push it out of the cache before
 * the program reads it. The longer the message, the more receives it pays to look at. */
static bool outruns_cache(endpoint *home, size_t length)
{
    return length + match_posted_capacity(home, length / (16 * KIB), CACHE_SHARE) >= CACHE_SHARE;
}

/* Sends the CTS, unless we read everything ourselves. Returns how many bytes we have copied. */
static size_t answer(transfer *receive, const message_head *head)
{
    peer *from = receive->peer;
    MPID_Status *status = status_of(receive);
    if (head->way == WAY_RDMA && rdma_read_rest(receive, head))
        return 0;
    if (head->way == WAY_MAPPED && direct_read_whole(receive, head))
        return status->bytes;
    if (status->bytes > head->prefix && !transfer_take_id(receive))
        drop_message(receive);
    packet_cts cts = {head->sender, receive->id, .length = status->bytes};
    receive->missing = size_max(status->bytes, head->prefix);
    if (from->route == ROUTE_SHM && status->bytes > head->prefix) {
        direct_divide(receive, head, &cts);
        receive->flags |= outruns_cache(from->endpoint, status->bytes) ? FLAG_BYPASSES_CACHE : 0;
    }
    if (head->way == WAY_GPU)
        cts.address = gpu_direct_ask(receive);
    outbox_cts(receive, &cts);
    if (from->filling != receive)
        direct_allow_pulling(receive);
    return cts.divides ? direct_pull_first_share(receive) : 0;
}

/* Starts a receive whose message is not all here: `arrived` bytes of the prefix are, at `prefix`,
 * which is NULL if they have been lost. */
OUT_OF_LINE static void receive_in_parts(transfer *receive, peer *from, const message_head *head,
                                         const void *prefix, size_t arrived)
{
    receive_describe(receive, &head->envelope, head->length);
    transfer_bind(receive, from);
    transfer_enter(receive, STAGE_RECEIVING, &from->endpoint->transfers[STAGE_RECEIVING]);
    if (UNLIKELY(!prefix))
        drop_message(receive);
    receive->way = head->way;
    receive->peers_id = head->sender;
    receive->claim = head->claim;
    receive->missing = size_max(status_of(receive)->bytes, head->prefix);
    if (arrived < head->prefix)
        from->filling = receive;
    /* The answer goes first, so that it travels while we copy. */
    const size_t copied = head->way == WAY_EAGER ? 0 : answer(receive, head);
    store(receive, 0, prefix, arrived);
    credit_owe(from, credit_charge(head));
    receive_count(receive, arrived + copied);
}

/* ---- Packets that arrive ---- */

static void keep_bytes(MPID_Message *message, const void *data, size_t length)
{
    const MPID_Data prefix = MPID_Data_host(message->prefix, message->head.prefix);
    if (LIKELY(message->state != MESSAGE_LOST))
        MPID_Unpack(&prefix, message->arrived, data, length);
    message->arrived += length;
}

OUT_OF_LINE static void keep_unexpected(peer *from, const message_head *head, const void *data,
                                        size_t length)
{
    /* The index of messages uses negative sources and the wildcard tag for keys of its own. */
    if (UNLIKELY(head->envelope.source < 0 || head->envelope.tag == MPID_ANY_TAG)) {
        peer_reject(from, "its source is no rank, or its tag is a wildcard");
        return;
    }
    MPID_Message *message = message_new(from, head);
    if (UNLIKELY(!message)) {
        link_ensure(from); /* only over a link can it be told */
        peer_fail(from, peer_error(from, MPID_ERR_NO_MEM, "sent a message that is lost",
                                   "out of memory for messages that have no receive yet"));
        return;
    }
    keep_bytes(message, data, length);
    if (length < head->prefix)
        from->storing = message;
    if (UNLIKELY(head->lacks_credit))
        credit_note_starved(message);
    match_keep(message);
}

/* Whether the channel may stop polling: see receive.h. */
static bool is_last(const transfer *receive, const endpoint *home)
{
    return request_of(receive)->done && !match_has_receives(home);
}

/* The first packet of a message that may have several. */
static bool begin_message(peer *from, const message_head *head, const void *data, size_t length)
{
    if (from->prefix_missing > 0 || head->prefix > head->length || length > head->prefix) {
        peer_reject(from, "the lengths of its message do not add up");
        return false;
    }
    from->prefix_arrived = length;
    from->prefix_missing = head->prefix - length;
    transfer *receive = match_take_receive(from->endpoint, &head->envelope);
    if (!receive) {
        keep_unexpected(from, head, data, length);
        /* A probe may be waiting for it. Its receive then takes the other pieces with one copy. */
        return from->prefix_missing > 0;
    }
    /* `data` may be NULL if it is empty, which would pass for a lost prefix. */
    receive_in_parts(receive, from, head, length > 0 ? data : "", length);
    return is_last(receive, from->endpoint);
}

static message_head eager_head(const MPID_Envelope *envelope, size_t length)
{
    return (message_head){*envelope, length, NO_ID, length, WAY_EAGER, .claim = NO_CLAIM};
}

bool receive_on_small(peer *from, const MPID_Envelope *envelope, const void *data, size_t length)
{
    transfer *receive = match_take_receive(from->endpoint, envelope);
    if (UNLIKELY(!receive)) {
        const message_head head = eager_head(envelope, length);
        keep_unexpected(from, &head, data, length);
        return false;
    }
    receive_whole(receive, from, envelope, data, length);
    return !match_has_receives(from->endpoint);
}

bool receive_on_eager(peer *from, const packet_eager *eager, const void *data, size_t length)
{
    if (eager->length == length)
        return receive_on_small(from, &eager->envelope, data, length);
    const message_head head = eager_head(&eager->envelope, eager->length);
    if (head.prefix == head.length)
        return begin_message(from, &head, data, length);
    peer_reject(from, "its eager message is too long");
    return false;
}

/* Whether an RTS that came without a channel's offer can have that way, claim and prefix. */
static bool suits_route(const message_head *head, route via)
{
    if (via != ROUTE_SHM)
        return head->way == WAY_PIPELINED && head->claim == NO_CLAIM;
    const bool is_one_copy = head->way == WAY_KERNEL || head->way == WAY_MAPPED ||
                             (head->way == WAY_GPU && head->claim == NO_CLAIM);
    return head->claim >= NO_CLAIM && head->claim < CLAIM_WORDS &&
           (head->way == WAY_PIPELINED || (is_one_copy && head->prefix == 0));
}

static bool begin_rendezvous(peer *from, const message_head *head, bool suits_arrival,
                             const void *data, size_t length)
{
    if (suits_arrival && head->sender != NO_ID && !(head->lacks_credit && head->prefix > 0))
        return begin_message(from, head, data, length);
    peer_reject(from, "its request to send makes no sense");
    return false;
}

bool receive_on_rts(peer *from, const message_head *head, const void *data, size_t length)
{
    const message_head copy = *head;
    return begin_rendezvous(from, &copy, suits_route(&copy, from->route), data, length);
}

void receive_on_offer(peer *from, const message_head *head, void *offer, size_t offered_length)
{
    message_head copy = *head;
    copy.address = (uintptr_t)offer;
    const bool fits = copy.way == WAY_RDMA && copy.claim == NO_CLAIM &&
                      offered_length == copy.length - copy.prefix;
    begin_rendezvous(from, &copy, fits, NULL, 0);
}

bool receive_on_more(peer *from, const void *data, size_t length)
{
    if (length > from->prefix_missing || from->prefix_missing == 0) {
        peer_reject(from, "it goes on past the end of its message");
        return false;
    }
    MPID_Message *message = from->storing;
    transfer *receive = from->filling;
    if (message)
        keep_bytes(message, data, length);
    else
        store(receive, from->prefix_arrived, data, length);
    from->prefix_arrived += length;
    from->prefix_missing -= length;
    if (from->prefix_missing == 0)
        from->storing = NULL, from->filling = NULL;
    if (message)
        return false;
    if (!from->filling)
        direct_allow_pulling(receive);
    receive_count(receive, length);
    return is_last(receive, from->endpoint);
}

bool receive_on_data(peer *from, const packet_data *head, const void *data, size_t length)
{
    const size_t offset = head->offset;
    transfer *receive = receive_find(from, head->receiver, offset, length);
    if (!receive)
        return false;
    store(receive, offset, data, length);
    receive_count(receive, length);
    return is_last(receive, from->endpoint);
}

void receive_on_failed(peer *from, uint64_t receiver)
{
    transfer *receive = receive_find(from, receiver, 0, 0);
    if (!receive)
        return;
    if (receive == from->filling || receive->flags & (FLAG_DIVIDES | FLAG_READ_WHOLE)) {
        peer_reject(from, "it gives up a message that is not its to end");
        return;
    }
    status_of(receive)->error = peer_error(from, MPID_ERR_OTHER, "sent a message that is lost",
                                           "it could not read its buffer on a GPU");
    transfer_finish(receive);
}

/* If the message is no longer here it has been matched, and the sender will hear of that. */
void receive_on_cancel(peer *from, uint64_t sender)
{
    MPID_Message *message = match_find_send(from, sender);
    if (!message || message == from->storing)
        return;
    if (message->head.way == WAY_RDMA)
        rdma_decline(from, &message->head);
    match_remove_message(message);
    credit_owe(from, credit_charge(&message->head));
    message_free(message);
    outbox_control(from, PACKET_CANCELLED, &sender, sizeof sender);
}

/* ---- Unexpected messages that get their receive ---- */

void receive_from_sender(transfer *receive, const MPID_Message *message)
{
    peer *from = message->from;
    const message_head *head = &message->head;
    const void *prefix = message->state == MESSAGE_LOST ? NULL : message->prefix;
    if (from->storing == message)
        from->storing = NULL;
    if (from->route == ROUTE_SELF)
        self_receive(receive, message);
    else if (head->way == WAY_EAGER && message->arrived == head->length && prefix)
        receive_whole(receive, from, &head->envelope, prefix, head->length);
    else if (from->error)
        transfer_fail(receive, from->error);
    else
        receive_in_parts(receive, from, head, prefix, message->arrived);
}

void receive_message(transfer *receive, MPID_Message *message)
{
    if (UNLIKELY(message->state == MESSAGE_BUFFERED))
        credit_receive_buffered(receive, message);
    else
        receive_from_sender(receive, message);
    message_free(message);
}
