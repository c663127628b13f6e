/* Sleeping until a neighbour calls: on a futex, or, beside other descriptors, on a datagram socket.
 *
 * A waker stores and then looks for sleepers, with no fence in between. Instead the sleeper, after
 * its announcement, has membarrier(2) make every running rank pass one. So either the waker sees
 * the announcement, or the sleeper's last look sees the store: test/models/sleep.pml. Where a
 * sandbox denies that call, a wake-up can be missed, and the sleeper's timeout makes up for it. */
#ifndef SLUICE_WAKE_H
#define SLUICE_WAKE_H

#include "mpid/node/node.h"

/* A mailbox's `sleep`. With WANTS_ROOM, a neighbour that takes a packet of ours wakes us too. */
enum { AWAKE = 0, ON_FUTEX = 1, ON_SOCKET = 2, WANTS_ROOM = 4 };

/* ---- The sleeper, which holds the whole lock except while it sleeps ---- */

/* With `descriptor`, gives one for poll(2) that a wake-up makes readable, or -1. */
void wake_announce_sleep(bool wants_room, int *descriptor);
/* The sleep of one that has asked for no descriptor. */
void wake_sleep(uint64_t timeout_ns);
/* Returns whether somebody woke this rank. */
bool wake_end_sleep(void);

/* ---- Wakers ---- */

/* Wakes the rank if it sleeps. */
void wake_rank(mailbox *sleeper);
/* A set of neighbours has a word for each group. Gives the peers', for the caller to free. */
uint32_t *wake_set_of(const int *peers, int count);
/* Wakes those in the set that sleep. NULL stands for all. */
void wake_set(const uint32_t *set);

/* For a thread that is about to yield or sleep. Gives the times of its CPU, which are hints. */
struct cpu_times *node_leave_cpu(uint64_t now);

/* ---- Who is awake. These loads are hints, and order nothing ---- */

static inline bool node_has_sleeper(void)
{
    uint32_t any = 0;
    for (int group = 0; group < node.group_count; group++)
        any |= atomic_load_explicit(&node.header->groups[group].sleeping, memory_order_relaxed);
    return any != 0;
}

/* How many of the node's ranks sleep or have ended. One that was woken wants a CPU already,
 * although it has not yet cleared its bit. */
static inline int node_resting(void)
{
    int count = 0;
    for (int group = 0; group < node.group_count; group++) {
        const struct node_group *line = &node.header->groups[group];
        const uint32_t ended = atomic_load_explicit(&line->ended, memory_order_relaxed);
        uint32_t bits = ended | atomic_load_explicit(&line->sleeping, memory_order_relaxed);
        for (; bits; bits &= bits - 1) {
            const int index = group * GROUP_SIZE + __builtin_ctz(bits);
            count +=
                (ended & group_bit(index)) ||
                atomic_load_explicit(&node.mailboxes[index].sleep, memory_order_relaxed) != AWAKE;
        }
    }
    return count;
}

/* Whether more of the node's ranks are awake than they have CPUs. */
static inline bool node_is_crowded(void)
{
    const int allowed = atomic_load_explicit(&node.header->cpu_count, memory_order_relaxed);
    const int cpus = device.cpus > 0 ? device.cpus : allowed;
    return node.count > cpus && node.count - node_resting() > cpus;
}

#endif
