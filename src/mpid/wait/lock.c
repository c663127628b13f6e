/* The endpoints' locks. The whole lock is all of them, taken in the order of their numbers. Whoever
 * lets go of a lock first wakes the threads whose wait has ended.
 *
 * A lock is a word that counts up, and is odd while it is held. It is unfair on purpose. When two
 * threads make short calls on one endpoint, strict turns would move the endpoint's lines from core
 * to core with every message, which makes both five times slower. So a thread that finds the count
 * racing keeps away, and the two take turns of PATIENCE_NS. */
#include "mpid/wait/lock.h"

#include "mpid/wait/sleep.h"

/* Each look at the word costs its holder a cache miss, so the pauses between looks double. */
enum { SHORTEST_PAUSE_NS = 200, LONGEST_PAUSE_NS = 25000, PATIENCE_NS = 100000 };
/* A count that rises faster than once in this time is racing. */
enum { RACING_NS = 500 };
/* A holder that stands still for so long may need our CPU, or is in a long call. */
enum { YIELD_AFTER_NS = 3000, NAP_AFTER_NS = 400000, LONGEST_NAP_NS = 1000000 };
/* How long a waiting thread stays away from locks that others want: one, or several. */
enum { GIVE_WAY_NS = 1000, GIVE_WAY_TO_ALL_NS = 30000 };

bool MPID_threads_enabled;
THREAD_LOCAL lock_hold held;

/* ---- One lock. Taking it acquires, and dropping it releases, all of its endpoint ---- */

static inline bool try_take(endpoint *wanted)
{
    return !(atomic_fetch_or_explicit(&wanted->lock, 1, memory_order_acquire) & 1);
}

static inline uint32_t count_of(const endpoint *some)
{
    return atomic_load_explicit(&some->lock, memory_order_relaxed);
}

static inline void drop(endpoint *taken)
{
    atomic_store_explicit(&taken->lock, count_of(taken) + 1, memory_order_release);
}

/* Returns the time afterwards. */
static uint64_t pause_for(uint64_t now, uint64_t pause_ns, uint64_t still_ns)
{
    if (still_ns > NAP_AFTER_NS)
        nanosleep(&(struct timespec){.tv_nsec = size_min(still_ns / 8, LONGEST_NAP_NS)}, NULL);
    else if (still_ns > YIELD_AFTER_NS)
        sched_yield();
    const uint64_t end = now + pause_ns;
    while ((now = clock_now_ns()) < end)
        cpu_relax();
    return now;
}

OUT_OF_LINE static void contend(endpoint *wanted, uint64_t first_pause_ns, uint64_t patience_ns)
{
    /* The count of contenders is a hint, which orders nothing. */
    atomic_fetch_add_explicit(&wanted->contenders, 1, memory_order_relaxed);
    const uint64_t start = clock_now_ns();
    uint32_t seen = count_of(wanted);
    for (uint64_t now = start, moved_at = start, pause_ns = first_pause_ns;;) {
        now = pause_for(now, pause_ns, now - moved_at);
        const uint32_t count = count_of(wanted);
        const bool keeps_away =
            (count - seen) / 2 > pause_ns / RACING_NS && now - start < patience_ns;
        if (!keeps_away && count % 2 == 0 && try_take(wanted))
            break;
        pause_ns = keeps_away ? size_min(2 * pause_ns, LONGEST_PAUSE_NS) : SHORTEST_PAUSE_NS;
        moved_at = count == seen ? moved_at : now;
        seen = count;
    }
    atomic_fetch_sub_explicit(&wanted->contenders, 1, memory_order_relaxed);
}

static inline void take_one(endpoint *wanted)
{
    if (UNLIKELY(!try_take(wanted)))
        contend(wanted, SHORTEST_PAUSE_NS, PATIENCE_NS);
}

static inline void drop_one(endpoint *taken)
{
    sleep_wake_threads(taken);
    drop(taken);
}

void MPID_Endpoint_lock(int number)
{
    if (LIKELY(held.depth == 0))
        take_one(&endpoints[number]);
    held.entered = &endpoints[number];
}

void MPID_Endpoint_unlock(void)
{
    if (LIKELY(lock_only_endpoint()))
        drop_one(held.entered);
    held.entered = NULL;
}

int MPID_Endpoint_held(void)
{
    return lock_only_endpoint() ? held.entered->number : 0;
}

bool lock_try_visit(endpoint *other)
{
    if (!try_take(other))
        return false;
    drop_one(held.entered);
    held.entered = other;
    return true;
}

void lock_end_visit(endpoint *own)
{
    drop_one(held.entered);
    take_one(own);
    held.entered = own;
}

/* ---- The whole lock ---- */

/* Without patience, since those that it has taken stand still meanwhile. The first lock guards the
 * count of endpoints, and exists before MPID_Init. */
static void take_all_from(int first)
{
    for (int number = first; number == 0 || number < device.endpoint_count; number++)
        if (!try_take(&endpoints[number]))
            contend(&endpoints[number], SHORTEST_PAUSE_NS, 0);
}

static void drop_all_but(const endpoint *kept)
{
    sleep_wake_threads(NULL);
    held.depth = 0;
    for (int number = (int)size_max(device.endpoint_count, 1) - 1; number >= 0; number--)
        if (&endpoints[number] != kept)
            drop(&endpoints[number]);
}

OUT_OF_LINE void MPID_Lock_always(void)
{
    if (held.depth == 0) {
        const bool has_first = held.entered == endpoints;
        if (held.entered && !has_first)
            drop_one(held.entered);
        take_all_from(has_first);
    }
    held.depth++;
}

OUT_OF_LINE void MPID_Unlock_always(void)
{
    /* The depth is 0 here if threads were enabled since the caller's MPID_Lock. */
    if (held.depth == 1)
        drop_all_but(held.entered);
    else if (held.depth > 1)
        held.depth--;
}

static bool take_by(endpoint *wanted, uint64_t deadline)
{
    while (count_of(wanted) % 2 == 1 || !try_take(wanted)) {
        if (clock_now_ns() > deadline)
            return false;
        cpu_relax();
    }
    return true;
}

/* The deadline makes it safe to keep our own lock, which may be out of order. */
bool lock_try_all(void)
{
    if (!MPID_threads_enabled || held.depth > 0) {
        MPID_Lock();
        return true;
    }
    const uint64_t deadline = clock_now_ns() + PATIENCE_NS;
    for (int number = 0; number == 0 || number < device.endpoint_count; number++) {
        if (&endpoints[number] == held.entered || take_by(&endpoints[number], deadline))
            continue;
        while (number-- > 0)
            if (&endpoints[number] != held.entered)
                drop(&endpoints[number]);
        return false;
    }
    held.depth = 1;
    return true;
}

void MPID_Threads_enable(void)
{
    /* Other threads read it without the lock, so it is written only once. */
    if (!MPID_threads_enabled)
        MPID_threads_enabled = true;
}

void lock_add_endpoint(void)
{
    try_take(&endpoints[device.endpoint_count]);
    endpoint_add();
}

/* ---- Letting go for a while ---- */

/* What was held is returned as | depth | the endpoint's number plus 1, or 0: 7 bits |. */
enum { DEPTH_UNIT = 128 };
_Static_assert((int)MPID_MOST_ENDPOINTS < (int)DEPTH_UNIT, "the number plus 1 fits its bits");

int MPID_Lock_suspend(void)
{
    const lock_hold was = held;
    if (was.depth > 0)
        drop_all_but(NULL);
    else if (was.entered)
        drop_one(was.entered);
    held.entered = NULL;
    return was.depth * DEPTH_UNIT + (was.entered ? (int)(was.entered - endpoints) + 1 : 0);
}

void MPID_Lock_resume(int state)
{
    const int number = state % DEPTH_UNIT - 1;
    const lock_hold was = {number < 0 ? NULL : &endpoints[number], state / DEPTH_UNIT};
    if (was.depth > 0)
        take_all_from(0);
    else if (was.entered)
        take_one(was.entered);
    held = was;
}

bool lock_is_wanted(void)
{
    FOR_EACH_HELD (each)
        if (atomic_load_explicit(&each->contenders, memory_order_relaxed) > 0)
            return true;
    return false;
}

OUT_OF_LINE void lock_yield_held(void)
{
    const bool gives_way = MPID_threads_enabled && lock_is_wanted();
    const bool has_several = held.depth > 0 && device.endpoint_count > 1;
    const lock_hold was = held;
    const int state = MPID_Lock_suspend();
    sched_yield();
    if (gives_way && state != 0 && !has_several) {
        contend(was.depth > 0 ? endpoints : was.entered, GIVE_WAY_NS, PATIENCE_NS);
        if (was.depth > 0)
            take_all_from(1);
        held = was;
        return;
    }
    for (const uint64_t end = gives_way ? clock_now_ns() + GIVE_WAY_TO_ALL_NS : 0;
         end > 0 && clock_now_ns() < end;)
        sched_yield();
    MPID_Lock_resume(state);
}
