/* Spreads the ranks of a crowded node over its CPUs.
 *
 * Ranks that yield all look equally busy to Linux, which also takes tenths of a second to even out
 * their numbers, and parts those that talk to each other. So each rank publishes how much it works,
 * and the first cuts the row of ranks into runs of about equal work, one for each CPU. A rank that
 * finds itself elsewhere moves to that home, but stays unbound: if Linux knows better, as when a
 * stranger takes a CPU, it moves the rank away again, and the rank returns less and less often.
 *
 * With 8 ranks on 2 CPUs, an exchange with both neighbours then takes 15 to 25% less time. Runs of
 * equal length would give that too, but double the time of a job in which half of the ranks work.
 *
 * All this happens only as a rank pauses: one that computes for long keeps its last load, and while
 * the first does so, all keep their homes. The loads and homes are hints, and order nothing. */
#include "mpid/wait/balance.h"

#include <sched.h>

#include "mpid/core/settings.h"
#include "mpid/node/wake.h"

/* A period has a few turns for each rank. */
enum { LEAST_PERIOD_NS = 4000000, PERIOD_NS_A_RANK = 100000, LONGEST_STAY = 256 /* periods */ };
enum { WHOLE_CPU = 1 << 16, PERIODS_IN_MEAN = 4 };
/* A rank costs this part of an even share just by taking its turns. */
enum { TURNS_PART = 4 };
/* New homes must bring the busiest CPU's work down to this. */
enum { WORTHWHILE_PERCENT = 88 };

static uint64_t period_began, paused_ns;

static uint64_t weight_of(int index, int cpus)
{
    return atomic_load_explicit(&node.mailboxes[index].load, memory_order_relaxed) +
           (uint64_t)WHOLE_CPU * cpus / node.count / TURNS_PART;
}

/* CPUs are counted within the affinity. Until homes are given out, the runs are equally long. */
static int home_of(int index, int cpus)
{
    const int given = atomic_load_explicit(&node.mailboxes[index].home, memory_order_relaxed);
    return given > 0 ? given - 1 : (2 * index + 1) * cpus / (2 * node.count);
}

/* Finds the work of the busiest CPU, from the ranks in their order. */
typedef struct tally {
    int home;
    uint64_t run, most;
} tally;

static void tally_add(tally *work, int home, uint64_t weight)
{
    work->run = (home == work->home ? work->run : 0) + weight;
    work->home = home;
    work->most = size_max(work->most, work->run);
}

/* A rank goes to the CPU on which the middle of its work falls. Returns whether that is better.
 * Without `gives_homes`, it only finds that out. */
static bool cut_row(int cpus, uint64_t total, bool gives_homes)
{
    tally present = {0}, proposed = {0};
    uint64_t before = 0;
    for (int index = 0; index < node.count; index++) {
        const uint64_t weight = weight_of(index, cpus);
        const int home = (int)size_min((before + weight / 2) * cpus / total, cpus - 1);
        before += weight;
        tally_add(&present, home_of(index, cpus), weight);
        tally_add(&proposed, home, weight);
        if (gives_homes)
            atomic_store_explicit(&node.mailboxes[index].home, home + 1, memory_order_relaxed);
    }
    return 100 * proposed.most < WORTHWHILE_PERCENT * present.most;
}

static void review_homes(int cpus)
{
    uint64_t total = 0;
    for (int index = 0; index < node.count; index++)
        total += weight_of(index, cpus);
    if (cut_row(cpus, total, false))
        cut_row(cpus, total, true);
}

static int nth_cpu(const cpu_set_t *set, int n)
{
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, set) && n-- == 0)
            return cpu;
    return -1;
}

/* Linux moves a thread at once when its CPU is forbidden, and not back when it is allowed again. */
static void move_to(int cpu, const cpu_set_t *allowed)
{
    cpu_set_t only, present;
    CPU_ZERO(&only);
    CPU_SET(cpu, &only);
    /* The move waits for a turn on that CPU. A binding that somebody sets meanwhile must stand. */
    if (sched_setaffinity(0, sizeof only, &only) == 0 &&
        sched_getaffinity(0, sizeof present, &present) == 0 && CPU_EQUAL(&present, &only))
        sched_setaffinity(0, sizeof *allowed, allowed);
}

/* Each move doubles the periods that must pass before the next, and time at home wears that off. */
static void go_home(int home, const cpu_set_t *allowed)
{
    static unsigned stay, stayed;
    const int cpu = nth_cpu(allowed, home);
    if (cpu < 0 || ++stayed < stay)
        return;
    if (cpu != sched_getcpu()) {
        move_to(cpu, allowed);
        stay = size_min(2 * stay + 1, LONGEST_STAY);
    } else {
        stay /= 2;
    }
    stayed = 0;
}

static void publish_load(uint64_t period_ns)
{
    const uint32_t last = atomic_load_explicit(&node.own_mailbox->load, memory_order_relaxed);
    const uint64_t worked_ns = period_ns - size_min(paused_ns, period_ns);
    const uint32_t load = size_min(worked_ns / (period_ns / WHOLE_CPU), WHOLE_CPU);
    atomic_store_explicit(&node.own_mailbox->load,
                          last - last / PERIODS_IN_MEAN + load / PERIODS_IN_MEAN,
                          memory_order_relaxed);
}

/* Linux does well once it sees a rank rest, and a rank that is bound to fewer CPUs stays there. */
static void settle(void)
{
    const int cpus = atomic_load_explicit(&node.header->cpu_count, memory_order_relaxed);
    cpu_set_t allowed;
    if (cpus < 2 || cpus >= node.count || node_resting() > 0 ||
        sched_getaffinity(0, sizeof allowed, &allowed) != 0 || CPU_COUNT(&allowed) != cpus)
        return;
    if (node.self == 0)
        review_homes(cpus);
    go_home(home_of(node.self, cpus), &allowed);
}

OUT_OF_LINE static void end_period(uint64_t now)
{
    if (period_began != 0 && settings.balance) {
        publish_load(now - period_began);
        settle();
    }
    period_began = now;
    paused_ns = 0;
}

void balance_count_pause(uint64_t start, uint64_t end)
{
    paused_ns += end - start;
    if (end - period_began >= size_max(LEAST_PERIOD_NS, (uint64_t)node.count * PERIOD_NS_A_RANK))
        end_period(end);
}
