/* A crowded node, on a made-up machine: the homes that the first rank gives out, and when a rank
 * goes to its own. */
// test: abis=mpich sources=mpid/wait/balance.c
#include <sched.h>

#include "mpid/core/settings.h"
#include "mpid/node/node.h"
#include "mpid/wait/balance.h"
#undef COUNT_OF
#include "../support/check.h"

enum { RANKS = 8, FIRST_CPU = 3, SECOND_CPU = 70, PERIOD_NS = 4000000, WHOLE_CPU = 1 << 16 };

node_state node;
__typeof__(settings) settings = {.balance = true};
__typeof__(MPIR_Process) MPIR_Process = {.crowded = true};
bool MPID_threads_enabled;
static node_header header;
static mailbox mailboxes[RANKS];
static cpu_set_t affinity;
static int present_cpu, moves;
static bool user_binds_during_move;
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
        if (user_binds_during_move) {
            CPU_ZERO(&affinity);
            CPU_SET(SECOND_CPU, &affinity);
        }
    }
    return 0;
}

static void pass_periods(int count, int percent_worked)
{
    for (int period = 0; period < count; period++, now += PERIOD_NS)
        balance_note_pause(now + (uint64_t)PERIOD_NS / 100 * percent_worked, now + PERIOD_NS);
}

/* Each digit of `work` is a rank's tenths of a CPU; `homes` has "-" where none is given. */
static void check_homes(const char *work, const char *homes)
{
    for (int rank = 0; rank < RANKS; rank++)
        mailboxes[rank].load = (uint32_t)(work[rank] - '0') * WHOLE_CPU / 10;
    pass_periods(20, 10 * (work[0] - '0'));
    for (int rank = 0; rank < RANKS; rank++)
        CHECK_EQ(mailboxes[rank].home, homes[rank] == '-' ? 0 : homes[rank] - '0' + 1);
}

/* Returns how often the rank moved, while Linux put it on `cpu` in each of the periods. */
static int moves_from(int cpu, int periods)
{
    moves = 0;
    for (int period = 0; period < periods; period++) {
        present_cpu = cpu;
        pass_periods(1, 20);
    }
    return moves;
}

static void check_neighbours_share_a_home(void)
{
    for (node.self = RANKS - 1; node.self >= 0; node.self--) {
        const bool is_first = node.self < RANKS / 2;
        CHECK_EQ(moves_from(is_first ? FIRST_CPU : SECOND_CPU, 10), 0);
        CHECK_EQ(moves_from(is_first ? SECOND_CPU : FIRST_CPU, 1), 1);
        CHECK_EQ(CPU_COUNT(&affinity), 2);
    }
    node.self = 0;
    CHECK_EQ(moves_from(FIRST_CPU, 10), 0);
}

static void check_some_ranks_stay(void)
{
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

static void check_moves(void)
{
    header.groups[0].ended = group_bit(1);
    CHECK_EQ(moves_from(SECOND_CPU, 10), 0);
    header.groups[0].ended = 0;
    CPU_CLR(FIRST_CPU, &affinity);
    CHECK_EQ(moves_from(SECOND_CPU, 10), 0);
    CPU_SET(FIRST_CPU, &affinity);

    CHECK_EQ(moves_from(SECOND_CPU, 1), 1);
    CHECK_EQ(present_cpu, FIRST_CPU);
    CHECK_EQ(CPU_COUNT(&affinity), 2);
    CHECK(moves_from(SECOND_CPU, 1000) <= 12);
    CHECK(moves_from(SECOND_CPU, 1000) >= 3);

    CHECK_EQ(moves_from(FIRST_CPU, 1000), 0);
    CHECK_EQ(moves_from(SECOND_CPU, 1), 1);
}

static void check_users_binding_stands(void)
{
    user_binds_during_move = true;
    CHECK_EQ(moves_from(SECOND_CPU, 1000), 1);
    CHECK(CPU_COUNT(&affinity) == 1 && CPU_ISSET(SECOND_CPU, &affinity));
}

int main(void)
{
    header.cpu_count = 2;
    node = (node_state){
        .header = &header, .mailboxes = mailboxes, .own_mailbox = mailboxes, .count = RANKS};
    node.group_count = 1;
    CPU_SET(FIRST_CPU, &affinity);
    CPU_SET(SECOND_CPU, &affinity);
    present_cpu = FIRST_CPU;
    check_homes("00000000", "--------");
    check_homes("22222222", "--------");
    check_homes("32222222", "--------");
    check_homes("55550000", "00111111");
    check_homes("00000099", "00000001");
    check_homes("90000000", "01111111");
    check_homes("22222222", "00001111");
    CHECK_EQ(moves, 0);
    check_neighbours_share_a_home();
    check_some_ranks_stay();
    check_moves();
    check_users_binding_stands();
    return 0;
}
