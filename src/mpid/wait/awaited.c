#include "mpid/wait/awaited.h"

#include "mpid/wait/account.h"
#include "mpid/wait/lock.h"

/* A look reads other ranks' cache lines, so the next comes only when the wait has grown by an
 * eighth. The idle time is put down to the ranks that the last look found, since those were the
 * last to come. During a long wait the observer hears of it every REPORT_NS. */
enum { GROWTH_A_LOOK = 8, POLL_LOOK_NS = 10000, REPORT_NS = 20000000 };

void (*awaited_observer)(const MPID_Awaited *awaited, uint64_t ns);
THREAD_LOCAL bool awaited_is_looking;

static THREAD_LOCAL struct {
    MPID_Awaited last;
    bool has_need; /* even if it is of no known rank */
    uint64_t looked_at;
    uint64_t idle_since; /* 0 while the thread is not idle */
    uint64_t idle_ns;    /* that the observer has not heard of */
} own;

void MPID_Idle_observer_set(void (*observe)(const MPID_Awaited *awaited, uint64_t ns))
{
    awaited_observer = observe;
}

void awaited_add(MPID_Need kind, const MPID_Comm *comm, int rank)
{
    MPID_Awaited *found = &own.last;
    own.has_need = true;
    if (kind == MPID_NEED_PROGRAM || rank < 0 || comm->peers[rank] >= MPIR_Process.size)
        return;
    for (int i = 0; i < found->count; i++)
        if (found->ranks[i] == comm->peers[rank])
            return;
    found->is_lock = kind == MPID_NEED_LOCK;
    if (found->count < MPID_MOST_AWAITED)
        found->ranks[found->count++] = comm->peers[rank];
}

static void look(const waiter *wait, uint64_t now)
{
    own.last.count = 0;
    own.has_need = false;
    own.looked_at = now;
    awaited_is_looking = true;
    if (wait->explain)
        wait->explain(wait->argument);
    if (!own.has_need)
        FOR_EACH_HELD (each)
            account_explain_transfers(each, wait->comm);
    awaited_is_looking = false;
}

void awaited_note_end(void)
{
    if (own.idle_ns > 0)
        awaited_observer(&own.last, own.idle_ns);
    own.idle_ns = 0;
}

void awaited_note_turn(const waiter *wait, uint64_t now)
{
    const bool is_first = own.idle_since == 0;
    own.idle_ns += is_first ? 0 : now - own.idle_since;
    own.idle_since = now;
    if (own.idle_ns >= REPORT_NS)
        awaited_note_end();
    if (is_first ||
        now - own.looked_at > size_min((now - wait->began_at) / GROWTH_A_LOOK, REPORT_NS))
        look(wait, now);
}

void awaited_note_work(void)
{
    own.idle_ns += own.idle_since == 0 ? 0 : clock_now_ns() - own.idle_since;
    own.idle_since = 0;
}

void awaited_note_poll(void (*explain)(void *), void *argument)
{
    const uint64_t now = clock_now_ns();
    if (now - own.looked_at > POLL_LOOK_NS)
        look(&(waiter){.explain = explain, .argument = argument}, now);
    awaited_observer(&own.last, 0);
}
