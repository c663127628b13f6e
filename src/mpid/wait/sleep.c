#include "mpid/wait/sleep.h"

#include <poll.h>

#include "mpid/channels/network.h"
#include "mpid/node/wake.h"
#include "mpid/protocol/direct.h"
#include "mpid/protocol/failure.h"
#include "mpid/wait/death.h"
#include "mpid/wait/progress.h"
#include "util/futex.h"

/* The last look is long enough for a neighbour's store to land even where membarrier is denied (see
 * node/wake.h). Timeouts double, and at each we look for the launcher. */
enum { LAST_LOOK_NS = 1000, FIRST_TIMEOUT_NS = 5000000, LONGEST_TIMEOUT_NS = 320000000 };

/* Written under the whole lock, and so readable under any. */
static waiter *watcher;
static MPID_Link followers = LIST_EMPTY_AT(followers);
static int sleeping_threads;

/* This flag and each `is_called` only spare wakers a system call. The locks order all else. */
static _Atomic bool watcher_is_asleep;
static THREAD_LOCAL const waiter *falling_asleep; /* has just looked for itself */

static int let_go_of_lock(const waiter *wait)
{
    sleeping_threads++;
    falling_asleep = wait;
    const int state = MPID_Lock_suspend();
    falling_asleep = NULL;
    return state;
}

static void take_lock_again(int state)
{
    MPID_Lock_resume(state);
    sleeping_threads--;
}

static bool follow(waiter *wait)
{
    atomic_store_explicit(&wait->is_called, false, memory_order_relaxed);
    list_append(&followers, &wait->link);
    const int state = let_go_of_lock(wait);
    futex_wait(&wait->is_called, false, LONGEST_TIMEOUT_NS);
    take_lock_again(state);
    list_remove(&wait->link);
    return atomic_load_explicit(&wait->is_called, memory_order_relaxed);
}

/* ---- The watcher ---- */

static bool finds_work(waiter *wait)
{
    progress_watch_all();
    for (const uint64_t end = clock_now_ns() + LAST_LOOK_NS;; cpu_relax()) {
        const bool is_last = clock_now_ns() > end;
        if (progress_poll() || waiter_is_over(wait))
            return true;
        FOR_EACH_ENDPOINT (each)
            if (direct_has_work(each))
                return true;
        if (is_last)
            return false;
    }
}

/* The mailbox's socket, and a descriptor for each worker. */
typedef struct watch_list {
    int count;
    struct pollfd descriptors[2 + MPID_MOST_ENDPOINTS];
} watch_list;

/* Returns false if a worker has work already. */
static bool arm_workers(watch_list *list)
{
    FOR_EACH_ENDPOINT (each) {
        for (route via = ROUTE_NETWORK; via < ROUTE_COUNT; via++) {
            struct pollfd added = {.events = POLLIN};
            if (!each->workers[via].channel)
                continue;
            if (!network_arm(&each->workers[via], &added.fd))
                return false;
            list->descriptors[list->count++] = added;
        }
    }
    return true;
}

/* Work that no descriptor would tell of is found by a short timeout. */
static int timeout_ms(const watch_list *list, uint64_t timeout_ns)
{
    for (int i = 0; i < list->count; i++)
        if (list->descriptors[i].fd < 0)
            return 1;
    return (int)(timeout_ns / 1000000);
}

/* With an empty list it sleeps on the mailbox's futex. Returns whether a worker has work. */
static bool block(const waiter *wait, watch_list *list)
{
    bool has_work = list->count > 0 && !arm_workers(list);
    if (!has_work) {
        endpoints[0].stats.sleeps++;
        atomic_store_explicit(&watcher_is_asleep, true, memory_order_relaxed);
        const int state = let_go_of_lock(wait);
        if (list->count == 0)
            wake_sleep(wait->timeout_ns);
        else
            poll(list->descriptors, list->count, timeout_ms(list, wait->timeout_ns));
        take_lock_again(state);
        atomic_store_explicit(&watcher_is_asleep, false, memory_order_relaxed);
    }
    /* A channel counts on a poll after `arm`, and the wait may be over without another. The packet
     * that woke us may also be for a follower's endpoint, which we would only visit much later. */
    FOR_EACH_ENDPOINT (each)
        has_work |= progress_move_packets(each);
    for (int i = 1; i < list->count; i++)
        has_work |= list->descriptors[i].revents != 0;
    return has_work;
}

static bool watch(waiter *wait)
{
    watch_list list = {network_is_open(), {{.events = POLLIN}}};
    bool wants_room = false;
    FOR_EACH_ENDPOINT (each)
        wants_room |= !list_is_empty(&each->backlog);
    if (wait->timeout_ns == 0)
        wait->timeout_ns = FIRST_TIMEOUT_NS;
    wake_announce_sleep(wants_room, list.count > 0 ? &list.descriptors[0].fd : NULL);
    const bool has_work = finds_work(wait) || block(wait, &list);
    if (wake_end_sleep() || has_work) {
        wait->timeout_ns = FIRST_TIMEOUT_NS;
        return true;
    }
    wait->timeout_ns = size_min(2 * wait->timeout_ns, LONGEST_TIMEOUT_NS);
    death_look_for_launcher();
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
    if (watcher != wait)
        return;
    MPID_Lock();
    watcher = NULL;
    MPID_Unlock();
}

/* ---- Waking the others ---- */

/* A wait on another endpoint cannot have ended by what was done here. One that needs the whole lock
 * may have, and cannot be asked, so it has to see for itself. */
static bool may_be_over(waiter *wait, const endpoint *only)
{
    if (!only || wait->endpoint == only)
        return waiter_is_over(wait);
    return !wait->endpoint && !wait->is_progress_thread;
}

/* Whether this thread may have left work there that no neighbour would wake the watcher for. */
static bool needs_watching(const endpoint *home)
{
    return home->has_workers || !list_is_empty(&home->backlog) || direct_has_work(home) ||
           !list_is_empty(&home->parallel.requests) || !list_is_empty(&home->exclusive.requests) ||
           failure_is_pending(home);
}

static bool watcher_has_work(const endpoint *only)
{
    FOR_EACH_ENDPOINT (each)
        if ((!only || each == only) && needs_watching(each))
            return true;
    return may_be_over(watcher, only);
}

OUT_OF_LINE static void wake_threads(const endpoint *only)
{
    if (device.endpoint_count == 1)
        only = NULL;
    if (atomic_load_explicit(&watcher_is_asleep, memory_order_relaxed) &&
        watcher != falling_asleep && watcher_has_work(only)) {
        atomic_store_explicit(&watcher_is_asleep, false, memory_order_relaxed);
        wake_rank(node.own_mailbox);
    }
    bool needs_watcher = !watcher;
    LIST_FOR_EACH (link, &followers) {
        waiter *wait = CONTAINER_OF(link, waiter, link);
        const bool may_leave = wait != falling_asleep && may_be_over(wait, only);
        if (wait == falling_asleep || !(may_leave || needs_watcher))
            continue;
        needs_watcher &= may_leave;
        if (!atomic_load_explicit(&wait->is_called, memory_order_relaxed) &&
            !atomic_exchange_explicit(&wait->is_called, true, memory_order_relaxed))
            futex_wake(&wait->is_called);
    }
}

void sleep_wake_threads(const endpoint *only)
{
    if (MPID_threads_enabled && UNLIKELY(sleeping_threads > 0))
        wake_threads(only);
}
