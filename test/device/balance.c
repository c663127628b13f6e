/* A rank of a crowded node, on a made-up machine: which CPU is its home, and when it goes there. */
// test: abis=mpich sources=mpid/wait/balance.c
#include <sched.h>

#include "mpid/core/settings.h"
#include "mpid/node/node.h"
#include "mpid/wait/balance.h"
#undef COUNT_OF
#include "../support/check.h"

enum { RANKS = 8, FIRST_CPU = 3, SECOND_CPU = 70, PERIOD_NS = 4000000 };

node_state node;
__typeof__(settings) settings = {.balance = true};
bool MPID_threads_enabled;
static node_header header;
static cpu_set_t affinity;
static int present_cpu, moves;
static uint64_t now;

int sched_getcpu(void)
{
    return present_cpu;
}

int sched_getaffinity(pid_t pid, size_t cpusetsize, cpu_set_t *cpuset)
{
    CHECK(pid == 0 && cpusetsize == sizeof affinity);
    *cpuset = affinity;
    return 0;
}

int sched_setaffinity(pid_t pid, size_t cpusetsize, const cpu_set_t *cpuset)
{
    CHECK(pid == 0 && cpusetsize == sizeof affinity);
    affinity = *cpuset;
    if (!CPU_ISSET(present_cpu, cpuset)) {
        present_cpu = present_cpu == FIRST_CPU ? SECOND_CPU : FIRST_CPU;
        CHECK(CPU_ISSET(present_cpu, cpuset));
        moves++;
    }
    return 0;
}

/* Returns how often the rank moved, while Linux put it on `cpu` in each of the periods. */
static int moves_from(int cpu, int periods)
{
    moves = 0;
    for (; periods > 0; periods--) {
        present_cpu = cpu;
        if ((now += PERIOD_NS) >= balance_due_at)
            balance_go_home(now);
    }
    return moves;
}

static void neighbours_share_a_home(void)
{
    for (node.self = RANKS - 1; node.self >= 0; node.self--) {
        const bool is_first = node.self < RANKS / 2;
        CHECK_EQ(moves_from(is_first ? FIRST_CPU : SECOND_CPU, 10), 0);
        CHECK_EQ(moves_from(is_first ? SECOND_CPU : FIRST_CPU, 1), 1);
        CHECK_EQ(CPU_COUNT(&affinity), 2);
    }
    node.self = 0;
}

static void some_ranks_stay(void)
{
    header.groups[0].ended = group_bit(1);
    CHECK_EQ(moves_from(SECOND_CPU, 10), 0);
    header.groups[0].ended = 0;

    CPU_CLR(FIRST_CPU, &affinity);
    CHECK_EQ(moves_from(SECOND_CPU, 10), 0);
    CPU_SET(FIRST_CPU, &affinity);

    node.count = 2;
    CHECK_EQ(moves_from(SECOND_CPU, 10), 0);
    node.count = RANKS;

    MPID_threads_enabled = true;
    CHECK_EQ(moves_from(SECOND_CPU, 10), 0);
    MPID_threads_enabled = false;

    settings.balance = false;
    CHECK_EQ(moves_from(SECOND_CPU, 10), 0);
    settings.balance = true;
}

static void linux_has_the_last_word(void)
{
    CHECK(moves_from(SECOND_CPU, 1000) <= 12);
    CHECK(moves_from(SECOND_CPU, 1000) >= 3);
    CHECK_EQ(moves_from(FIRST_CPU, 1000), 0);
    CHECK_EQ(moves_from(SECOND_CPU, 1), 1);
}

int main(void)
{
    header.cpu_count = 2;
    node = (node_state){.header = &header, .count = RANKS, .group_count = 1};
    CPU_SET(FIRST_CPU, &affinity);
    CPU_SET(SECOND_CPU, &affinity);
    neighbours_share_a_home();
    some_ranks_stay();
    linux_has_the_last_word();
    return 0;
}
