/* Lays out and maps the node's memory. */
#include "mpid/channels/shm/segment.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <unistd.h>

#include "include/mpid.h"
#include "machine/profile.h"
#include "mpid/settings.h"
#include "pmi/pmi.h"

/* With more ranks than these, lanes and then rings get smaller, to bound the memory of a rank. */
enum { FEW_RANKS = 4, MANY_RANKS = 64 };

shm_segment segment;

static struct {
    size_t mailboxes, rings, ring_size, lanes;
} layout;
static int *local_peers;
static uint64_t token;

static bool is_over_limit(int resource, uint64_t size)
{
    struct rlimit limit;
    return getrlimit(resource, &limit) == 0 && size > limit.rlim_cur;
}

int segment_grow(uint64_t size)
{
    /* The kernel would answer with SIGXFSZ. */
    if (is_over_limit(RLIMIT_FSIZE, size))
        return MPID_Error(MPID_ERR_NO_MEM,
                          "%llu bytes of shared memory are over the limit on file "
                          "size (ulimit -f)",
                          (unsigned long long)size);
    /* Unlike ftruncate, this cannot undo another rank's growth. */
    while (fallocate(segment.fd, 0, (off_t)size - 1, 1) != 0)
        if (errno != EINTR)
            return MPID_Error(MPID_ERR_NO_MEM, "cannot grow shared memory to %llu bytes: %s",
                              (unsigned long long)size, strerror(errno));
    return MPID_SUCCESS;
}

int segment_map(uint64_t offset, size_t size, void **memory)
{
    void *mapped = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, segment.fd, (off_t)offset);
    if (mapped == MAP_FAILED)
        return MPID_Error(MPID_ERR_NO_MEM, "cannot map %zu bytes of shared memory: %s", size,
                          strerror(errno));
    *memory = mapped;
    return MPID_SUCCESS;
}

/* The ranks' settings may differ, so all adopt those of the first to come. */
static int agree_on_geometry(void)
{
    const int shift = segment.count > MANY_RANKS;
    const int lane_shift = (segment.count > FEW_RANKS) + 2 * shift;
    const uint64_t ring_lines = 1U << (31 - __builtin_clz(settings.ring_size / CACHE_LINE) - shift);
    const uint64_t lane_size = size_round_up(settings.lane_size >> lane_shift, (size_t)4 * KIB);
    uint64_t geometry = 0;
    void *memory = NULL;
    TRY(segment_grow(sizeof(shm_node)));
    TRY(segment_map(0, sizeof(shm_node), &memory));
    /* A lane is whole pages, which leaves the low byte for the processor's profile. */
    const uint64_t own = ring_lines << 32 | lane_size | profile_row();
    /* Orders nothing: the word is all that is agreed on. */
    if (atomic_compare_exchange_strong(&((shm_node *)memory)->geometry, &geometry, own))
        geometry = own;
    munmap(memory, sizeof(shm_node));
    segment.ring_lines = geometry >> 32;
    segment.lane_size = (uint32_t)geometry & ~UINT8_MAX;
    profile_adopt((uint8_t)geometry);
    return MPID_SUCCESS;
}

static void lay_out(void)
{
    const size_t count = (size_t)segment.count, page = (size_t)sysconf(_SC_PAGESIZE);
    segment.max_packet_lines = size_min(segment.ring_lines / 4, 64);
    segment.lane_count = (int)size_min(count - 1, MAX_LANES);
    const size_t lines = segment.ring_lines + segment.max_packet_lines;
    layout.mailboxes = sizeof(shm_node);
    layout.rings = size_round_up(layout.mailboxes + count * sizeof(shm_mailbox), page);
    layout.ring_size = sizeof(shm_ring) + lines * CACHE_LINE;
    layout.lanes = size_round_up(layout.rings + count * count * layout.ring_size, page);
    const size_t lanes = count * segment.lane_count * segment.lane_size;
    segment.size = size_round_up(layout.lanes + lanes, page);
}

shm_mailbox *segment_mailbox(int index)
{
    return (shm_mailbox *)((char *)segment.node + layout.mailboxes) + index;
}

static shm_ring *ring_between(int sender, int receiver)
{
    const size_t number = (size_t)receiver * segment.count + sender;
    return (shm_ring *)((char *)segment.node + layout.rings + number * layout.ring_size);
}

static char *lanes_of(int index)
{
    return (char *)segment.node + layout.lanes +
           (size_t)index * segment.lane_count * segment.lane_size;
}

static void add_own_cpus(void)
{
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        memset(&allowed, 0xff, sizeof allowed);
    for (int word = 0; word < MAX_CPUS / 64; word++) {
        uint64_t bits = 0;
        for (int bit = 0; bit < 64; bit++)
            bits |= (uint64_t)(CPU_ISSET(word * 64 + bit, &allowed) != 0) << bit;
        /* Both only count, and order nothing. */
        bits &= ~atomic_fetch_or_explicit(&segment.node->cpus[word], bits, memory_order_relaxed);
        atomic_fetch_add_explicit(&segment.node->cpu_count, __builtin_popcountll(bits),
                                  memory_order_relaxed);
    }
}

static void introduce_self(void)
{
    if (getrandom(&token, sizeof token, GRND_NONBLOCK) != sizeof token)
        token = clock_now_ns();
    segment.mailbox->token = token;
    segment.mailbox->token_at = (uintptr_t)&token;
    /* Releases the token to those who will read our memory. */
    atomic_store_explicit(&segment.mailbox->pid, getpid(), memory_order_release);
    /* Under Yama, lets the launcher's other descendants do so. Fails harmlessly elsewhere. */
    if (settings.kernel_copy && segment.count > 1)
        prctl(PR_SET_PTRACER, (unsigned long)pmi_launcher_pid(), 0UL, 0UL, 0UL);
    add_own_cpus();
}

int segment_index_of(int peer)
{
    int low = 0;
    for (int high = segment.count; high - low > 1;) {
        const int middle = (low + high) / 2;
        *(local_peers[middle] <= peer ? &low : &high) = middle;
    }
    return local_peers[low] == peer ? low : -1;
}

static int allocate_links(const int *peers)
{
    const size_t count = (size_t)segment.count;
    local_peers = malloc(count * sizeof *local_peers);
    segment.links = calloc(count, sizeof *segment.links);
    if (!local_peers || !segment.links || !watch_open()) {
        free(local_peers);
        free(segment.links);
        return MPID_Error(MPID_ERR_NO_MEM, "out of memory for links to %zu ranks", count);
    }
    memcpy(local_peers, peers, count * sizeof *local_peers);
    return MPID_SUCCESS;
}

int shm_open_node(int fd, const int *peers, int count, int self)
{
    if (segment.mailbox)
        return MPID_SUCCESS;
    if (count > MAX_LOCAL_RANKS)
        return MPID_Error(MPID_ERR_OTHER, "%d ranks on one node are more than the %d allowed",
                          count, MAX_LOCAL_RANKS);
    segment = (shm_segment){.fd = fd, .count = count};
    void *memory = NULL;
    TRY(agree_on_geometry());
    lay_out();
    TRY(segment_grow(segment.size));
    TRY(segment_map(0, segment.size, &memory));
    const int error = allocate_links(peers);
    if (error != MPID_SUCCESS) {
        munmap(memory, segment.size);
        return error;
    }
    /* A core dump would touch, and so allocate, every ring. */
    madvise(memory, segment.size, MADV_DONTDUMP);
    segment.node = memory;
    segment.index = segment_index_of(self);
    segment.mailbox = segment_mailbox(segment.index);
    segment.own_lanes = lanes_of(segment.index);
    for (int i = 0; i < segment.lane_count; i++)
        segment.lanes[i].start = i * segment.lane_size;
    introduce_self();
    return MPID_SUCCESS;
}

shm_link *segment_link(int index)
{
    shm_link *link = &segment.links[index];
    if (!link->out)
        *link = (shm_link){
            .out = ring_between(segment.index, index),
            .in = ring_between(index, segment.index),
            .mailbox = segment_mailbox(index),
            .send_bound = segment.ring_lines,
            .blanked = segment.ring_lines,
            .peer_lanes = lanes_of(index),
            .peer = local_peers[index],
        };
    return link;
}

shm_link *shm_connect(int peer)
{
    const int index = segment_index_of(peer);
    return index < 0 ? NULL : segment_link(index);
}
