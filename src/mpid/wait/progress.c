/* One round of progress: packets in, packets out, and then the callbacks of the layer above. */
#include "mpid/wait/progress.h"

#include "mpid/channels/network.h"
#include "mpid/channels/shm/shm.h"
#include "mpid/core/comm.h"
#include "mpid/node/wake.h"
#include "mpid/protocol/credit.h"
#include "mpid/protocol/direct.h"
#include "mpid/protocol/failure.h"
#include "mpid/protocol/outbox.h"
#include "mpid/wait/awaited.h"
#include "mpid/wait/balance.h"
#include "mpid/wait/lock.h"
#include "mpid/wait/stall.h"

/* Time enough for a waiting receiver to answer, and then for it to copy out a piece. */
enum { LINGER_NS = 2000, CLEARED_LINGER_NS = 15000 };
enum { IDLE_POLLS_A_YIELD = 64 };
/* A thread visits another endpoint after this many polls of its own: busy ones, or idle ones. */
enum { BUSY_POLLS_A_VISIT = 256, IDLE_POLLS_A_VISIT = 4 };
/* How many visits it leaves out, at most, to an endpoint that another thread attends. */
enum { MOST_VISITS_LEFT_OUT = 255 };

bool progress_move_packets(endpoint *home)
{
    bool moved = home->shm && shm_poll(home->shm);
    /* A network's own traffic is no change. Its packets are counted one by one. */
    const bool network_is_busy = home->has_workers && network_poll(home);
    if (UNLIKELY(failure_is_pending(home))) {
        failure_settle(home);
        /* A channel tells a severed peer in its next poll, and the program may not come back. */
        if (home->has_workers)
            network_poll(home);
        moved = true;
    }
    if (UNLIKELY(!list_is_empty(&home->backlog)))
        moved |= outbox_flush_all(home);
    if (UNLIKELY(direct_has_work(home)) && !moved && !network_is_busy)
        moved = direct_pull(home);
    if (moved)
        home->changes++;
    return moved || network_is_busy;
}

void progress_watch_all(void)
{
    FOR_EACH_ENDPOINT (each)
        if (each->shm)
            shm_watch_all(each->shm);
}

/* ---- Callbacks ---- */

void MPID_Hook_add(MPID_Hook *hook)
{
    list_append(&endpoints[0].exclusive.hooks, &hook->link);
    endpoints[0].has_callbacks = true;
}

void MPID_Hook_add_parallel(MPID_Hook *hook, const MPID_Comm *comm)
{
    list_append(&endpoint_of(comm)->parallel.hooks, &hook->link);
    endpoint_of(comm)->has_callbacks = true;
}

void MPID_Hook_remove(MPID_Hook *hook)
{
    list_remove(&hook->link);
}

static bool is_empty(const callbacks *some)
{
    return list_is_empty(&some->requests) && list_is_empty(&some->hooks);
}

/* A hook may remove any, so a node of our own keeps the position in the list. */
static bool run_hooks(MPID_Link *hooks)
{
    bool worked = false;
    for (MPID_Link position, *next = hooks->next; next != hooks;) {
        MPID_Hook *hook = CONTAINER_OF(next, MPID_Hook, link);
        list_append(next->next, &position);
        worked |= hook->run(hook);
        next = position.next;
        list_remove(&position);
    }
    return worked;
}

static bool run_callbacks(callbacks *some)
{
    const bool had_requests = !list_is_empty(&some->requests);
    while (!list_is_empty(&some->requests)) {
        transfer *done = transfer_at(some->requests.next);
        void (*on_done)(MPID_Request *) = done->on_done;
        list_remove(&done->queue);
        done->on_done = NULL;
        on_done(request_of(done));
    }
    return run_hooks(&some->hooks) || had_requests || !list_is_empty(&some->requests);
}

/* Only one thread at a time is in these, on all endpoints together. */
static bool run_exclusive_callbacks(endpoint *home)
{
    static bool is_running;
    bool worked = false;
    MPID_Lock();
    if (!is_running) {
        is_running = true;
        worked = run_callbacks(&home->exclusive);
        is_running = false;
    }
    MPID_Unlock();
    return worked;
}

/* A callback may run a user's function, and that may call for progress: it then gets only packets.
 */
OUT_OF_LINE static bool call_up(endpoint *home)
{
    if (home->is_calling_up)
        return false;
    home->is_calling_up = true;
    bool worked = run_callbacks(&home->parallel);
    if (!is_empty(&home->exclusive))
        worked |= run_exclusive_callbacks(home);
    home->is_calling_up = false;
    home->has_callbacks = !is_empty(&home->parallel) || !is_empty(&home->exclusive);
    home->changes += worked;
    return worked;
}

static inline bool poll_endpoint(endpoint *home)
{
    bool worked = progress_move_packets(home);
    if (UNLIKELY(home->has_callbacks))
        worked |= call_up(home);
    return worked;
}

/* ---- Several endpoints ----
 * A peer may need one that none of our threads is waiting on, so threads visit the others in turn.
 * The atomics here are hints, and order nothing. */

/* Whether another thread has polled it since our last visit. Finding out costs that thread a cache
 * miss, so while the answer stays yes, we ask less and less often. */
static bool is_attended(const endpoint *other, struct visit *visit)
{
    if (visit->pause > 0) {
        visit->pause--;
        return true;
    }
    const unsigned polls = atomic_load_explicit(&other->polls, memory_order_relaxed);
    const bool is_polled =
        polls != visit->polls_seen &&
        atomic_load_explicit(&other->last_poller, memory_order_relaxed) != (uintptr_t)&held;
    visit->polls_seen = polls;
    visit->pause = visit->last_pause =
        is_polled ? size_min(2 * visit->last_pause + 1, MOST_VISITS_LEFT_OUT) : 0;
    return is_polled;
}

/* An endpoint that had work gets the next visit too. */
static bool visit_next(endpoint *own)
{
    const int number = own->visits.next;
    endpoint *other = &endpoints[number];
    own->visits.next = (number + 1) % device.endpoint_count;
    own->visits.due_in = BUSY_POLLS_A_VISIT;
    if (other == own || is_attended(other, &own->visits.to[number]) || !lock_try_visit(other))
        return false;
    const bool worked =
        poll_endpoint(other) || (credit_is_wanted(other) && credit_note_polling(other));
    lock_end_visit(own);
    if (worked)
        own->visits.next = number;
    return worked;
}

static bool attend(endpoint *own)
{
    const unsigned polls = atomic_load_explicit(&own->polls, memory_order_relaxed);
    atomic_store_explicit(&own->polls, polls + 1, memory_order_relaxed);
    atomic_store_explicit(&own->last_poller, (uintptr_t)&held, memory_order_relaxed);
    const bool worked = poll_endpoint(own);
    own->visits.due_in -= worked ? 1 : BUSY_POLLS_A_VISIT / IDLE_POLLS_A_VISIT;
    return (own->visits.due_in <= 0 && visit_next(own)) || worked;
}

OUT_OF_LINE static bool poll_several(void)
{
    if (lock_only_endpoint())
        return attend(lock_only_endpoint());
    bool worked = false;
    FOR_EACH_ENDPOINT (each)
        worked |= poll_endpoint(each);
    return worked;
}

bool progress_poll(void)
{
    return LIKELY(device.endpoint_count == 1) ? poll_endpoint(endpoints) : poll_several();
}

/* ---- Between rounds ---- */

static inline void progress_once(bool is_test, void (*explain)(void *), void *argument)
{
    static THREAD_LOCAL unsigned idle_polls;
    if (progress_poll())
        return;
    FOR_EACH_HELD (each)
        if (credit_is_wanted(each) && credit_note_polling(each))
            return;
    if (is_test && UNLIKELY(awaited_observer))
        awaited_note_poll(explain, argument);
    const bool has_long_been_idle = ++idle_polls % IDLE_POLLS_A_YIELD == 0;
    if (UNLIKELY(has_long_been_idle || stall_wants_account()))
        stall_check_polling(is_test, explain, argument, idle_polls);
    /* The rank, or thread, that the caller is polling for may need this CPU. */
    if (node_is_crowded() || (MPID_threads_enabled && has_long_been_idle)) {
        const uint64_t start = clock_now_ns();
        node_leave_cpu(start);
        lock_yield();
        balance_note_pause(start, clock_now_ns());
    }
}

void MPID_Progress(void)
{
    progress_once(false, NULL, NULL);
}

void MPID_Progress_for(void (*explain)(void *), void *argument)
{
    progress_once(true, explain, argument);
}

/* Two copies with both sides at work are the fastest way, and let both compute afterwards. */
OUT_OF_LINE void progress_linger(const transfer *send)
{
    const peer *to = send->peer;
    if (to->route != ROUTE_SHM || send->stage == STAGE_QUEUED ||
        send->data.bytes < to->ring_bound || node_is_crowded())
        return;
    uint64_t deadline = clock_now_ns() + LINGER_NS;
    for (size_t sent = send->begin; !request_of(send)->done; cpu_relax()) {
        progress_move_packets(to->endpoint);
        const uint64_t now = clock_now_ns();
        if (send->begin != sent)
            deadline = now + (send->flags & FLAG_CLEARED ? CLEARED_LINGER_NS : LINGER_NS);
        else if (now > deadline)
            return;
        sent = send->begin;
    }
}

OUT_OF_LINE static void wake(const MPID_Comm *comm, int rank)
{
    if (rank != MPID_ANY_SOURCE) {
        const int neighbour = peer_index_on_node(comm->peers[rank]);
        if (neighbour >= 0)
            wake_rank(&node.mailboxes[neighbour]);
        return;
    }
    MPID_Comm_state *state = comm_state(comm);
    if (state && !state->neighbours)
        state->neighbours = wake_set_of(comm->peers, comm->remote_size);
    wake_set(state ? state->neighbours : NULL);
}

bool MPID_Node_has_sleeper(void)
{
    atomic_signal_fence(memory_order_seq_cst); /* as in MPID_Wake */
    return node_has_sleeper();
}

void MPID_Wake(const MPID_Comm *comm, int rank)
{
    /* Keeps only the compiler from looking before the caller's store; see node/wake.h. */
    atomic_signal_fence(memory_order_seq_cst);
    if (UNLIKELY(node_has_sleeper()))
        wake(comm, rank);
}
