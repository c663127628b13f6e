/* Sending. A request's `begin` and `end` are the range that it must send next: first the prefix,
 * and once it is cleared either all the rest or, if the two sides divide it, each range it claims.
 * Then it is over when no byte is `missing`, whichever side has copied it. */
#include "mpid/send.h"

#include "mpid/alloc_mem.h"
#include "mpid/claim.h"
#include "mpid/match.h"
#include "mpid/outbox.h"
#include "mpid/place.h"
#include "mpid/progress.h"
#include "mpid/request.h"
#include "mpid/settings.h"

/* From this size on, one copy out of shared memory beats two, even with the round trip it needs. */
enum { ONE_COPY_SIZE = 16 * KIB };
enum { CLAIM_SIZE = 64 * KIB };
enum { LEAST_PIECE = 4 * KIB, MOST_PIECE = 64 * KIB, MANY_PIECES = 8, FEW_PIECES = 2 };

MPID_Link awaiting_sends = LIST_EMPTY_AT(awaiting_sends);

static void return_word(MPID_Request *request)
{
    if (request->transfer.claim != SHM_NO_WORD)
        shm_word_return(request->transfer.claim);
    request->transfer.claim = SHM_NO_WORD;
}

static bool send_offer(peer *to, MPID_Request *request, uint64_t key, bool by_kernel,
                       bool lacks_credit)
{
    const MPID_Data *data = &request->data;
    packet_offer offer = {
        request->envelope, data->bytes,          (uintptr_t)request, request->transfer.end,
        lacks_credit,      .claim = SHM_NO_WORD, .key = key};
    if (to->route == ROUTE_SHM && !data->layout && data->bytes > offer.prefix &&
        data->bytes <= CLAIM_MAX_LENGTH) {
        offer.claim = (int16_t)shm_word_take();
        offer.by_kernel = by_kernel;
        offer.address = (uintptr_t)data->base;
    }
    request->transfer.claim = offer.claim;
    if (!outbox_send_piece(to, request, PACKET_OFFER, &offer, sizeof offer)) {
        return_word(request);
        return false;
    }
    request->flags |= FLAG_RENDEZVOUS;
    to->credit -= offer_charge(&offer);
    return true;
}

/* A message that may go at once must not wait for an answer, so only longer ones have a choice. */
static bool goes_by_kernel(peer *to, const MPID_Data *data)
{
    return data->bytes > settings.eager_limit && data->bytes >= PLACE_LEAST_LENGTH &&
           !data->layout && shm_can_pull(to->link) &&
           place_chooses_kernel(to->placings, data->bytes);
}

/* In a stream the receiver still has our last message to copy, and in an exchange its own. */
static bool receiver_seems_busy(size_t bytes)
{
    return shm_is_in_burst() || (!list_is_empty(&posted_receives) &&
                                 request_of(posted_receives.previous)->data.bytes >= bytes / 2);
}

/* Small pieces let the receiver copy one out while we copy the next in, but are slower to copy. */
static size_t piece_size(size_t bytes)
{
    if (MPIR_Process.crowded && shm_is_crowded(progress_cpus))
        return MOST_PIECE; /* the receiver is unlikely to be running */
    const size_t share = bytes / (receiver_seems_busy(bytes) ? FEW_PIECES : MANY_PIECES);
    return size_min(size_max(share / LEAST_PIECE * LEAST_PIECE, LEAST_PIECE), MOST_PIECE);
}

static size_t eager_limit(const peer *to)
{
    if (to->route == ROUTE_SHM)
        return settings.eager_limit;
    return to->traits->offer ? settings.rdma_eager_limit : settings.network_eager_limit;
}

static void count_envelope(const peer *to, MPID_Request *request, protocol how)
{
    stats.sent[to->route][how].messages++;
    stats.sent[to->route][how].bytes += request->data.bytes;
    request->stage = STAGE_PREFIX;
}

/* A static array often starts in a page of the program's file, which the kernel cannot watch for
 * unmapping. With its first page copied, the rest can stay registered, on both sides. */
static bool send_readable(peer *to, MPID_Request *request)
{
    enum { COPIED = 4 * KIB };
    const size_t bytes = request->data.bytes;
    if (request->data.layout || bytes <= size_max(eager_limit(to), COPIED))
        return false;
    const packet_offer offer = {request->envelope, bytes, (uintptr_t)request,
                                to->credit >= COPIED + MESSAGE_CHARGE ? COPIED : 0,
                                .claim = SHM_NO_WORD};
    if (!outbox_offer_to_read(to, request, &offer))
        return false;
    request->transfer.end = offer.prefix;
    request->flags |= FLAG_RENDEZVOUS;
    to->credit -= offer_charge(&offer);
    count_envelope(to, request, PROTOCOL_RENDEZVOUS);
    return true;
}

/* Chooses the protocol, by the credit that there is when the message's turn has come. */
static bool send_envelope(peer *to, MPID_Request *request)
{
    if (to->traits->offer && send_readable(to, request))
        return true;
    const size_t bytes = request->data.bytes;
    const bool is_near = to->route == ROUTE_SHM;
    const uint64_t key = is_near && bytes >= ONE_COPY_SIZE ? alloc_mem_key(request) : 0;
    const size_t prefix = size_min(bytes, eager_limit(to));
    const bool by_kernel = is_near && !key && goes_by_kernel(to, &request->data);
    const bool sends_prefix = !key && !by_kernel && to->credit >= prefix + MESSAGE_CHARGE;
    const bool may_be_eager = !key && prefix == bytes && request->kind == KIND_SEND;
    const bool is_eager = may_be_eager && sends_prefix;
    request->transfer.end = sends_prefix ? prefix : 0;
    request->transfer.step = is_near ? piece_size(bytes) : 0;
    if (is_eager) {
        const packet_eager eager = {request->envelope, bytes};
        if (!outbox_send_piece(to, request, PACKET_EAGER, &eager, sizeof eager))
            return false;
        to->credit -= bytes + MESSAGE_CHARGE;
    } else if (!send_offer(to, request, key, by_kernel, may_be_eager)) {
        return false;
    }
    count_envelope(to, request, is_eager ? PROTOCOL_EAGER : PROTOCOL_RENDEZVOUS);
    return true;
}

static void ask_to_cancel(peer *to, const MPID_Request *request)
{
    const uint64_t sender = (uintptr_t)request;
    outbox_control(to, PACKET_CANCEL, &sender, sizeof sender);
}

static void begin_pushing(peer *to, MPID_Request *request)
{
    if (!(request->flags & FLAG_DIVIDES))
        request->transfer.end += request->transfer.missing;
    request_move(request, STAGE_PUSHING, &to->pushes);
}

bool send_prefix(peer *to, MPID_Request *request)
{
    if (request->stage == STAGE_QUEUED && !send_envelope(to, request))
        return false;
    while (request->transfer.begin < request->transfer.end)
        if (!outbox_send_piece(to, request, PACKET_MORE, NULL, 0))
            return false;
    if (!(request->flags & FLAG_RENDEZVOUS)) {
        request_finish(request);
    } else if (request->flags & FLAG_CLEARED) {
        begin_pushing(to, request);
    } else {
        request_move(request, STAGE_AWAITING, &awaiting_sends);
        if (request->flags & FLAG_CANCELLING)
            ask_to_cancel(to, request);
    }
    return true;
}

/* Copies the range straight to the receive buffer, if the receiver has said where that is. */
static bool copy_range_once(peer *to, MPID_Request *request, size_t begin, size_t length)
{
    if (request->transfer.key) {
        void *target = shm_view(request->transfer.key + begin, length);
        if (!target)
            return false;
        MPID_Pack(&request->data, begin, target, length);
        stats.bytes_mapped += length;
        return true;
    }
    if (request->transfer.address && shm_push(to->link, request->transfer.address + begin,
                                              (char *)request->data.base + begin, length)) {
        stats.bytes_pushed += length;
        return true;
    }
    request->transfer.address = 0;
    return false;
}

static bool push_range(peer *to, MPID_Request *request)
{
    const size_t begin = request->transfer.begin, length = request->transfer.end - begin;
    if (!copy_range_once(to, request, begin, length)) {
        const packet_data head = {request->transfer.partner, begin};
        const bool went = outbox_send_piece(to, request, PACKET_DATA, &head, sizeof head);
        request->transfer.missing -= request->transfer.begin - begin;
        return went;
    }
    request->transfer.begin += length;
    request->transfer.missing -= length;
    const packet_placed placed = {request->transfer.partner, length};
    outbox_control(to, PACKET_PLACED, &placed, sizeof placed);
    return true;
}

/* Whatever does not go at once is given back, for the receiver to take if we then go away. */
static bool push_claimed(peer *to, MPID_Request *request)
{
    _Atomic uint64_t *word = shm_word(NULL, request->transfer.claim);
    const bool copies_once = request->transfer.key || request->transfer.address;
    const claim_range range = claim_front(word, copies_once ? CLAIM_AT_ONCE : CLAIM_SIZE);
    if (range.begin == range.end) {
        request_move(request, STAGE_AWAITING, &awaiting_sends);
        return true;
    }
    request->transfer.begin = range.begin;
    request->transfer.end = range.end;
    const bool went = push_range(to, request);
    claim_return_front(word, request->transfer.end - request->transfer.begin);
    request->transfer.end = request->transfer.begin;
    return went;
}

bool send_rest(peer *to, MPID_Request *request)
{
    bool went = true;
    if (request->transfer.begin < request->transfer.end)
        went = push_range(to, request);
    else if (request->transfer.missing > 0)
        went = push_claimed(to, request);
    if (request->transfer.missing == 0)
        request_finish(request);
    return went;
}

void send_start(MPID_Request *request)
{
    request->transfer.begin = 0;
    request->transfer.claim = SHM_NO_WORD;
    request->transfer.loans = 0;
    outbox_add(peer_table[request->peer], request);
}

void send_on_clear(peer *from, const packet_clear *clear)
{
    MPID_Request *request = request_at(clear->sender);
    request->transfer.partner = clear->receiver;
    request->transfer.missing = clear->length - size_min(request->transfer.end, clear->length);
    request->transfer.key = clear->key;
    request->transfer.address = clear->address;
    request->flags |= FLAG_CLEARED | (clear->divides ? FLAG_DIVIDES : 0);
    if (!clear->divides)
        return_word(request);
    if (request->stage == STAGE_AWAITING) {
        begin_pushing(from, request);
        outbox_flush(from);
    }
}

void send_on_pulled(peer *from, const packet_pulled *pulled)
{
    MPID_Request *request = request_at(pulled->sender);
    request->transfer.missing -= pulled->bytes;
    if (request->transfer.missing == 0) {
        request_finish(request);
        outbox_flush(from);
    }
}

void send_on_resend(peer *from, const packet_resend *resend)
{
    MPID_Request *request = request_at(resend->sender);
    request->transfer.begin = resend->begin;
    request->transfer.end = resend->end;
    request_move(request, STAGE_PUSHING, &from->pushes);
    outbox_flush(from);
}

void send_on_taken(peer *from, const packet_taken *taken)
{
    if (taken->claim != SHM_NO_WORD)
        shm_word_return((int)taken->claim);
    if (taken->report.length > 0)
        place_note(from->placings, &taken->report);
    if (taken->sender) {
        request_finish(request_at(taken->sender));
        outbox_flush(from);
    }
}

void send_on_cancelled(MPID_Request *request)
{
    return_word(request);
    request->status.cancelled = true;
    request_finish(request);
}

void send_cancel(MPID_Request *request)
{
    peer *to = peer_table[request->peer];
    if (request->stage == STAGE_QUEUED) {
        send_on_cancelled(request);
        outbox_flush(to);
    } else if ((request->flags & (FLAG_RENDEZVOUS | FLAG_CLEARED | FLAG_CANCELLING)) ==
               FLAG_RENDEZVOUS) {
        request->flags |= FLAG_CANCELLING;
        if (request->stage == STAGE_AWAITING)
            ask_to_cancel(to, request);
    }
}
