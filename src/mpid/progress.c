/* One round of progress: packets in, packets out, and then the callbacks of the layer above. */
#include "mpid/progress.h"

#include <sched.h>

#include "mpid/comm.h"
#include "mpid/credit.h"
#include "mpid/failure.h"
#include "mpid/hang/death.h"
#include "mpid/hang/stall.h"
#include "mpid/network.h"
#include "mpid/outbox.h"
#include "mpid/pull.h"
#include "mpid/request.h"
#include "mpid/settings.h"

/* Time enough for a waiting receiver to answer, and then for it to copy out a piece. */
enum { LINGER_NS = 2000, CLEARED_LINGER_NS = 15000 };
enum { IDLE_POLLS_A_YIELD = 64 };

int progress_cpus;

static MPID_Link hooks = LIST_EMPTY_AT(hooks);
static MPID_Link *next_hook; /* while they run */
static bool is_calling_up;
static uint64_t turn_began;

OUT_OF_LINE static bool flush_backlog(void)
{
    bool sent = false;
    LIST_FOR_EACH (link, &backlogged_peers)
        sent |= outbox_flush(CONTAINER_OF(link, peer, backlog));
    return sent;
}

bool progress_move_packets(void)
{
    bool moved = shm_poll();
    for (int i = 0; i < open_channel_count; i++)
        moved |= open_channels[i]->poll();
    if (UNLIKELY(failure_is_pending)) {
        failure_settle();
        moved = true;
    }
    if (UNLIKELY(!list_is_empty(&backlogged_peers)))
        moved |= flush_backlog();
    if (UNLIKELY(!list_is_empty(&pullable)) && !moved)
        moved = pull_progress();
    return moved;
}

void MPID_Hook_add(MPID_Hook *hook)
{
    list_append(&hooks, &hook->link);
}

void MPID_Hook_remove(MPID_Hook *hook)
{
    if (next_hook == &hook->link)
        next_hook = next_hook->next;
    list_remove(&hook->link);
}

/* A callback may run a user's function, and that may call for progress: it then gets only packets.
 */
OUT_OF_LINE static bool call_up(void)
{
    if (is_calling_up)
        return false;
    is_calling_up = true;
    bool worked = !list_is_empty(&requests_to_notify);
    while (!list_is_empty(&requests_to_notify)) {
        MPID_Request *request = request_of(requests_to_notify.next);
        void (*on_done)(MPID_Request *) = request->on_done;
        list_remove(&request->queue);
        request->on_done = NULL;
        on_done(request);
    }
    for (next_hook = hooks.next; next_hook != &hooks;) {
        MPID_Hook *hook = CONTAINER_OF(next_hook, MPID_Hook, link);
        next_hook = next_hook->next;
        worked |= hook->run(hook);
    }
    is_calling_up = false;
    return worked || !list_is_empty(&requests_to_notify);
}

bool progress_poll(void)
{
    bool worked = progress_move_packets();
    if (UNLIKELY(!list_is_empty(&requests_to_notify) || !list_is_empty(&hooks)))
        worked |= call_up();
    return worked;
}

void progress_discount(uint64_t idle_ns)
{
    turn_began += idle_ns;
}

uint64_t progress_yield(uint64_t before)
{
    /* The turns of one thread say nothing of the work of several. */
    if (MPIR_Process.crowded && settings.balance && !MPID_threads_enabled)
        shm_balance(before - turn_began, before);
    const int depth = MPID_Lock_suspend();
    sched_yield();
    MPID_Lock_resume(depth);
    turn_began = clock_now_ns();
    return turn_began;
}

void MPID_Progress(void)
{
    static unsigned idle_polls;
    if (progress_poll() || (credit_is_wanted() && credit_note_polling()))
        return;
    if (UNLIKELY(stall_is_asked()))
        stall_answer_polling();
    const bool has_long_been_idle = ++idle_polls % IDLE_POLLS_A_YIELD == 0;
    if (has_long_been_idle)
        death_look();
    /* The rank, or thread, that the caller is polling for may need this CPU. */
    if (shm_is_crowded(progress_cpus) || (MPID_threads_enabled && has_long_been_idle))
        progress_yield(clock_now_ns());
}

/* Two copies with both sides at work are the fastest way, and let both compute afterwards. */
OUT_OF_LINE void progress_linger(const MPID_Request *request)
{
    const peer *to = peer_table[request->peer];
    if (to->route != ROUTE_SHM || request->stage == STAGE_QUEUED ||
        request->data.bytes <= shm_small_limit() || shm_is_crowded(progress_cpus))
        return;
    uint64_t deadline = clock_now_ns() + LINGER_NS;
    for (size_t sent = request->transfer.begin; !request->done; cpu_relax()) {
        progress_move_packets();
        const uint64_t now = clock_now_ns();
        if (request->transfer.begin != sent)
            deadline = now + (request->flags & FLAG_CLEARED ? CLEARED_LINGER_NS : LINGER_NS);
        else if (now > deadline)
            return;
        sent = request->transfer.begin;
    }
}

OUT_OF_LINE static void wake(const MPID_Comm *comm, int rank)
{
    if (rank != MPID_ANY_SOURCE) {
        shm_wake(comm->peers[rank]);
        return;
    }
    const MPID_Comm_state *state = comm_state(comm);
    shm_wake_set(state ? state->neighbours : NULL);
}

void MPID_Wake(const MPID_Comm *comm, int rank)
{
    /* Keeps only the compiler from looking before the caller's store; see shm.h. */
    atomic_signal_fence(memory_order_seq_cst);
    if (UNLIKELY(shm_anyone_sleeps()))
        wake(comm, rank);
}
