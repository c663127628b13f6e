/* The courier: a thread that sees small messages off while the program computes.
 *
 * UCX moves nothing unless it is called. A small message may be left with it because its bundle is
 * not full, its socket is, or its link is still being set up. A call of the device that leaves one
 * behind therefore lends the worker to the courier, and the next call takes it back. If a tick
 * passes without a poll, the courier makes progress. Calls that leave nothing behind take no lock.
 */
#include <pthread.h>

#include "mpid/channels/ucx/ucx.h"
#include "util/thread.h"

/* Ticks grow longer while they find nothing to do, and at last stop. Only then does a loan have to
 * wake the thread, which costs a system call. */
enum { SHORTEST_TICK_NS = 1000000, LONGEST_TICK_NS = 8000000, IDLE_TICKS_BEFORE_PARKING = 8 };
/* Whatever arrives meanwhile has to be copied and held for the device. */
enum { MOST_HELD_BYTES = 16 * MIB, ROUNDS_A_TICK = 256 };

/* The mutex guards these, and during a loan the whole module. Only the device's side writes
 * `is_lent`, and so may read it without the mutex. */
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t called = PTHREAD_COND_INITIALIZER;
static bool is_lent, is_dozing, is_working, must_stop;
static uint64_t loans, polls_before_loan;

/* The device's side alone uses these. */
static pthread_t thread;
static enum { UNTRIED, RUNNING, UNAVAILABLE } state;
static int depth;
static uint64_t polls;
static bool is_standing_by;

static bool has_work(void)
{
    return ucx.urgent_operations > 0 || ucx_burst_is_gathering() || ucx.may_hide_data;
}

/* ---- The courier's side ---- */

/* Returns whether anything moved. */
static bool work(void)
{
    int rounds = 0;
    is_working = true;
    ucx_burst_end();
    while (has_work() && rounds < ROUNDS_A_TICK && ucx_receive_held_bytes() < MOST_HELD_BYTES &&
           ucp_worker_progress(ucx.worker) > 0)
        rounds++;
    is_working = false;
    return rounds > 0;
}

static void nap(uint64_t ns)
{
    const uint64_t end = clock_now_ns() + ns;
    const struct timespec time = {(time_t)(end / 1000000000), (long)(end % 1000000000)};
    pthread_cond_clockwait(&called, &mutex, CLOCK_MONOTONIC, &time);
}

static void *run(void *unused)
{
    pthread_mutex_lock(&mutex);
    for (uint64_t tick_ns = SHORTEST_TICK_NS, idle_ticks = 0; !must_stop;) {
        const uint64_t loans_before = loans, polls_before = polls_before_loan;
        is_dozing = tick_ns > SHORTEST_TICK_NS;
        if (idle_ticks >= IDLE_TICKS_BEFORE_PARKING)
            pthread_cond_wait(&called, &mutex);
        else
            nap(tick_ns);
        const bool is_new = loans != loans_before;
        const bool is_due = is_lent && polls_before_loan == polls_before && has_work();
        const bool is_lively = (is_due && work()) || is_new;
        tick_ns = is_lively ? SHORTEST_TICK_NS : size_min(2 * tick_ns, LONGEST_TICK_NS);
        idle_ticks = is_new || is_due ? 0 : idle_ticks + 1;
    }
    pthread_mutex_unlock(&mutex);
    return unused;
}

bool ucx_courier_is_caller(void)
{
    return is_working;
}

/* ---- The device's side ---- */

bool ucx_courier_is_ready(void)
{
    if (state == UNTRIED && ucx.stage == UCX_OPEN) {
        must_stop = is_dozing = false;
        state = thread_start(&thread, run) == 0 ? RUNNING : UNAVAILABLE;
    }
    return state == RUNNING;
}

static void set_lent(bool lent)
{
    pthread_mutex_lock(&mutex);
    is_lent = lent;
    loans += lent;
    polls_before_loan = polls;
    const bool must_wake = lent && is_dozing;
    is_dozing &= !must_wake;
    pthread_mutex_unlock(&mutex);
    if (must_wake)
        pthread_cond_signal(&called);
}

int ucx_enter(void)
{
    if (depth++ == 0 && UNLIKELY(is_lent))
        set_lent(false);
    return depth;
}

void ucx_leave(const int *unused)
{
    (void)unused;
    if (--depth > 0)
        return;
    if (UNLIKELY(has_work()) && !is_standing_by && ucx_courier_is_ready())
        set_lent(true);
    is_standing_by = false;
}

void ucx_courier_note_poll(void)
{
    polls++;
}

void ucx_courier_stand_by(void)
{
    is_standing_by = true;
}

void ucx_courier_stop(void)
{
    if (state == RUNNING) {
        pthread_mutex_lock(&mutex);
        is_lent = false;
        must_stop = true;
        pthread_cond_signal(&called);
        pthread_mutex_unlock(&mutex);
        pthread_join(thread, NULL);
    }
    state = UNTRIED;
}
