/* Reads the rings. Only those of recent senders are watched; the others ring a doorbell.
 *
 * A sender may miss that its ring has just ceased to be watched, so each review of the watched
 * rings, and each sleep, also looks at every ring that ever was. */
#include <stdlib.h>

#include "mpid/channels/shm/segment.h"

enum { ALWAYS_WATCHED = 4, POLLS_A_REVIEW = 4096, LINES_AHEAD = 3 };

static shm_link **watched, **known;
static int watched_count, known_count;

bool watch_open(void)
{
    free(watched);
    watched = calloc(2 * (size_t)segment.count, sizeof(shm_link *));
    known = watched ? watched + segment.count : NULL;
    return watched != NULL;
}

static inline const shm_line *packet_at(const shm_ring *ring, uint32_t mask, uint32_t position)
{
    const shm_line *line = &ring->lines[position & mask];
    /* Acquires the packet, and its data in the lane. */
    const uint32_t stamp = atomic_load_explicit(&line->stamp, memory_order_acquire);
    return stamp == position + 1 ? line : NULL;
}

static inline const shm_line *next_packet(const shm_link *link)
{
    return packet_at(link->in, segment.ring_lines - 1, link->received);
}

OUT_OF_LINE static bool take_from_lane(shm_link *link, const shm_line *line)
{
    const unsigned char *head = (const unsigned char *)line + PREAMBLE;
    const shm_lane_data data = *(const shm_lane_data *)(head + line->head_size);
    const bool is_enough =
        shm_deliver(link->peer, line->kind, head, link->peer_lanes + lane_data_offset(data),
                    lane_data_length(data));
    link->lane_received += size_round_up(lane_data_length(data), CACHE_LINE);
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

/* Moves `position` past it. Returns the device's hint that it has what it waits for. */
static inline bool take_packet(shm_link *link, const shm_line *line, uint32_t *position)
{
    const unsigned char *head = (const unsigned char *)line + PREAMBLE;
    const size_t length = line->length, head_size = line->head_size;
    if (UNLIKELY(length >= IN_SPILL)) {
        if (length == IN_SPILL)
            return take_from_spill(link, line, position);
        *position += lines_for(head_size + sizeof(shm_lane_data));
        return take_from_lane(link, line);
    }
    /* As a branch, this lets the processor look at the next packet before this one has come. */
    if (LIKELY(head_size + length <= sizeof line->body))
        ++*position;
    else
        *position += lines_for(head_size + length);
    return shm_deliver(link->peer, line->kind, head, head + head_size, length);
}

/* Takes at most a ring's worth, so that one sender cannot keep the others waiting. */
__attribute__((flatten)) OUT_OF_LINE static void drain(shm_link *link, const shm_line *line)
{
    shm_ring *ring = link->in;
    const uint32_t mask = segment.ring_lines - 1;
    uint32_t position = link->received;
    while (!take_packet(link, line, &position) && position - link->received <= mask &&
           (line = packet_at(ring, mask, position)) != NULL)
        /* A stream: where each packet lies is known only from the last, so look ahead. Looking
         * far would take away lines that the sender is about to fill. */
        __builtin_prefetch(&ring->lines[(position + LINES_AHEAD) & mask]);
    link->received = position;
    /* Releases the lines to the sender. */
    atomic_store_explicit(&ring->lines_taken, position, memory_order_release);
    /* Keeps only the compiler from looking first; shm.h says why the processor may. */
    atomic_signal_fence(memory_order_seq_cst);
    if (UNLIKELY(atomic_load_explicit(&link->mailbox->sleep, memory_order_relaxed) & WANTS_ROOM))
        mailbox_wake(link->mailbox);
}

static void set_watched(shm_link *link, bool is_watched)
{
    link->is_watched = is_watched;
    /* A hint to the sender, which orders nothing. */
    atomic_store_explicit(&link->in->watched, is_watched, memory_order_relaxed);
}

static void watch(shm_link *link)
{
    if (link->is_watched)
        return;
    if (!link->is_known)
        known[known_count++] = link;
    link->is_known = true;
    watched[watched_count++] = link;
    set_watched(link, true);
}

OUT_OF_LINE static void answer_doorbell(void)
{
    shm_mailbox *mailbox = segment.mailbox;
    /* Comes before the reading of the bits, so that a caller who is too late rings again. */
    atomic_store(&mailbox->doorbell, 0);
    for (int word = 0; word * 64 < segment.count; word++)
        /* Acquires the callers' first packets. */
        for (uint64_t bits = atomic_exchange(&mailbox->callers[word], 0); bits; bits &= bits - 1)
            watch(segment_link(word * 64 + __builtin_ctzll(bits)));
}

void watch_stragglers(void)
{
    for (int i = 0; known_count > watched_count && i < known_count; i++)
        if (!known[i]->is_watched && next_packet(known[i]))
            watch(known[i]);
}

OUT_OF_LINE static void review(void)
{
    watch_stragglers();
    for (int i = watched_count - 1; i >= 0; i--) {
        shm_link *link = watched[i];
        const bool is_idle = link->received == link->received_at_review && !next_packet(link);
        link->received_at_review = link->received;
        if (is_idle && watched_count > ALWAYS_WATCHED) {
            set_watched(link, false);
            watched[i] = watched[--watched_count];
        }
    }
}

bool shm_poll(void)
{
    /* A hint: answering orders what must be. */
    if (UNLIKELY(atomic_load_explicit(&segment.mailbox->doorbell, memory_order_relaxed)))
        answer_doorbell();
    if (UNLIKELY(++segment.polls % POLLS_A_REVIEW == 0))
        review();
    if (UNLIKELY(segment.bursting))
        ring_prepare_for_burst();
    bool took_any = false;
    for (int i = 0; i < watched_count; i++) {
        const shm_line *line = next_packet(watched[i]);
        if (line) {
            drain(watched[i], line);
            took_any = true;
        }
    }
    if (UNLIKELY(segment.filled) && !took_any)
        lane_prepare();
    return took_any;
}
