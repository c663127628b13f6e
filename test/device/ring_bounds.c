/* A neighbour's packet whose data would lie outside its ring, its lanes or its spill area fails the
 * link and is not delivered. One that just fits is. The linker drops all but the receiver's side.
 */
// test: abis=mpich sources=mpid/channels/shm/poll.c,mpid/channels/shm/spill.c flags=-ffunction-sections,-Xlinker,--gc-sections
#include <sys/mman.h>

#include "mpid/channels/shm/area.h"
#include "mpid/node/heap.h"
#include "mpid/node/wake.h"
#undef COUNT_OF
#include "device/never_called.h"

enum { RING_LINES = 128, PACKET_LINES = 32, LANE_SIZE = 4096, HEAD = 16 };
enum { SPILL_KEY = 4096, SPILL_SIZE = 16 << 20, SPILL_LINES = SPILL_SIZE / CACHE_LINE };

shm_geometry geometry = {RING_LINES, PACKET_LINES, LANE_SIZE, .lane_count = 1};
node_state node = {.count = 2};
device_state device;

static shm_ring *ring;
static shm_line *spill;
static int delivered, rejected;

/* ---- The rest of the device ---- */

bool shm_deliver(peer *from, uint8_t kind, const void *head, const void *data, size_t length)
{
    (void)from, (void)kind, (void)head, (void)data, (void)length;
    delivered++;
    return true;
}

void peer_reject(peer *from, const char *what)
{
    CHECK(from && strstr(what, "outside"));
    rejected++;
}

bool heap_has(uint64_t key, size_t length)
{
    return key == SPILL_KEY && length <= SPILL_SIZE;
}

int node_map_sparse(uint64_t offset, size_t size, void **memory)
{
    CHECK(heap_has(offset, size));
    *memory = spill;
    return MPID_SUCCESS;
}

/* NOLINTBEGIN(misc-unused-parameters) */
NEVER_CALLED(void peer_fail(peer *other, int error))
NEVER_CALLED(peer *peer_create(endpoint *home, int id))
NEVER_CALLED(bool shm_connect(peer *other))
NEVER_CALLED(void wake_rank(mailbox *sleeper))
NEVER_CALLED(void ring_prepare_for_burst(shm_endpoint *own))
/* NOLINTEND(misc-unused-parameters) */

/* ---- Packets. Each function returns whether its packet was delivered ---- */

static bool receive(uint8_t head_size, uint16_t length)
{
    static char lanes[LANE_SIZE];
    static mailbox neighbours;
    static peer neighbour;
    shm_link link = {.in = ring, .mailbox = &neighbours, .peer = &neighbour, .peers_lanes = lanes};
    shm_link *watched = &link;
    shm_endpoint own = {.watched = &watched, .watched_count = 1};
    link.own = &own;
    ring->lines[0].head_size = head_size;
    ring->lines[0].length = length;
    ring->lines[0].stamp = 1;
    delivered = rejected = 0;
    CHECK(shm_poll(&own));
    CHECK_EQ(delivered + rejected, 1);
    return delivered;
}

static bool receive_from_lane(uint8_t head_size, uint32_t offset, uint32_t length)
{
    const shm_lane_data data = (uint64_t)offset << 32 | length;
    memcpy((char *)ring->lines + PREAMBLE + head_size, &data, sizeof data);
    return receive(head_size, IN_LANE);
}

/* Lines are numbered from 1. */
static bool receive_from_spill(uint64_t key, uint32_t number, uint16_t length)
{
    if (number >= 1 && number <= SPILL_LINES)
        spill[number - 1] = (shm_line){.head_size = HEAD, .length = length};
    memcpy(ring->lines[0].body, &key, sizeof key);
    memcpy(ring->lines[0].body + sizeof key, &number, sizeof number);
    return receive(0, IN_SPILL);
}

static void *map(size_t size)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(memory != MAP_FAILED);
    return memory;
}

int main(void)
{
    ring = map(sizeof *ring + (RING_LINES + PACKET_LINES) * sizeof(shm_line));
    spill = map(SPILL_SIZE);
    enum { IN_RING = PACKET_LINES * CACHE_LINE - PREAMBLE - HEAD };
    CHECK(receive(HEAD, IN_RING));
    CHECK(!receive(HEAD, IN_RING + 1));
    CHECK(!receive(HEAD, IN_SPILL - 1));

    CHECK(receive_from_lane(HEAD, 64, LANE_SIZE - 64));
    CHECK(!receive_from_lane(HEAD, 64, LANE_SIZE - 63));
    CHECK(!receive_from_lane(HEAD, UINT32_MAX, 2));
    CHECK(!receive_from_lane(HEAD + 1, 0, 8));
    CHECK(!receive_from_lane(CHANNEL_HEAD_MAX + 8, 0, 8));

    enum { IN_LINE = CACHE_LINE - PREAMBLE - HEAD };
    CHECK(receive_from_spill(SPILL_KEY, SPILL_LINES, IN_LINE));
    CHECK(!receive_from_spill(SPILL_KEY, SPILL_LINES, IN_LINE + 1));
    CHECK(!receive_from_spill(SPILL_KEY, SPILL_LINES + 1, 0));
    CHECK(!receive_from_spill(SPILL_KEY, 0, 0));
    CHECK(!receive_from_spill(SPILL_KEY + 1, 1, 0));
    return 0;
}
