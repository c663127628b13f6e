#include "mpid/pull.h"

#include "mpid/claim.h"
#include "mpid/outbox.h"
#include "mpid/receive.h"
#include "mpid/request.h"
#include "mpid/send.h"

/* A sender that has chosen the lane knows it to be faster, so the receiver waits for it to be
 * silent, and starts small in case it comes back. */
enum { LOOK_INTERVAL_NS = 2000, FIRST_PULL = 256 * KIB, LARGEST_PULL = 4 * MIB };
enum { HEAD_START = 4 * KIB };
/* Nothing else moves while the kernel copies. */
enum { LARGEST_WHOLE = 16 * MIB };

MPID_Link pullable = LIST_EMPTY_AT(pullable);

static _Atomic uint64_t *word_of(const MPID_Request *request)
{
    return shm_word(peer_table[request->peer]->link, request->transfer.claim);
}

static bool copy_mapped(MPID_Request *request, uint64_t key, claim_range range)
{
    const size_t length = range.end - range.begin;
    const void *source = shm_view(key + range.begin, length);
    if (!source)
        return false;
    MPID_Unpack(&request->data, range.begin, source, length);
    stats.bytes_mapped += length;
    return true;
}

static bool copy_through_kernel(MPID_Request *request, claim_range range)
{
    shm_link *link = peer_table[request->peer]->link;
    const size_t length = range.end - range.begin;
    if (!shm_can_pull(link) || !shm_pull(link, (char *)request->data.base + range.begin,
                                         request->transfer.address + range.begin, length))
        return false;
    stats.bytes_pulled += length;
    return true;
}

/* Returns how much it copied. What it cannot read, it asks the sender for, and claims no more. */
static size_t copy_range(MPID_Request *request, claim_range range)
{
    peer *from = peer_table[request->peer];
    if (request->transfer.key ? copy_mapped(request, request->transfer.key, range)
                              : copy_through_kernel(request, range)) {
        const packet_pulled pulled = {request->transfer.partner, range.end - range.begin};
        outbox_control(from, PACKET_PULLED, &pulled, sizeof pulled);
        return pulled.bytes;
    }
    const packet_resend resend = {request->transfer.partner, range.begin, range.end};
    outbox_control(from, PACKET_RESEND, &resend, sizeof resend);
    request_move(request, STAGE_RECEIVING, &receiving);
    return 0;
}

/* Then the sender has a message of ours to fetch, and no time for half of its own. */
static bool is_exchange(const MPID_Request *request)
{
    return !list_is_empty(&awaiting_sends) &&
           request_of(awaiting_sends.previous)->peer == request->peer;
}

static void start_clock(MPID_Request *request)
{
    request->transfer.matched_at = clock_now_ns();
    request->transfer.half_ns = 0;
}

static bool copy_whole(MPID_Request *request, const packet_offer *offer)
{
    const claim_range all = {0, request->status.bytes};
    request->transfer.key = offer->key;
    if (offer->key)
        return copy_mapped(request, offer->key, all);
    if (!offer->by_kernel || request->data.layout || all.end > LARGEST_WHOLE ||
        !is_exchange(request))
        return false;
    request->transfer.address = offer->address;
    start_clock(request);
    return copy_through_kernel(request, all);
}

bool pull_whole(MPID_Request *request, const packet_offer *offer)
{
    if (!copy_whole(request, offer))
        return false;
    request->flags |= FLAG_READ_WHOLE;
    return true;
}

/* A little more than half, since the sender must first hear of it, and then say that it is done. */
static size_t own_half(size_t length)
{
    const size_t half = length / 2 + size_min(length / 16, HEAD_START);
    return size_min(half / CACHE_LINE * CACHE_LINE, CLAIM_AT_ONCE);
}

bool pull_prepare(MPID_Request *request, peer *from, const packet_offer *offer)
{
    if (offer->claim == SHM_NO_WORD || request->data.layout ||
        (!offer->key && !shm_can_pull(from->link)))
        return false;
    /* If each side is to copy half, ours is set aside at once. */
    const bool copies_half = offer->key || offer->by_kernel;
    const size_t length = request->status.bytes;
    const size_t share = copies_half ? own_half(length) : 0;
    request->transfer.begin = length - share;
    request->transfer.end = length;
    request->transfer.address = offer->address;
    request->transfer.key = offer->key;
    start_clock(request);
    request->transfer.step = copies_half ? CLAIM_AT_ONCE : FIRST_PULL;
    request->flags |= FLAG_DIVIDES | (copies_half ? FLAG_PULLS_AT_ONCE : 0);
    claim_open(word_of(request), offer->prefix, length - share);
    return true;
}

void pull_allow(MPID_Request *request)
{
    if (!(request->flags & FLAG_DIVIDES))
        return;
    request_move(request, STAGE_RECEIVING, &pullable);
    peer_table[request->peer]->next_look = clock_now_ns() + LOOK_INTERVAL_NS;
}

size_t pull_first_share(MPID_Request *request)
{
    const claim_range range = {request->transfer.begin, request->transfer.end};
    if (range.begin == range.end)
        return 0;
    const size_t copied = copy_range(request, range);
    if (copied > 0 && !request->transfer.key) {
        const uint64_t ns = clock_now_ns() - request->transfer.matched_at;
        request->transfer.half_ns = size_min(ns * size_max(range.end / 2 / copied, 1), UINT32_MAX);
    }
    return copied;
}

/* Messages that were matched together take turns, so each is timed from the end of the last. They
 * may also end together, but none has cost less than the copy of our half. */
static place_report time_message(peer *from, const MPID_Request *request)
{
    const uint64_t last = from->last_taken_at, now = clock_now_ns();
    const uint64_t start = size_max(request->transfer.matched_at, last);
    from->last_taken_at = now;
    return (place_report){.transfer_ns = size_max(now - start, request->transfer.half_ns),
                          .period_ns = size_max(now - last, request->transfer.half_ns),
                          .length = request->status.bytes,
                          .by_kernel = request->flags & (FLAG_PULLS_AT_ONCE | FLAG_READ_WHOLE),
                          .is_exchange = request->flags & FLAG_READ_WHOLE};
}

void pull_report(const MPID_Request *request)
{
    peer *from = peer_table[request->peer];
    packet_taken taken = {.sender =
                              request->flags & FLAG_READ_WHOLE ? request->transfer.partner : 0,
                          .claim = request->transfer.claim};
    if (from->route == ROUTE_SHM && !request->transfer.key &&
        request->status.bytes >= PLACE_LEAST_LENGTH)
        taken.report = time_message(from, request);
    outbox_control(from, PACKET_TAKEN, &taken, sizeof taken);
}

static bool is_silent(peer *from, uint64_t now)
{
    if (now < from->next_look)
        return false;
    if (!shm_is_sending(from->link))
        return true;
    from->next_look = now + LOOK_INTERVAL_NS;
    return false;
}

OUT_OF_LINE bool pull_progress(void)
{
    const uint64_t now = clock_now_ns();
    LIST_FOR_EACH (link, &pullable) {
        MPID_Request *request = request_of(link);
        peer *from = peer_table[request->peer];
        const bool takes_over = !(request->flags & FLAG_PULLS_AT_ONCE);
        if (takes_over && !is_silent(from, now))
            return false;
        const claim_range range = claim_back(word_of(request), request->transfer.step);
        if (range.begin == range.end) {
            request_move(request, STAGE_RECEIVING, &receiving);
            continue;
        }
        if (takes_over)
            request->transfer.step = size_min(2 * (size_t)request->transfer.step, LARGEST_PULL);
        receive_count(request, copy_range(request, range));
        return true;
    }
    return false;
}
