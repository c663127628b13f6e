/* Receiving. A matched request counts the bytes that are `missing`, whichever way they come. */
#include "mpid/receive.h"

#include "machine/copy.h"
#include "mpid/alloc_mem.h"
#include "mpid/credit.h"
#include "mpid/failure.h"
#include "mpid/outbox.h"
#include "mpid/pull.h"
#include "mpid/request.h"
#include "mpid/self.h"
#include "util/valgrind.h"

/* What a core can count on of the last level of cache. */
enum { CACHE_SHARE = 16 * MIB };

MPID_Link receiving = LIST_EMPTY_AT(receiving);

__attribute__((cold, noinline)) static void note_truncation(MPID_Request *request, size_t length)
{
    MPID_Status *status = &request->status;
    status->bytes = request->data.bytes;
    status->error = MPID_Error(MPID_ERR_TRUNCATE,
                               "a message of %zu bytes from rank %d with tag %d "
                               "is too long for the buffer of %zu bytes",
                               length, status->source, status->tag, status->bytes);
}

size_t receive_describe(MPID_Request *request, const MPID_Envelope *envelope, size_t length)
{
    request->status.source = envelope->source;
    request->status.tag = envelope->tag;
    request->status.bytes = length;
    if (UNLIKELY(length > request->data.bytes))
        note_truncation(request, length);
    return request->status.bytes;
}

/* Stores as much of a piece as the buffer holds. */
OUT_OF_LINE static void store(const MPID_Request *request, size_t offset, const void *piece,
                              size_t length)
{
    const MPID_Data *data = &request->data;
    if (offset >= data->bytes)
        return;
    length = size_min(length, data->bytes - offset);
    if (data->layout)
        MPID_Unpack(data, offset, piece, length);
    else if (UNLIKELY(request->flags & FLAG_BYPASSES_CACHE))
        copy_past_cache((char *)data->base + offset, piece, length);
    else if (piece != (char *)data->base + offset)
        copy_bytes((char *)data->base + offset, piece, length);
}

static inline void receive_whole(MPID_Request *request, peer *from, const MPID_Envelope *envelope,
                                 const void *data, size_t length)
{
    receive_describe(request, envelope, length);
    if (LIKELY(length <= request->data.bytes && !request->data.layout))
        copy_bytes(request->data.base, data, length);
    else
        store(request, 0, data, length);
    request_complete(request);
    credit_owe(from, length + MESSAGE_CHARGE);
}

void receive_count(MPID_Request *request, size_t length)
{
    request->transfer.missing -= length;
    if (request->transfer.missing > 0)
        return;
    if (request->flags & (FLAG_DIVIDES | FLAG_READ_WHOLE))
        pull_report(request);
    request_finish(request);
}

/* Whether the message, and those that are expected after it, would push it out of the cache before
 * the program reads it. The longer the message, the further it pays to look. */
static bool outruns_cache(size_t length)
{
    size_t expected = length, looks = length / (16 * KIB);
    LIST_FOR_EACH (link, &posted_receives) {
        if (looks-- == 0 || expected >= CACHE_SHARE)
            break;
        expected += request_of(link)->data.bytes;
    }
    return expected >= CACHE_SHARE;
}

/* The channel's offer to read the message, or NULL. Using it takes a link of our own. */
static void *readable_offer(peer *from, const packet_offer *offer)
{
    if (from->route != ROUTE_NETWORK || !offer->address)
        return NULL;
    const int error = peer_connect(from);
    if (error)
        failure_note(from, error);
    return from->traits->take && !from->error ? (void *)(uintptr_t)offer->address : NULL;
}

/* Starts reading all that follows the prefix, if the buffer allows that. */
static bool read_rest(MPID_Request *request, peer *from, const packet_offer *offer)
{
    void *readable = readable_offer(from, offer);
    if (!readable)
        return false;
    if (request->data.layout || request->status.bytes < offer->length ||
        !from->traits->take(readable, (char *)request->data.base + offer->prefix,
                            request_memory_handle(request), request)) {
        from->traits->decline(readable);
        return false;
    }
    request->flags |= FLAG_READ_WHOLE;
    stats.bytes_read_by_rdma += offer->length - offer->prefix;
    return true;
}

/* Tells the sender to go on, unless we fetch everything ourselves. Returns the bytes fetched. */
static size_t answer(MPID_Request *request, peer *from, const packet_offer *offer)
{
    const bool is_near = from->route == ROUTE_SHM, has_rest = request->status.bytes > offer->prefix;
    packet_clear clear = {offer->sender, (uintptr_t)request, .length = request->status.bytes};
    if (!is_near && read_rest(request, from, offer))
        return 0;
    if (is_near && has_rest) {
        clear.key = alloc_mem_key(request);
        if (!clear.key && pull_whole(request, offer))
            return request->status.bytes;
        clear.divides = pull_prepare(request, from, offer);
        /* Valgrind would not see the sender's writes. */
        if (clear.divides && offer->by_kernel && !RUNNING_ON_VALGRIND)
            clear.address = (uintptr_t)request->data.base;
        request->flags |= outruns_cache(request->status.bytes) ? FLAG_BYPASSES_CACHE : 0;
    }
    outbox_answer(from, request, &clear);
    if (from->filling != request)
        pull_allow(request);
    return clear.divides ? pull_first_share(request) : 0;
}

/* Starts a receive whose message is not all here: `arrived` bytes of the prefix are. */
OUT_OF_LINE static void receive_in_parts(MPID_Request *request, peer *from,
                                         const packet_offer *offer, const void *prefix,
                                         size_t arrived)
{
    const size_t wanted = receive_describe(request, &offer->envelope, offer->length);
    request->peer = from->id;
    request->stage = STAGE_RECEIVING;
    request->transfer.missing = size_max(wanted, offer->prefix);
    request->transfer.partner = offer->sender;
    request->transfer.claim = offer->claim;
    request->transfer.loans = 0;
    list_append(&receiving, &request->queue);
    if (arrived < offer->prefix) {
        from->filling = request;
        from->filled = arrived;
        from->to_fill = offer->prefix;
    }
    /* The answer goes first, so that it travels while we copy. */
    const size_t fetched = offer->sender ? answer(request, from, offer) : 0;
    store(request, 0, prefix, arrived);
    credit_owe(from, offer_charge(offer));
    receive_count(request, arrived + fetched);
}

OUT_OF_LINE static void keep(peer *from, const packet_offer *offer, const void *data, size_t length)
{
    MPID_Message *message = message_new(from, offer);
    if (UNLIKELY(!message)) {
        peer_connect(from); /* only over a link can it be told */
        failure_note(from, peer_error(from, MPID_ERR_NO_MEM, "sent a message that is lost",
                                      "out of memory for messages that have no receive yet"));
        return;
    }
    copy_bytes(message->prefix, data, length);
    message->arrived = length;
    if (length < offer->prefix)
        from->storing = message;
    match_keep(message);
}

static bool is_last(const MPID_Request *request)
{
    return request->done && list_is_empty(&posted_receives);
}

bool receive_on_eager(peer *from, const MPID_Envelope *envelope, size_t total, const void *data,
                      size_t length)
{
    MPID_Request *request = match_take_receive(envelope);
    if (LIKELY(request && length == total)) {
        receive_whole(request, from, envelope, data, length);
        return is_last(request);
    }
    const packet_offer offer = {*envelope, total, .prefix = total, .claim = SHM_NO_WORD};
    if (request)
        receive_in_parts(request, from, &offer, data, length);
    else
        keep(from, &offer, data, length);
    return false;
}

bool receive_on_offer(peer *from, const packet_offer *offer, const void *data, size_t length)
{
    MPID_Request *request = match_take_receive(&offer->envelope);
    if (request)
        receive_in_parts(request, from, offer, data, length);
    else
        keep(from, offer, data, length);
    return request && is_last(request);
}

bool receive_on_more(peer *from, const void *data, size_t length)
{
    if (from->storing) {
        MPID_Message *message = from->storing;
        memcpy(message->prefix + message->arrived, data, length);
        message->arrived += length;
        if (message->arrived == message->offer.prefix)
            from->storing = NULL;
        return false;
    }
    MPID_Request *request = from->filling;
    store(request, from->filled, data, length);
    from->filled += length;
    if (from->filled == from->to_fill) {
        from->filling = NULL;
        pull_allow(request);
    }
    receive_count(request, length);
    return is_last(request);
}

bool receive_on_data(const packet_data *head, const void *data, size_t length)
{
    MPID_Request *request = request_at(head->receiver);
    store(request, head->offset, data, length);
    receive_count(request, length);
    return is_last(request);
}

/* If the message is no longer here it has been matched, and the sender will hear of that. */
void receive_on_cancel(peer *from, uint64_t sender)
{
    MPID_Message *message = match_find_send(from->id, sender);
    if (!message)
        return;
    void *readable = readable_offer(from, &message->offer);
    if (readable)
        from->traits->decline(readable);
    match_remove_message(message);
    credit_owe(from, offer_charge(&message->offer));
    message_free(message);
    outbox_control(from, PACKET_CANCELLED, &sender, sizeof sender);
}

void receive_from_sender(MPID_Request *request, const MPID_Message *message)
{
    peer *from = peer_table[message->peer];
    const packet_offer *offer = &message->offer;
    if (from->storing == message)
        from->storing = NULL;
    if (from->route == ROUTE_SELF)
        self_receive(request, message);
    else if (!offer->sender && message->arrived == offer->length)
        receive_whole(request, from, &offer->envelope, message->prefix, offer->length);
    else if (from->error)
        request_fail(request, from->error);
    else
        receive_in_parts(request, from, offer, message->prefix, message->arrived);
}

void receive_message(MPID_Request *request, MPID_Message *message)
{
    if (UNLIKELY(message->state == MESSAGE_BUFFERED))
        credit_receive_buffered(request, message);
    else
        receive_from_sender(request, message);
    message_free(message);
}

bool receive_must_wait(void)
{
    return LIKELY(list_is_empty(&early_messages)) && LIKELY(!failure_has_happened);
}

void receive_start(MPID_Request *request)
{
    MPID_Message *message =
        list_is_empty(&early_messages) ? NULL : match_find_message(&request->envelope);
    int error;
    if (message) {
        match_remove_message(message);
        receive_message(request, message);
    } else if (UNLIKELY(failure_has_happened) &&
               (error = failure_of_rank(request->comm, request->rank)) != MPID_SUCCESS) {
        request_fail(request, error);
    } else {
        match_post(request);
    }
}
