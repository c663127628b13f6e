/* Ranks mostly talk to the ranks next to them, and on one CPU they do so through its cache. Linux
 * does not know that, and scatters them as they wake. So the row of ranks is cut into equal runs,
 * one for each CPU, and a rank that finds itself elsewhere moves to that home. An exchange with
 * both neighbours, among 8 ranks on 2 CPUs, then takes 15 to 25% less time.
 *
 * The rank stays unbound. If Linux knows better, as when another program takes a CPU, it moves the
 * rank away again, and the rank returns less and less often. */
#include "mpid/wait/balance.h"

#include <sched.h>

#include "mpid/core/settings.h"
#include "mpid/node/wake.h"

/* A period has a few turns for each rank. */
enum { LEAST_PERIOD_NS = 4000000, PERIOD_NS_A_RANK = 100000, LONGEST_STAY = 256 /* periods */ };

uint64_t balance_due_at;

static int nth_cpu(const cpu_set_t *set, int n)
{
    int cpu = 0;
    while (!CPU_ISSET(cpu, set) || n-- > 0)
        cpu++;
    return cpu;
}

/* Linux moves a thread at once when its CPU is forbidden, and not back when it is allowed again. */
static void move_to(int cpu, const cpu_set_t *allowed)
{
    cpu_set_t only;
    CPU_ZERO(&only);
    CPU_SET(cpu, &only);
    if (sched_setaffinity(0, sizeof only, &only) == 0)
        sched_setaffinity(0, sizeof *allowed, allowed);
}

/* Returns whether the rank was away. Linux does well once it sees a rank rest, and a rank that was
 * bound stays as it was put. */
static bool move_home(void)
{
    /* A hint, which orders nothing. */
    const int cpus = atomic_load_explicit(&node.header->cpu_count, memory_order_relaxed);
    cpu_set_t allowed;
    if (cpus >= node.count || node_resting() > 0 ||
        sched_getaffinity(0, sizeof allowed, &allowed) != 0 || CPU_COUNT(&allowed) != cpus)
        return false;
    const int home = nth_cpu(&allowed, (2 * node.self + 1) * cpus / (2 * node.count));
    if (home == sched_getcpu())
        return false;
    move_to(home, &allowed);
    return true;
}

/* Each move doubles the periods that must pass before the next, and time at home wears that off. */
OUT_OF_LINE void balance_go_home(uint64_t now)
{
    static unsigned stay;
    if (MPID_threads_enabled)
        return;
    stay = settings.balance && move_home() ? size_min(2 * stay + 1, LONGEST_STAY) : stay / 2;
    balance_due_at =
        now + size_max(stay, 1) * size_max(LEAST_PERIOD_NS, (size_t)node.count * PERIOD_NS_A_RANK);
}
