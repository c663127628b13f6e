/* The sender's side of the lanes: lending them to receivers, and filling them. */
#include "mpid/channels/shm/segment.h"

/* A lane is fastest when it is too long for the receiver's nearest caches, but each new page costs
 * a fault. So its reach grows only by this fraction of what it carries. */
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
    static int turn;
    for (int tries = 0; tries < segment.lane_count; tries++) {
        shm_lane *lane = &segment.lanes[turn];
        turn = (turn + 1) % segment.lane_count;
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

bool lane_write(shm_link *link, const void *from, size_t length, shm_lane_data *written)
{
    shm_lane *lane = link->lane;
    if (lane->position > lane->reach && lane_bytes_held(link) == 0)
        lane->position = 0;
    const size_t most = size_min(segment.lane_size / 2, segment.lane_size - lane->position);
    const shm_lane_data data = {lane->start + lane->position, size_min(length, most)};
    const uint32_t taken = size_round_up(data.length, CACHE_LINE);
    if (link->lane_sent - link->lane_taken_seen + taken > segment.lane_size &&
        lane_bytes_held(link) + taken > segment.lane_size)
        return false;
    handoff_copy(&link->way, segment.own_lanes + data.offset, from, data.length);
    link->lane_sent += taken;
    lane->reach = size_min(lane->reach + taken / PASSES_A_PAGE, segment.lane_size);
    lane->position = lane->position + taken == segment.lane_size ? 0 : lane->position + taken;
    *written = data;
    return true;
}
