#include "mpid/node/node.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/membarrier.h>
#include <sched.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "util/limit.h"

node_state node;

int node_grow(uint64_t size)
{
    if (!limit_allows_file(size))
        return MPID_Error(MPID_ERR_NO_MEM,
                          "%llu bytes of shared memory are over the limit on file "
                          "size (ulimit -f)",
                          (unsigned long long)size);
    /* Unlike ftruncate, this cannot undo another rank's growth. */
    while (fallocate(node.fd, 0, (off_t)size - 1, 1) != 0)
        if (errno != EINTR)
            return MPID_Error(MPID_ERR_NO_MEM, "cannot grow shared memory to %llu bytes: %s",
                              (unsigned long long)size, strerror(errno));
    return MPID_SUCCESS;
}

int node_map(uint64_t offset, size_t size, void **memory)
{
    void *mapped = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, node.fd, (off_t)offset);
    if (mapped == MAP_FAILED)
        return MPID_Error(MPID_ERR_NO_MEM, "cannot map %zu bytes of shared memory: %s", size,
                          strerror(errno));
    *memory = mapped;
    return MPID_SUCCESS;
}

int node_map_sparse(uint64_t offset, size_t size, void **memory)
{
    TRY(node_map(offset, size, memory));
    madvise(*memory, size, MADV_DONTDUMP);
    return MPID_SUCCESS;
}

static void add_own_cpus(void)
{
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        memset(&allowed, 0xff, sizeof allowed);
    for (int word = 0; word < MOST_CPUS / 64; word++) {
        uint64_t bits = 0;
        for (int bit = 0; bit < 64; bit++)
            bits |= (uint64_t)(CPU_ISSET(word * 64 + bit, &allowed) != 0) << bit;
        /* Both only count, and order nothing. */
        bits &= ~atomic_fetch_or_explicit(&node.header->cpus[word], bits, memory_order_relaxed);
        atomic_fetch_add_explicit(&node.header->cpu_count, __builtin_popcountll(bits),
                                  memory_order_relaxed);
    }
}

int node_open(int fd)
{
    const int count = device.node_size;
    if (node.header)
        return MPID_SUCCESS;
    if (count > MOST_NEIGHBOURS)
        return MPID_Error(MPID_ERR_OTHER, "%d ranks on one node are more than the %d allowed",
                          count, MOST_NEIGHBOURS);
    const int groups = (count - 1) / GROUP_SIZE + 1;
    const size_t each = sizeof(mailbox) + groups * sizeof(doorbell);
    const size_t size = size_round_up(sizeof(node_header) + count * each, (size_t)getpagesize());
    node = (node_state){.count = count, .group_count = groups, .fd = fd, .heap_start = size};
    void *memory = NULL;
    TRY(node_grow(size));
    TRY(node_map(0, size, &memory));
    node.header = memory;
    node.mailboxes = (mailbox *)(node.header + 1);
    node.doorbells = (doorbell *)(node.mailboxes + count);
    node.self = peer_index_on_node(MPIR_Process.rank);
    node.own_mailbox = &node.mailboxes[node.self];
    add_own_cpus();
    if (count > 1) /* Lets a neighbour that falls asleep make us pass a fence: see wake.h. */
        syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_GLOBAL_EXPEDITED, 0, 0);
    return MPID_SUCCESS;
}
