/* A ring is prepared for another burst after a burst, and not after the single packets that follow
 * it. The linker drops all but the sender's side. */
// test: abis=mpich sources=mpid/channels/shm/send.c flags=-ffunction-sections,-Xlinker,--gc-sections
#include "machine/copy.h"
#include "mpid/channels/shm/area.h"
#include "mpid/node/wake.h"
#undef COUNT_OF
#include "device/never_called.h"

enum { RING_LINES = 256, PACKET_LINES = 32, LONGEST = 1000 };

shm_geometry geometry = {.ring_lines = RING_LINES, .most_packet_lines = PACKET_LINES};
node_state node;

/* NOLINTBEGIN(misc-unused-parameters) */
NEVER_CALLED(void wake_rank(mailbox *sleeper))
NEVER_CALLED(bool spill_has_closed(shm_link *link))
/* NOLINTEND(misc-unused-parameters) */

void copy_long(void *to, const void *from, size_t length)
{
    memcpy(to, from, length);
}

/* Sends packets to a receiver that keeps up, and then polls. Returns whether they were a burst. */
static bool is_burst(shm_link *link, int packets, size_t length)
{
    static const char data[LONGEST];
    for (int i = 0; i < packets; i++) {
        CHECK(shm_send_small(link, 0, (MPID_Envelope){0}, data, length));
        link->out->lines_taken = link->sent;
    }
    link->own->polls++;
    if (!link->own->bursting)
        return false;
    ring_prepare_for_burst(link->own);
    return true;
}

int main(void)
{
    static mailbox receivers;
    const size_t size = sizeof(shm_ring) + (RING_LINES + PACKET_LINES) * sizeof(shm_line);
    shm_ring *ring = aligned_alloc(APART, size);
    CHECK(ring);
    memset(ring, 0, size);
    ring->watched = true;
    shm_endpoint own = {0};
    shm_link link = {.out = ring, .mailbox = &receivers, .own = &own};
    link.blanked = link.send_bound = RING_LINES;
    for (size_t length = 0; length <= LONGEST; length += 8) {
        CHECK(is_burst(&link, 2 * RING_LINES, length));
        for (int packet = 0; packet < RING_LINES; packet++)
            CHECK(!is_burst(&link, 1, length));
    }
    free(ring);
    return 0;
}
