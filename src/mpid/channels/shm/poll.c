/* Reads the rings. Only those of recent senders are watched; the others ring a doorbell.
 *
 * A sender may miss that its ring has just ceased to be watched, so each review of the watched
 * rings, and each sleep, also looks at every ring that ever was. */
#include "mpid/channels/shm/area.h"
#include "mpid/node/wake.h"

/* Polling 63 rings triples the latency of a small message, and a few cost 6%. */
enum { ALWAYS_WATCHED = 4, POLLS_A_REVIEW = 4096 };
enum { LINES_AHEAD = 3 };

static inline const shm_line *packet_at(const shm_ring *ring, uint32_t mask, uint32_t position)
{
    const shm_line *line = &ring->lines[position & mask];
    /* Acquires the packet, and its data in the lane. */
    const uint32_t stamp = atomic_load_explicit(&line->stamp, memory_order_acquire);
    return stamp == position + 1 ? line : NULL;
}

static inline const shm_line *next_packet(const shm_link *link)
{
    return packet_at(link->in, geometry.ring_lines - 1, link->received);
}

/* ---- Taking packets. Each returns the device's hint that it has what it waits for ---- */

OUT_OF_LINE static bool reject(const shm_link *link)
{
    peer_reject(link->peer, "its data lies outside its ring and lanes");
    return true;
}

OUT_OF_LINE static bool take_from_lane(shm_link *link, const shm_line *line)
{
    const unsigned char *head = (const unsigned char *)line + PREAMBLE;
    if (line->head_size > CHANNEL_HEAD_MAX || line->head_size % 8 != 0)
        return reject(link);
    const shm_lane_data data = *(const shm_lane_data *)(head + line->head_size);
    const size_t offset = lane_data_offset(data), length = lane_data_length(data);
    if (offset + length > (size_t)geometry.lane_count * geometry.lane_size)
        return reject(link);
    const bool is_enough =
        shm_deliver(link->peer, line->kind, head, link->peers_lanes + offset, length);
    link->lane_received += size_round_up(length, CACHE_LINE);
    /* Releases the bytes to the sender. */
    atomic_store_explicit(&link->in->lane_bytes_taken, link->lane_received, memory_order_release);
    return is_enough;
}

/* Works on a copy, so that the caller's `position` can stay in a register. */
static inline bool take_from_spill(shm_link *link, const shm_line *marker, uint32_t *position)
{
    uint32_t moved = *position;
    const bool is_enough = spill_take(link, marker, &moved);
    *position = moved;
    return is_enough;
}

/* Moves `position` past the packet. */
static inline bool take_packet(shm_link *link, const shm_line *line, uint32_t *position)
{
    const unsigned char *head = (const unsigned char *)line + PREAMBLE;
    const size_t length = line->length, head_size = line->head_size;
    /* As a branch, this lets the processor look at the next packet before this one has come. */
    if (LIKELY(head_size + length <= sizeof line->body)) {
        ++*position;
    } else if (length == IN_SPILL) {
        return take_from_spill(link, line, position);
    } else if (length == IN_LANE) {
        *position += lines_for(head_size + sizeof(shm_lane_data));
        return take_from_lane(link, line);
    } else {
        *position += lines_for(head_size + length);
        if (UNLIKELY(lines_for(head_size + length) > geometry.most_packet_lines))
            return reject(link);
    }
    return shm_deliver(link->peer, line->kind, head, head + head_size, length);
}

/* Takes at most a ring's worth, so that one sender cannot keep the others waiting. */
__attribute__((flatten)) OUT_OF_LINE static void drain(shm_link *link, const shm_line *line)
{
    shm_ring *ring = link->in;
    const uint32_t mask = geometry.ring_lines - 1;
    uint32_t position = link->received;
    while (!take_packet(link, line, &position) && position - link->received <= mask &&
           (line = packet_at(ring, mask, position)) != NULL)
        /* In a stream, where a packet lies is known only from the one before, so the processor
         * cannot fetch ahead by itself. Fetching far would take lines that the sender is filling.
         */
        __builtin_prefetch(&ring->lines[(position + LINES_AHEAD) & mask]);
    link->received = position;
    /* Releases the lines to the sender. */
    atomic_store_explicit(&ring->lines_taken, position, memory_order_release);
    /* Keeps only the compiler from looking first; node/wake.h says why the processor may. */
    atomic_signal_fence(memory_order_seq_cst);
    if (UNLIKELY(atomic_load_explicit(&link->mailbox->sleep, memory_order_relaxed) & WANTS_ROOM))
        wake_rank(link->mailbox);
}

/* ---- Which rings are watched ---- */

static void set_watched(shm_link *link, bool is_watched)
{
    link->is_watched = is_watched;
    /* A hint to the sender, which orders nothing. */
    atomic_store_explicit(&link->in->watched, is_watched, memory_order_relaxed);
}

static void watch(shm_link *link)
{
    shm_endpoint *own = link->own;
    if (link->is_watched)
        return;
    if (!link->is_known)
        own->known[own->known_count++] = link;
    link->is_known = true;
    own->watched[own->watched_count++] = link;
    set_watched(link, true);
}

static void watch_caller(const shm_endpoint *own, int neighbour)
{
    peer *caller =
        neighbour < node.count ? peer_get(own->home, device.node_ranks[neighbour]) : NULL;
    if (caller && caller->route == ROUTE_SHM && (caller->link || shm_connect(caller)))
        watch(caller->link);
}

OUT_OF_LINE static void answer_doorbell(const shm_endpoint *own, int group)
{
    /* Acquires the callers' first packets. */
    for (uint32_t bits = atomic_exchange(&own->doorbells[group].callers[own->number], 0); bits;
         bits &= bits - 1)
        watch_caller(own, group * GROUP_SIZE + __builtin_ctz(bits));
}

void shm_watch_all(shm_endpoint *own)
{
    for (int i = 0; own->known_count > own->watched_count && i < own->known_count; i++)
        if (!own->known[i]->is_watched && next_packet(own->known[i]))
            watch(own->known[i]);
}

OUT_OF_LINE static void review(shm_endpoint *own)
{
    shm_watch_all(own);
    for (int i = own->watched_count - 1; i >= 0; i--) {
        shm_link *link = own->watched[i];
        const bool is_idle = link->received == link->received_at_review && !next_packet(link);
        link->received_at_review = link->received;
        if (is_idle && own->watched_count > ALWAYS_WATCHED) {
            set_watched(link, false);
            own->watched[i] = own->watched[--own->watched_count];
        }
    }
}

bool shm_poll(shm_endpoint *own)
{
    /* A hint: answering orders what must be. */
    for (int group = 0; group < node.group_count; group++)
        if (UNLIKELY(atomic_load_explicit(&own->doorbells[group].callers[own->number],
                                          memory_order_relaxed)))
            answer_doorbell(own, group);
    if (UNLIKELY(++own->polls % POLLS_A_REVIEW == 0))
        review(own);
    if (UNLIKELY(own->bursting))
        ring_prepare_for_burst(own);
    bool took_any = false;
    for (int i = 0; i < own->watched_count; i++) {
        const shm_line *line = next_packet(own->watched[i]);
        if (line) {
            drain(own->watched[i], line);
            took_any = true;
        }
    }
    own->is_in_burst &= took_any;
    return took_any;
}
