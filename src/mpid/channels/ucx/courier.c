/* The courier: one thread that gets small messages sent while the program computes.
 *
 * UCX moves nothing unless it is called. A small message may be left unsent because its bundle is
 * not full, its socket is, or its link is still being set up. A call of the device that leaves one
 * behind grants the courier a lease on that worker, and the next call takes it back. If a tick
 * passes without a poll, the courier makes progress on the worker. A lease takes only the worker's
 * own mutex, and calls that leave nothing behind take none. */
#include <semaphore.h>

#include "mpid/channels/ucx/ucx.h"
#include "util/thread.h"

/* Ticks grow longer while there is nothing to do, and at last the thread parks. Only then does a
 * new lease have to wake it, which costs a system call. */
enum { SHORTEST_TICK_NS = 1000000, LONGEST_TICK_NS = 8000000, IDLE_TICKS_BEFORE_PARKING = 8 };
/* Whatever arrives meanwhile has to be copied and held for the device. */
enum { MOST_HELD_BYTES = 16 * MIB, ROUNDS_A_TICK = 256 };

static pthread_mutex_t start_mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_t thread;
static sem_t wakeup;
/* A store of `state` releases the two above. The courier sets `wants_wakeup` a tick before it
 * parks, and then visits all workers; so it sees a new lease, or the granter sees the flag. */
static _Atomic enum { UNTRIED, RUNNING, STOPPING, UNAVAILABLE } state;
static atomic_bool wants_wakeup;

static bool has_unsent(const ucx_worker *worker)
{
    return worker->urgent_operations > 0 || worker->burst.bundle || worker->may_buffer_sends;
}

/* ---- The courier's side ---- */

/* Returns whether anything moved. */
static bool make_progress(ucx_worker *worker)
{
    int rounds = 0;
    ucx_burst_end(worker);
    while (has_unsent(worker) && rounds < ROUNDS_A_TICK && worker->held.bytes < MOST_HELD_BYTES &&
           ucp_worker_progress(worker->ucp) > 0)
        rounds++;
    return rounds > 0;
}

enum { IDLE = 0, HAS_UNSENT = 1, IS_ACTIVE = 2 };

static unsigned visit(ucx_worker *worker)
{
    ucx_lease *lease = &worker->lease;
    pthread_mutex_lock(&lease->mutex);
    unsigned found = lease->grants != lease->seen_grants ? IS_ACTIVE : IDLE;
    if (lease->is_granted && lease->polls_at_grant == lease->seen_polls && has_unsent(worker))
        found |= make_progress(worker) ? IS_ACTIVE : HAS_UNSENT;
    lease->seen_grants = lease->grants;
    lease->seen_polls = lease->polls_at_grant;
    pthread_mutex_unlock(&lease->mutex);
    return found;
}

static void nap(uint64_t ns)
{
    const uint64_t end = clock_now_ns() + ns;
    const struct timespec time = {(time_t)(end / 1000000000), (long)(end % 1000000000)};
    sem_clockwait(&wakeup, CLOCK_MONOTONIC, &time);
}

static void *run(void *unused)
{
    for (uint64_t tick_ns = SHORTEST_TICK_NS, idle_ticks = 0; state != STOPPING;) {
        wants_wakeup = tick_ns > SHORTEST_TICK_NS;
        if (idle_ticks >= IDLE_TICKS_BEFORE_PARKING)
            sem_wait(&wakeup);
        else
            nap(tick_ns);
        unsigned found = IDLE;
        UCX_FOR_EACH_WORKER (worker)
            found |= visit(worker);
        tick_ns = found & IS_ACTIVE ? SHORTEST_TICK_NS : size_min(2 * tick_ns, LONGEST_TICK_NS);
        idle_ticks = found == IDLE ? idle_ticks + 1 : 0;
    }
    return unused;
}

/* ---- The device's side ---- */

bool ucx_courier_is_ready(const ucx_worker *worker)
{
    if (worker->stage != UCX_OPEN)
        return false;
    if (UNLIKELY(state == UNTRIED)) {
        pthread_mutex_lock(&start_mutex);
        if (state == UNTRIED && sem_init(&wakeup, false, 0) == 0)
            state = thread_start_helper(&thread, run) == 0 ? RUNNING : UNAVAILABLE;
        pthread_mutex_unlock(&start_mutex);
    }
    return state == RUNNING;
}

static void set_granted(ucx_lease *lease, bool is_granted)
{
    pthread_mutex_lock(&lease->mutex);
    lease->is_granted = is_granted;
    lease->grants += is_granted;
    lease->polls_at_grant = lease->polls;
    pthread_mutex_unlock(&lease->mutex);
    if (is_granted && wants_wakeup && atomic_exchange(&wants_wakeup, false))
        sem_post(&wakeup);
}

ucx_worker *ucx_enter(ucx_worker *worker)
{
    if (worker->lease.depth++ == 0 && UNLIKELY(worker->lease.is_granted))
        set_granted(&worker->lease, false);
    return worker;
}

void ucx_leave(ucx_worker *const *entered)
{
    ucx_worker *worker = *entered;
    if (--worker->lease.depth > 0)
        return;
    if (!worker->lease.is_armed && UNLIKELY(has_unsent(worker)) && ucx_courier_is_ready(worker))
        set_granted(&worker->lease, true);
    worker->lease.is_armed = false;
}

void ucx_courier_stop(void)
{
    if (atomic_exchange(&state, STOPPING) == RUNNING) {
        sem_post(&wakeup);
        pthread_join(thread, NULL);
    }
    state = UNTRIED;
}
