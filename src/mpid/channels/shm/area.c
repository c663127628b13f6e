/* Lays out and maps an endpoint's area, and makes the links in it. */
#include "mpid/channels/shm/area.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "machine/copy.h"
#include "machine/profile.h"
#include "mpid/core/settings.h"
#include "mpid/node/heap.h"

/* With more ranks than these, lanes and then rings get smaller, to bound the memory of a rank. */
enum { FEW_RANKS = 4, SEVERAL_RANKS = 9, MANY_RANKS = 64 };

shm_geometry geometry;

/* ---- Where things are ---- */

/* The ranks' settings may differ, so all adopt those of the first to come. They fit one word: the
 * ring's lines in its high half, and the lane's size in its low half. A lane is whole pages, which
 * leaves the lowest byte for the processor's profile. */
static void agree_on_sizes(void)
{
    const int shift = node.count > MANY_RANKS;
    /* Ranks that share a CPU seldom find a lane empty, and so use all of its pages. */
    const int lane_shift =
        node.count > SEVERAL_RANKS || MPIR_Process.crowded ? 3 : node.count > FEW_RANKS;
    const uint64_t ring_lines = 1U << (31 - __builtin_clz(settings.ring_size / CACHE_LINE) - shift);
    const uint64_t lane_size = size_round_up(settings.lane_size >> lane_shift, (size_t)4 * KIB);
    const uint64_t own = ring_lines << 32 | lane_size | profile_row();
    uint64_t agreed = 0;
    /* Orders nothing: the word is all that is agreed on. */
    if (atomic_compare_exchange_strong(&node.header->geometry, &agreed, own))
        agreed = own;
    geometry.ring_lines = agreed >> 32;
    geometry.lane_size = (uint32_t)agreed & ~UINT8_MAX;
    profile_adopt((uint8_t)agreed);
}

static void lay_out(void)
{
    const size_t count = (size_t)node.count, page = (size_t)getpagesize();
    agree_on_sizes();
    geometry.most_packet_lines = size_min(geometry.ring_lines / 4, 64);
    geometry.lane_count = (int)size_min(count - 1, MOST_LANES);
    const size_t lines = geometry.ring_lines + geometry.most_packet_lines;
    geometry.rings_at = size_round_up(count * sizeof(shm_control), page);
    geometry.ring_size = sizeof(shm_ring) + lines * CACHE_LINE;
    geometry.lanes_at =
        size_round_up(geometry.rings_at + count * count * geometry.ring_size, page) + COPY_SKEW;
    const size_t lanes = count * geometry.lane_count * geometry.lane_size;
    geometry.area_size = size_round_up(geometry.lanes_at + lanes, page);
    node.heap_start += geometry.area_size;
}

static shm_ring *ring_between(const shm_endpoint *own, int sender, int receiver)
{
    const size_t number = (size_t)receiver * node.count + sender;
    return (shm_ring *)(own->area + geometry.rings_at + number * geometry.ring_size);
}

static char *lanes_of(const shm_endpoint *own, int neighbour)
{
    return own->area + geometry.lanes_at +
           (size_t)neighbour * geometry.lane_count * geometry.lane_size;
}

/* ---- Opening ---- */

/* The first rank that needs the area takes it from the heap. The file's lock keeps the others from
 * doing the same meanwhile, and orders the key. */
static int find_in_heap(int number, uint64_t *key)
{
    _Atomic uint64_t *known = &node.header->areas[number];
    int error = MPID_SUCCESS;
    while (lockf(node.fd, F_LOCK, 0) != 0)
        if (errno != EINTR)
            return MPID_Error(MPID_ERR_OTHER, "cannot lock shared memory: %s", strerror(errno));
    if (!(*key = atomic_load(known)) && !(error = heap_extend(geometry.area_size, key)))
        atomic_store(known, *key);
    if (lockf(node.fd, F_ULOCK, 0) != 0)
        return MPID_Error(MPID_ERR_OTHER, "cannot unlock shared memory: %s", strerror(errno));
    return error;
}

static int map_area(int number, void **area)
{
    if (geometry.area_size == 0)
        lay_out();
    uint64_t key = node.heap_start - geometry.area_size;
    TRY(number == 0 ? node_grow(node.heap_start) : find_in_heap(number, &key));
    return node_map_sparse(key, geometry.area_size, area);
}

int shm_open_endpoint(endpoint *home)
{
    if (home->shm || node.count == 1)
        return MPID_SUCCESS;
    void *area = NULL;
    TRY(map_area(home->number, &area));
    shm_endpoint *own = aligned_alloc(APART, sizeof *own);
    shm_link **lists = calloc(2 * (size_t)node.count, sizeof(shm_link *));
    if (!own || !lists) {
        free(own);
        free(lists);
        munmap(area, geometry.area_size);
        return MPID_Error(MPID_ERR_NO_MEM, "out of memory for links to %d ranks", node.count);
    }
    *own = (shm_endpoint){.doorbells = node_doorbells_of(node.self),
                          .number = home->number,
                          .watched = lists,
                          .known = lists + node.count,
                          .home = home,
                          .area = area,
                          .control = (shm_control *)area + node.self};
    own->lane_memory = lanes_of(own, node.self);
    for (int i = 0; i < geometry.lane_count; i++)
        own->lanes[i].start = i * geometry.lane_size;
    home->shm = own;
    return MPID_SUCCESS;
}

OUT_OF_LINE bool shm_connect(peer *other)
{
    shm_endpoint *own = other->endpoint->shm;
    const int index = other->neighbour;
    shm_link *link = aligned_alloc(CACHE_LINE, size_round_up(sizeof *link, CACHE_LINE));
    if (!link) {
        device_fail(MPID_Error(MPID_ERR_NO_MEM, "out of memory for another peer"));
        return false;
    }
    *link = (shm_link){.out = ring_between(own, node.self, index),
                       .in = ring_between(own, index, node.self),
                       .mailbox = &node.mailboxes[index],
                       .blanked = geometry.ring_lines,
                       .send_bound = geometry.ring_lines,
                       .peer = other,
                       .own = own,
                       .peers_lanes = lanes_of(own, index),
                       .peers_control = (shm_control *)own->area + index,
                       .doorbell =
                           &node_doorbells_of(index)[node.self / GROUP_SIZE].callers[own->number]};
    other->link = link;
    other->ring_bound = other->error ? 0 : size_min(ring_small_limit(), settings.eager_limit) + 1;
    other->small_bound = other->ring_bound;
    return true;
}

/* ---- Claim words ---- */

int shm_claim_lend(shm_link *link)
{
    uint16_t *borrowers = link->own->claim_borrowers;
    for (int number = 0; number < CLAIM_WORDS; number++) {
        if (borrowers[number] == 0) {
            borrowers[number] = (uint16_t)(link->peer->neighbour + 1);
            return number;
        }
    }
    return -1;
}

bool shm_claim_take_back(shm_link *link, int64_t number)
{
    uint16_t *borrowers = link->own->claim_borrowers;
    if (number < 0 || number >= CLAIM_WORDS || borrowers[number] != link->peer->neighbour + 1)
        return false;
    borrowers[number] = 0;
    return true;
}

_Atomic uint64_t *shm_own_claim(const shm_link *link, int number)
{
    return &link->own->control->claims[number];
}

_Atomic uint64_t *shm_peers_claim(const shm_link *link, int number)
{
    return &link->peers_control->claims[number];
}
