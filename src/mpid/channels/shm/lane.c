/* The sender's side of the lanes: lending them to receivers, and filling them. */
#include "machine/profile.h"
#include "mpid/channels/shm/area.h"

/* A lane is fastest when it is too long for the receiver's L2 cache, but each new page costs a
 * fault. So the part in use, its reach, grows only by this fraction of what it carries. */
enum { PASSES_A_PAGE = 32 };

static uint32_t lane_bytes_held(shm_link *link)
{
    /* Acquires: the receiver has finished reading the bytes that it counts. */
    link->lane_taken_seen =
        atomic_load_explicit(&link->out->lane_bytes_taken, memory_order_acquire);
    return link->lane_sent - link->lane_taken_seen;
}

bool lane_borrow(shm_link *link)
{
    shm_endpoint *own = link->own;
    for (int tries = 0; tries < geometry.lane_count; tries++) {
        shm_lane *lane = &own->lanes[own->next_lane];
        own->next_lane = (own->next_lane + 1) % geometry.lane_count;
        if (lane->borrower && lane_bytes_held(lane->borrower) > 0)
            continue;
        if (lane->borrower)
            lane->borrower->lane = NULL;
        lane->borrower = link;
        link->lane = lane;
        return true;
    }
    return false;
}

/* Ranks that share a CPU share its caches too. With 8 ranks on two cores of Zen 5, a halo of
 * 16 KiB takes a third less time if they stay in those. */
static uint32_t longest_reach(void)
{
    if (MPIR_Process.crowded)
        return 0;
    return size_min(geometry.lane_size, profile->lane_reach);
}

shm_lane_data lane_write(shm_link *link, const void *from, size_t length)
{
    const uint32_t size = geometry.lane_size;
    shm_lane *lane = link->lane;
    if (lane->position > lane->reach && lane_bytes_held(link) == 0)
        lane->position = 0;
    length = size_min(length, size_min(size / 2, size - lane->position));
    const uint32_t offset = lane->start + lane->position, taken = size_round_up(length, CACHE_LINE);
    if (link->lane_sent - link->lane_taken_seen + taken > size &&
        lane_bytes_held(link) + taken > size)
        return 0;
    link->lane_sent += taken;
    lane->reach = size_min(lane->reach + taken / PASSES_A_PAGE, longest_reach());
    lane->position = lane->position + taken == size ? 0 : lane->position + taken;
    link->own->is_in_burst = !MPIR_Process.crowded;
    handoff_copy(&link->handoff, link->own->lane_memory + offset, from, length);
    return (uint64_t)offset << 32 | length;
}

bool shm_is_in_burst(const shm_endpoint *own)
{
    return own->is_in_burst;
}
