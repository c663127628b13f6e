/* Finds the node's ranks that have died, for launchers that let the others go on.
 *
 * While MPI runs in a rank, its mailbox names its process. Any neighbour may ask the kernel about
 * that, and records the answer there for all. A rank that lives is never taken for dead; one in
 * another PID namespace, or on a kernel without pidfd_open, always counts as alive. */
#include "mpid/node/life.h"

#include <errno.h>
#include <poll.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "util/valgrind.h"

/* A mailbox's `life` is one of these, or | its PID namespace: 32 | its process id: 32 |. */
enum { NOT_RUNNING, DEAD };
enum { LOOK_INTERVAL_MS = 100 };

static uint32_t own_namespace;

static void publish_process(life_phase phase)
{
    struct stat status;
    if (!own_namespace && stat("/proc/self/ns/pid", &status) == 0)
        own_namespace = (uint32_t)status.st_ino;
    const bool is_running = phase != PHASE_ENDED && own_namespace != 0;
    /* Orders nothing: the word is all that others need. */
    atomic_store_explicit(&node.own_mailbox->life,
                          is_running ? (uint64_t)own_namespace << 32 | (uint32_t)getpid()
                                     : NOT_RUNNING,
                          memory_order_relaxed);
}

void life_set_phase(life_phase phase)
{
    publish_process(phase);
    /* Releases the packets sent so far. */
    const life_phase old = atomic_exchange(&node.own_mailbox->phase, phase);
    if ((phase == PHASE_ENDED) != (old == PHASE_ENDED)) /* a hint, which orders nothing */
        atomic_fetch_xor_explicit(&node_own_group()->ended, group_bit(node.self),
                                  memory_order_relaxed);
}

life_phase life_phase_of(int neighbour)
{
    /* Acquires the packets that the neighbour sent before. */
    return atomic_load_explicit(&node.mailboxes[neighbour].phase, memory_order_acquire);
}

/* Unlike kill, this also sees a process that its parent has not reaped. Valgrind before 3.20 would
 * print a warning about the call. */
static bool has_exited(pid_t pid)
{
    if (RUNNING_ON_VALGRIND)
        return false;
    struct pollfd process = {(int)syscall(SYS_pidfd_open, pid, 0), POLLIN, 0};
    if (process.fd < 0)
        return errno == ESRCH;
    const bool is_over = poll(&process, 1, 0) == 1;
    close(process.fd);
    return is_over;
}

/* The whole node looks at a rank once in an interval. The coarse clock takes a few nanoseconds. */
static bool takes_turn_to_look(mailbox *other)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &time);
    const uint64_t now = (uint64_t)time.tv_sec * 1000 + (uint64_t)time.tv_nsec / 1000000;
    /* A hint, which orders nothing: two that look at once do no harm. */
    if (now - atomic_load_explicit(&other->looked_at, memory_order_relaxed) < LOOK_INTERVAL_MS)
        return false;
    atomic_store_explicit(&other->looked_at, now, memory_order_relaxed);
    return true;
}

bool life_is_dead(int neighbour)
{
    mailbox *other = &node.mailboxes[neighbour];
    /* The exchange releases, and the load acquires, that the rank has made its last store. */
    uint64_t life = atomic_load_explicit(&other->life, memory_order_acquire);
    if (life <= DEAD || life >> 32 != own_namespace || !takes_turn_to_look(other) ||
        !has_exited((pid_t)(uint32_t)life))
        return life == DEAD;
    /* This fails if the rank has ended MPI before its exit. */
    return atomic_compare_exchange_strong(&other->life, &life, DEAD) || life == DEAD;
}
