/* Waiting: spin, then yield, then sleep.
 *
 * With more ranks awake than CPUs there is no spinning, since the awaited rank may need this CPU.
 * And when yields take long, they have gone to somebody who keeps the CPU for a whole time slice;
 * a sleeper gets it back sooner, so then there is no yielding for a while. */
#include "include/mpid.h"
#include "mpid/credit.h"
#include "mpid/failure.h"
#include "mpid/hang/stall.h"
#include "mpid/lock.h"
#include "mpid/progress.h"
#include "mpid/pull.h"
#include "mpid/request.h"
#include "mpid/settings.h"
#include "mpid/sleep.h"

enum { SPINS_A_LOOK = 64, SHARED_SPIN_NS = 5000 };
enum { LONG_YIELD_NS = 700000, LEAST_BAN_NS = 4000000, MOST_BAN_NS = 256000000 };

static uint64_t no_yield_until, ban_ns, last_long_yield;

/* One alone may be a rank of ours with a long turn. A ban that was in vain doubles the next. */
static void note_long_yield(uint64_t start, uint64_t end)
{
    const bool follows_ban = start < no_yield_until + ban_ns;
    if (follows_ban || start - last_long_yield < LONG_YIELD_NS) {
        ban_ns = follows_ban ? size_min(2 * ban_ns, MOST_BAN_NS) : LEAST_BAN_NS;
        no_yield_until = end + ban_ns;
    }
    last_long_yield = end;
}

/* Returns the time afterwards. */
static uint64_t yield(uint64_t before)
{
    const uint64_t now = progress_yield(before);
    if (now - before > LONG_YIELD_NS)
        note_long_yield(before, now);
    return now;
}

/* Ranks that outnumber their CPUs are not bound, so even the few that are awake may share one. */
static uint64_t spin_time(void)
{
    if (lock_is_wanted() || shm_is_crowded(progress_cpus))
        return 0;
    return MPIR_Process.crowded ? size_min(settings.spin_time, SHARED_SPIN_NS) : settings.spin_time;
}

/* Returns whether anything happened. */
static inline bool spin(waiter *wait, int turns)
{
    for (; turns > 0; turns--) {
        if (progress_poll() || waiter_is_over(wait))
            return true;
        cpu_relax();
    }
    return false;
}

static bool may_sleep(MPID_Qos qos, uint64_t now, uint64_t idle_ns)
{
    if (qos == MPID_QOS_LATENCY || !list_is_empty(&pullable))
        return false;
    return qos == MPID_QOS_BACKGROUND || now < no_yield_until ||
           idle_ns > settings.spin_time + settings.yield_time;
}

/* Returns once something has happened. */
static void idle(waiter *wait, MPID_Qos qos)
{
    const uint64_t start = clock_now_ns();
    if (wait->began_at == 0)
        wait->began_at = wait->checked_at = start;
    for (uint64_t now = start, noted = start; !failure_of_device;) {
        /* The progress thread waits while the program is busy. */
        if (credit_is_wanted() && !progress_thread_is_caller() && credit_note_waiting(now - noted))
            return;
        noted = now;
        if (UNLIKELY(now - wait->checked_at >= STALL_CHECK_NS) &&
            stall_check(wait, now, now - start))
            return;
        int turns = 1;
        if (qos != MPID_QOS_BACKGROUND && now - start < spin_time()) {
            turns = SPINS_A_LOOK;
            now = clock_now_ns();
        } else if (!may_sleep(qos, now, now - start)) {
            now = yield(now);
        } else if (sleep_once(wait)) {
            return;
        } else {
            now = clock_now_ns();
        }
        if (spin(wait, turns))
            return;
    }
}

OUT_OF_LINE static int wait_long(waiter *wait, MPID_Qos qos)
{
    while (!waiter_is_over(wait) && !failure_of_device) {
        if (!progress_poll() && !waiter_is_over(wait)) {
            idle(wait, qos);
            if (UNLIKELY(wait->is_stalled))
                stall_end(wait);
        } else if (lock_is_wanted()) {
            /* A stream of messages for this thread must not shut the others out. */
            yield(clock_now_ns());
        }
    }
    sleep_leave(wait);
    if (wait->has_ended)
        return MPID_SUCCESS;
    /* The channels then let go of the requests and buffers that they have borrowed. */
    failure_settle();
    progress_move_packets();
    return failure_of_device;
}

static inline int wait_until(bool (*is_over)(void *), void (*explain)(void *), void *argument,
                             const MPID_Comm *comm)
{
    const MPID_Qos qos = comm ? comm->qos : MPID_QOS_DEFAULT;
    /* Most waits between busy ranks end in these first turns, which do not even read the clock. */
    int turns = SPINS_A_LOOK;
    if (MPIR_Process.crowded && shm_is_crowded(progress_cpus)) {
        /* Here most end after one yield, and what runs after a context switch runs cold. */
        turns = 1;
        if (is_over(argument))
            return MPID_SUCCESS;
        if (!progress_poll()) {
            const uint64_t now = clock_now_ns();
            if (!may_sleep(qos, now, 0))
                yield(now);
        }
    }
    for (; turns > 0; turns--) {
        if (is_over(argument))
            return MPID_SUCCESS;
        if (!progress_poll())
            cpu_relax();
    }
    return wait_long(
        &(waiter){.is_over = is_over, .explain = explain, .argument = argument, .comm = comm}, qos);
}

void MPID_Spin_until(bool (*is_over)(void *), void *argument)
{
    if (is_over(argument))
        return;
    const uint64_t start = clock_now_ns();
    uint64_t spun = 0;
    for (; spun < size_min(settings.spin_time, SHARED_SPIN_NS) && !is_over(argument); cpu_relax())
        spun = clock_now_ns() - start;
    progress_discount(spun);
}

int MPID_Wait_until(bool (*is_over)(void *), void *argument, const MPID_Comm *comm)
{
    return wait_until(is_over, NULL, argument, comm);
}

int MPID_Wait_for(bool (*is_over)(void *), void (*explain)(void *), void *argument,
                  const MPID_Comm *comm)
{
    return wait_until(is_over, explain, argument, comm);
}

static bool is_done(void *request)
{
    return ((const MPID_Request *)request)->done;
}

static void explain_request(void *request)
{
    MPID_Explain_request(request);
}

int MPID_Wait(MPID_Request *request)
{
    if (!request->done)
        TRY(wait_until(is_done, explain_request, request, request->comm));
    return request->status.error;
}
