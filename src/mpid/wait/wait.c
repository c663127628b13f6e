/* Waiting: spin, then yield, then sleep.
 *
 * With more ranks awake than CPUs there is no spinning, since the awaited rank may need this CPU.
 * And when yields take long, they have gone to somebody who keeps the CPU for a whole time slice;
 * a sleeper gets it back sooner, so then there is no yielding for a while. */
#include "mpid/core/settings.h"
#include "mpid/node/wake.h"
#include "mpid/protocol/credit.h"
#include "mpid/protocol/direct.h"
#include "mpid/protocol/failure.h"
#include "mpid/wait/awaited.h"
#include "mpid/wait/balance.h"
#include "mpid/wait/lock.h"
#include "mpid/wait/progress.h"
#include "mpid/wait/stall.h"

/* How many polls go between two looks at the clock, and the longest spin where CPUs are shared. */
enum { SPINS_A_LOOK = 64, SHARED_SPIN_NS = 5000 };
/* A ban is a time in which a thread sleeps instead of yielding. */
enum { LONG_YIELD_NS = 700000, LEAST_BAN_NS = 4000000, MOST_BAN_NS = 256000000 };

static THREAD_LOCAL uint64_t no_yield_until, ban_ns, last_long_yield;

/* One long yield may just have gone to a rank of ours with much to do, so it takes two in a row to
 * ban yielding. If the first yield after a ban is long again, the next ban lasts twice as long. */
static void note_long_yield(uint64_t start, uint64_t end)
{
    const bool follows_ban = start < no_yield_until + ban_ns;
    if (follows_ban || start - last_long_yield < LONG_YIELD_NS) {
        ban_ns = follows_ban ? size_min(2 * ban_ns, MOST_BAN_NS) : LEAST_BAN_NS;
        no_yield_until = end + ban_ns;
    }
    last_long_yield = end;
}

/* Returns the time afterwards. Many short turns of our own ranks add up to a long yield too, so it
 * counts only if the CPU was kept for long in one stretch. The times are hints, and order nothing.
 * It is inline because after a context switch each return is mispredicted. */
__attribute__((always_inline)) static inline uint64_t yield(uint64_t before)
{
    struct cpu_times *cpu = node_leave_cpu(before);
    lock_yield();
    const uint64_t now = clock_now_ns();
    balance_note_pause(before, now);
    if (now - before <= LONG_YIELD_NS)
        return now;
    if (now > atomic_load_explicit(&cpu->left_at, memory_order_relaxed) + LONG_YIELD_NS)
        atomic_store_explicit(&cpu->regained_at, now, memory_order_relaxed);
    if (atomic_load_explicit(&cpu->regained_at, memory_order_relaxed) > before)
        note_long_yield(before, now);
    return now;
}

/* Ranks that outnumber their CPUs are not bound, so even the few that are awake may share one. */
static uint64_t spin_time(void)
{
    if ((MPID_threads_enabled && lock_is_wanted()) || node_is_crowded())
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
    FOR_EACH_HELD (each)
        if (direct_has_work(each))
            return false;
    return qos != MPID_QOS_LATENCY && (qos == MPID_QOS_BACKGROUND || now < no_yield_until ||
                                       idle_ns > settings.spin_time + settings.yield_time);
}

static bool grants_credit(const waiter *wait, uint64_t idle_ns)
{
    /* The progress thread waits while the program is busy, so its idleness says nothing. */
    FOR_EACH_HELD (each)
        if (credit_is_wanted(each) && !wait->is_progress_thread &&
            credit_note_waiting(each, idle_ns))
            return true;
    return false;
}

/* Sleeping and looking for a deadlock concern all endpoints. Taking their locks lets other threads
 * into ours, so this returns false if the caller must first look for work again. */
static bool holds_all(waiter *wait)
{
    if (!lock_only_endpoint())
        return true;
    MPID_Lock_always();
    wait->has_taken_all = true;
    return false;
}

/* Returns once something has happened. */
static void idle(waiter *wait, MPID_Qos qos)
{
    const uint64_t start = clock_now_ns();
    if (wait->began_at == 0)
        wait->began_at = wait->checked_at = start;
    for (uint64_t now = start, before = start; !device_error();) {
        if (UNLIKELY(awaited_observer))
            awaited_note_turn(wait, now);
        if (grants_credit(wait, now - before))
            return;
        before = now;
        int turns = 1;
        if (UNLIKELY(now - wait->checked_at >= STALL_CHECK_NS)) {
            if (holds_all(wait) && stall_check(wait, now))
                return;
        } else if (qos != MPID_QOS_BACKGROUND && now - start < spin_time()) {
            turns = SPINS_A_LOOK;
            now = clock_now_ns();
        } else if (!may_sleep(qos, now, now - start)) {
            now = yield(now);
        } else if (holds_all(wait)) {
            node_leave_cpu(now);
            const bool has_work = sleep_once(wait);
            now = clock_now_ns();
            balance_note_pause(before, now);
            if (has_work)
                return;
        }
        if (spin(wait, turns))
            return;
    }
}

static void end_idling(waiter *wait)
{
    if (UNLIKELY(awaited_observer))
        awaited_note_work();
    if (wait->has_taken_all)
        MPID_Unlock_always();
    wait->has_taken_all = false;
}

OUT_OF_LINE static int wait_long(waiter *wait, MPID_Qos qos)
{
    wait->endpoint = lock_only_endpoint();
    wait->is_progress_thread = progress_thread_is_caller();
    while (!waiter_is_over(wait) && !device_error()) {
        if (!progress_poll() && !waiter_is_over(wait)) {
            idle(wait, qos);
            end_idling(wait);
        } else if (!wait->has_ended && lock_is_wanted()) {
            /* A stream of messages for this thread must not shut the others out. */
            yield(clock_now_ns());
        }
    }
    if (UNLIKELY(wait->is_long))
        stall_end();
    sleep_leave(wait);
    if (UNLIKELY(awaited_observer))
        awaited_note_end();
    if (wait->has_ended)
        return MPID_SUCCESS;
    /* The channels then let go of the requests and buffers that they have borrowed. */
    FOR_EACH_HELD (each) {
        failure_settle(each);
        progress_move_packets(each);
    }
    return device_error();
}

static inline int wait_until(bool (*is_over)(void *), void (*explain)(void *), void *argument,
                             const MPID_Comm *comm)
{
    const MPID_Qos qos = comm ? comm->qos : MPID_QOS_DEFAULT;
    /* Most waits between busy ranks end in these first turns, which do not even read the clock. */
    int turns = SPINS_A_LOOK;
    if (MPIR_Process.crowded && node_is_crowded()) {
        /* Here most end after one yield, and what runs after a context switch runs cold. */
        turns = 1;
        if (is_over(argument))
            return MPID_SUCCESS;
        if (!progress_poll() && !awaited_observer) { /* an observer would miss this yield */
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
    const uint64_t end = start + size_min(settings.spin_time, SHARED_SPIN_NS);
    uint64_t now = start;
    while (!is_over(argument) && (now = clock_now_ns()) < end)
        cpu_relax();
    balance_note_pause(start, now);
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
