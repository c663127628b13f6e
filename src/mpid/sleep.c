#include "mpid/sleep.h"

#include <poll.h>

#include "mpid/failure.h"
#include "mpid/launch/launch.h"
#include "mpid/network.h"
#include "mpid/outbox.h"
#include "mpid/progress.h"
#include "mpid/pull.h"
#include "mpid/request.h"
#include "util/futex.h"

/* A peer's store that was under way when we announced our sleep lands within the first; should it
 * not, the timeout finds it. Timeouts double, and each is also the time to look for the launcher.
 */
enum { LAST_LOOK_NS = 1000, FIRST_TIMEOUT_NS = 5000000, LONGEST_TIMEOUT_NS = 320000000 };

static waiter *watcher;
static bool watcher_is_asleep;
static MPID_Link followers = LIST_EMPTY_AT(followers);
static const waiter *falling_asleep; /* has just looked for itself */

static int let_go_of_lock(const waiter *wait)
{
    falling_asleep = wait;
    return MPID_Lock_suspend();
}

static bool follow(waiter *wait)
{
    /* The lock orders all that the flag stands for. */
    atomic_store_explicit(&wait->is_called, false, memory_order_relaxed);
    list_append(&followers, &wait->link);
    const int depth = let_go_of_lock(wait);
    futex_wait(&wait->is_called, false, LONGEST_TIMEOUT_NS);
    MPID_Lock_resume(depth);
    list_remove(&wait->link);
    return atomic_load_explicit(&wait->is_called, memory_order_relaxed);
}

static bool finds_work(waiter *wait)
{
    for (const uint64_t end = clock_now_ns() + LAST_LOOK_NS;; cpu_relax()) {
        const bool is_last = clock_now_ns() > end;
        if (progress_poll() || waiter_is_over(wait) || !list_is_empty(&pullable))
            return true;
        if (is_last)
            return false;
    }
}

/* Returns whether the network has work. */
static bool block(const waiter *wait, bool has_network, int own_descriptor)
{
    struct pollfd descriptors[1 + MOST_OPEN_CHANNELS] = {{own_descriptor, POLLIN, 0}};
    const int count = has_network ? open_channel_count : 0;
    bool is_deaf = own_descriptor < 0; /* to some work, which only a short timeout then finds */
    for (int i = 0; i < count; i++) {
        descriptors[1 + i].events = POLLIN;
        if (!open_channels[i]->arm(&descriptors[1 + i].fd))
            return true;
        is_deaf |= descriptors[1 + i].fd == CHANNEL_NO_DESCRIPTOR;
    }
    stats.sleeps++;
    watcher_is_asleep = true;
    const uint64_t start = clock_now_ns();
    const int depth = let_go_of_lock(wait);
    if (!has_network)
        shm_sleep(wait->timeout_ns);
    else
        poll(descriptors, 1 + count, is_deaf ? 1 : (int)(wait->timeout_ns / 1000000));
    MPID_Lock_resume(depth);
    progress_discount(clock_now_ns() - start);
    watcher_is_asleep = false;
    /* A channel counts on a poll after `arm`, and the wait may be over without another. */
    bool has_work = count > 0 && progress_move_packets();
    for (int i = 0; i < count; i++)
        has_work |= descriptors[1 + i].revents != 0;
    return has_work;
}

static bool watch(waiter *wait)
{
    const bool has_network = network_is_open();
    int descriptor = -1;
    if (wait->timeout_ns == 0)
        wait->timeout_ns = FIRST_TIMEOUT_NS;
    shm_sleep_announce(!list_is_empty(&backlogged_peers), has_network ? &descriptor : NULL);
    const bool has_work = finds_work(wait) || block(wait, has_network, descriptor);
    if (shm_sleep_end() || has_work) {
        wait->timeout_ns = FIRST_TIMEOUT_NS;
        return true;
    }
    wait->timeout_ns = size_min(2 * wait->timeout_ns, LONGEST_TIMEOUT_NS);
    launch_note_if_gone();
    return false;
}

bool sleep_once(waiter *wait)
{
    if (watcher && watcher != wait)
        return follow(wait);
    watcher = wait;
    return watch(wait);
}

void sleep_leave(const waiter *wait)
{
    if (watcher == wait)
        watcher = NULL;
}

/* Whether this thread has left the watcher anything that no peer would wake it for. */
static bool watcher_has_work(void)
{
    return network_is_open() || !list_is_empty(&backlogged_peers) || !list_is_empty(&pullable) ||
           !list_is_empty(&requests_to_notify) || failure_is_pending || waiter_is_over(watcher);
}

void sleep_wake_threads(void)
{
    const waiter *caller = falling_asleep;
    falling_asleep = NULL;
    if (watcher_is_asleep && caller != watcher && watcher_has_work()) {
        watcher_is_asleep = false;
        shm_wake(MPIR_Process.rank);
    }
    bool needs_watcher = !watcher;
    LIST_FOR_EACH (link, &followers) {
        waiter *wait = CONTAINER_OF(link, waiter, link);
        if (wait == caller || !(needs_watcher || waiter_is_over(wait)))
            continue;
        needs_watcher &= waiter_is_over(wait);
        /* The lock orders all that the flag stands for. */
        if (!atomic_exchange_explicit(&wait->is_called, true, memory_order_relaxed))
            futex_wake(&wait->is_called);
    }
}
