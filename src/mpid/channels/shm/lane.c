/* The sender's side of the lanes: lending them to receivers, and filling them. */
#include "include/mpir_process.h"
#include "machine/profile.h"
#include "mpid/channels/shm/segment.h"

/* A lane is fastest when it is too long for the receiver's nearest cache, but each new page costs a
 * fault. So its reach grows only by this fraction of what it carries. */
enum { PASSES_A_PAGE = 32 };
/* Little at once, so as not to keep a packet waiting. */
enum { MOST_PREPARED = 128 * KIB, PREPARED_AT_ONCE = KIB };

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

/* Ranks that share a CPU share its cache too. */
static uint32_t longest_reach(void)
{
    if (profile->has_fast_l3)
        return segment.lane_size;
    return MPIR_Process.crowded ? 0 : size_min(segment.lane_size, profile->lane_reach);
}

shm_lane_data lane_write(shm_link *link, const void *from, size_t length)
{
    shm_lane *lane = link->lane;
    if (lane->position > lane->reach && lane_bytes_held(link) == 0)
        lane->position = 0;
    length = size_min(length, size_min(segment.lane_size / 2, segment.lane_size - lane->position));
    const uint32_t offset = lane->start + lane->position, taken = size_round_up(length, CACHE_LINE);
    if (link->lane_sent - link->lane_taken_seen + taken > segment.lane_size &&
        lane_bytes_held(link) + taken > segment.lane_size)
        return 0;
    link->lane_sent += taken;
    lane->reach = size_min(lane->reach + taken / PASSES_A_PAGE, longest_reach());
    lane->position = lane->position + taken == segment.lane_size ? 0 : lane->position + taken;
    lane->burst += taken;
    segment.filled = MPIR_Process.crowded ? NULL : lane;
    handoff_copy(&link->way, segment.own_lanes + offset, from, length);
    return (uint64_t)offset << 32 | length;
}

bool shm_is_in_burst(void)
{
    return segment.filled && segment.filled->burst > 0;
}

/* The next message is expected to be like the last, which may still be on its way. */
static void plan_preparing(shm_lane *lane)
{
    const uint32_t length = size_min(lane->burst, MOST_PREPARED);
    const bool starts_again = lane->position > lane->reach;
    const uint32_t room = starts_again ? lane->position : segment.lane_size;
    lane->prepared = starts_again ? 0 : lane->position;
    lane->to_prepare = size_min(length, room - size_min(lane->burst, room));
    lane->to_prepare = size_min(lane->to_prepare, segment.lane_size - lane->prepared);
    lane->burst = 0;
}

OUT_OF_LINE void lane_prepare(void)
{
    shm_lane *lane = segment.filled;
    if (lane->burst > 0)
        plan_preparing(lane);
    const uint32_t length = size_min(lane->to_prepare, PREPARED_AT_ONCE);
    handoff_prepare(&lane->borrower->way, segment.own_lanes + lane->start + lane->prepared, length);
    lane->prepared += length;
    lane->to_prepare -= length;
    if (lane->to_prepare == 0)
        segment.filled = NULL;
}
