/* No line of a node's memory has more than 16 writers when 192 ranks each ring one rank's doorbell,
 * yield a CPU of their own, fall asleep, wake up and end. The test plays each rank in turn, and
 * sees which lines it changes.
 */
// test: abis=mpich sources=mpid/channels/shm/send.c,mpid/node/wake.c,mpid/node/life.c flags=-ffunction-sections,-Xlinker,--gc-sections
#include <sched.h>

#include "machine/copy.h"
#include "mpid/channels/shm/area.h"
#include "mpid/node/life.h"
#include "mpid/node/wake.h"
#undef COUNT_OF
#include "device/never_called.h"

enum { RANKS = 192, GROUPS = (RANKS - 1) / GROUP_SIZE + 1, RING_LINES = 16, MOST_WRITERS = 16 };

static struct {
    node_header header;
    mailbox mailboxes[RANKS];
    doorbell doorbells[GROUPS]; /* rank 0's */
} shared, before;

enum { LINES = sizeof shared / CACHE_LINE };
static int writers[LINES], last_writer[LINES];

shm_geometry geometry = {.ring_lines = RING_LINES, .most_packet_lines = 1};
node_state node = {
    .header = &shared.header, .mailboxes = shared.mailboxes, .count = RANKS, .group_count = GROUPS};

/* NOLINTBEGIN(misc-unused-parameters) */
NEVER_CALLED(bool spill_has_closed(shm_link *link))
NEVER_CALLED(void copy_long(void *to, const void *from, size_t length))
/* NOLINTEND(misc-unused-parameters) */

int sched_getcpu(void)
{
    return node.self;
}

/* Returns how many lines have changed since the last call. */
static int note_writes(void)
{
    int changed = 0;
    for (size_t line = 0; line < LINES; line++) {
        char *old = (char *)&before + line * CACHE_LINE, *new = (char *)&shared + line *CACHE_LINE;
        if (memcmp(old, new, CACHE_LINE) == 0)
            continue;
        memcpy(old, new, CACHE_LINE);
        changed++;
        writers[line] += last_writer[line] != node.self + 1;
        last_writer[line] = node.self + 1;
        CHECK(writers[line] <= MOST_WRITERS);
    }
    return changed;
}

static void send_first_packet(void)
{
    static _Alignas(APART) char ring[sizeof(shm_ring) + (RING_LINES + 1) * sizeof(shm_line)];
    shm_link link = {.out = (shm_ring *)ring,
                     .mailbox = shared.mailboxes,
                     .blanked = RING_LINES,
                     .send_bound = RING_LINES,
                     .doorbell = shared.doorbells[node.self / GROUP_SIZE].callers};
    CHECK(shm_send_small(&link, 0, (MPID_Envelope){0}, "", 0));
}

int main(void)
{
    for (node.self = 0; node.self < RANKS; node.self++) {
        node.own_mailbox = &shared.mailboxes[node.self];
        send_first_packet();
        CHECK_EQ(note_writes(), 1);
        node_leave_cpu(1);
        CHECK_EQ(note_writes(), 1);
        wake_announce_sleep(false, NULL);
        CHECK_EQ(note_writes(), 2);
        CHECK(node_has_sleeper() && node_resting() == node.self + 1);
        wake_set(NULL);
        CHECK_EQ(note_writes(), 1); /* a waker writes only the sleeper's mailbox */
        CHECK_EQ(node_resting(), node.self);
        CHECK(wake_end_sleep() && !node_has_sleeper());
        life_set_phase(PHASE_ENDED);
        CHECK(note_writes() >= 2);
    }
    CHECK_EQ(node_resting(), RANKS);
    return 0;
}
