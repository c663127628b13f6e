#include "mpid/pull.h"

#include "mpid/claim.h"
#include "mpid/outbox.h"
#include "mpid/receive.h"
#include "mpid/request.h"

/* The kernel's copy is slower than two through a lane, so it waits for the sender to be silent,
 * and starts small in case the sender comes back. */
enum { LOOK_INTERVAL_NS = 2000, LARGEST_PULL = 4 * MIB };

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
    request->flags |= FLAG_HELPED;
    if (request->transfer.key ? copy_mapped(request, request->transfer.key, range)
                              : copy_through_kernel(request, range))
        return range.end - range.begin;
    const packet_resend resend = {request->transfer.partner, range.begin, range.end};
    outbox_control(peer_table[request->peer], PACKET_RESEND, &resend, sizeof resend);
    request_move(request, STAGE_RECEIVING, &receiving);
    return 0;
}

bool pull_whole(MPID_Request *request, const packet_offer *offer)
{
    if (!offer->key || !copy_mapped(request, offer->key, (claim_range){0, request->status.bytes}))
        return false;
    request->flags |= FLAG_HELPED;
    return true;
}

bool pull_prepare(MPID_Request *request, peer *from, const packet_offer *offer)
{
    if (offer->claim == SHM_NO_WORD || request->data.layout ||
        (!offer->key && !shm_can_pull(from->link)))
        return false;
    /* Between two buffers in shared memory each side copies half, so ours is set aside at once. */
    const size_t length = request->status.bytes;
    const size_t share =
        offer->key ? size_min(length / 2 / CACHE_LINE * CACHE_LINE, CLAIM_MAPPED) : 0;
    request->transfer.begin = length - share;
    request->transfer.end = length;
    request->transfer.address = offer->address;
    request->transfer.key = offer->key;
    request->transfer.step = offer->key ? CLAIM_MAPPED : CLAIM_KERNEL;
    /* A sender that wrote its share of the last message through the kernel will do so again. */
    request->flags |= FLAG_DIVIDES | (offer->key || from->has_placed ? FLAG_PULLS_AT_ONCE : 0);
    from->has_placed = false;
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
    return range.begin < range.end ? copy_range(request, range) : 0;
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
            request->transfer.step = size_min(2 * request->transfer.step, LARGEST_PULL);
        receive_count(request, copy_range(request, range));
        return true;
    }
    return false;
}
