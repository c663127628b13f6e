#include "mpi/profile/timing.h"

#include "mpi/profile/stopwatch.h"

/* A wait of this long is written down at once, since the job may be ended before the call is. */
enum { LONG_WAIT_NS = 10000000 };

/* Between two polls, a program that does nothing else spends less than the first time, also in
 * Python. One that sleeps spends at least Linux's timer slack, which is the second, and uses less
 * CPU time than that. */
enum { SPIN_GAP_NS = 5000, SLEEP_GAP_NS = 50000 };
/* Reading a thread's CPU time is a system call, so a loop does it no more often than this. */
enum { CPU_READING_NS = 20000 };

static THREAD_LOCAL struct {
    stretch spent;     /* what is not yet written down; `call` is NULL outside a timed call */
    uint64_t began_at; /* the call itself */
    bool is_vain_poll; /* it is a test, and has found nothing to do */
} current;

/* The thread's last call, if that was such a poll. */
static THREAD_LOCAL struct {
    const MPIR_Site *site; /* NULL if it was not */
    uint64_t ended_at;
    uint64_t cpu_ns, cpu_read_at;
    bool has_idled_since;
} last_poll;

/* A trace compares the times of different ranks to the nanosecond, so it needs the real clock. */
static uint64_t now_ns(void)
{
    static THREAD_LOCAL stopwatch watch;
    return MPIR_tools.trace ? clock_now_ns() : stopwatch_read(&watch, cycle_count());
}

/* ---- Loops that poll ---- */

static uint64_t thread_cpu_ns(void)
{
    struct timespec used;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return (uint64_t)used.tv_sec * 1000000000 + (uint64_t)used.tv_nsec;
}

/* Whether the program has spun or slept since its last poll, as opposed to computing. */
static bool has_idled(uint64_t now)
{
    const uint64_t gap = now - last_poll.ended_at;
    if (gap < SLEEP_GAP_NS)
        return gap < SPIN_GAP_NS;
    const uint64_t polling = last_poll.ended_at - last_poll.cpu_read_at;
    return thread_cpu_ns() - last_poll.cpu_ns < polling + size_min(gap / 2, SLEEP_GAP_NS);
}

/* A poll in vain is waiting, and so is the idle time from there to the next poll. */
static void count_polling(stretch *spent)
{
    const bool goes_on = last_poll.site && last_poll.has_idled_since && spent->is_new_call &&
                         (current.is_vain_poll || spent->site == last_poll.site);
    if (goes_on) {
        spent->waited_ns += spent->begin - last_poll.ended_at;
        spent->begin = last_poll.ended_at;
        spent->is_new_slice = false;
    }
    last_poll.site = current.is_vain_poll ? spent->site : NULL;
    if (!current.is_vain_poll)
        return;
    spent->waited_ns = spent->end - spent->begin;
    last_poll.ended_at = spent->end;
    if (spent->end - last_poll.cpu_read_at > CPU_READING_NS) {
        last_poll.cpu_ns = thread_cpu_ns();
        last_poll.cpu_read_at = spent->end;
    }
}

/* ---- Calls ---- */

OUT_OF_LINE void MPIR_Profile_enter(const MPIR_Call *outer)
{
    if (outer->name)
        return;
    stretch *spent = &current.spent;
    if (!atomic_load_explicit(&sheet_is_on, memory_order_relaxed)) {
        spent->call = NULL;
        last_poll.site = NULL;
        return;
    }
    spent->begin = current.began_at = now_ns();
    spent->call = MPIR_watched_call.name;
    spent->site = MPIR_Current_site();
    spent->bytes = spent->waited_ns = 0;
    spent->is_new_call = spent->is_new_slice = true;
    current.is_vain_poll = false;
    if (last_poll.site)
        last_poll.has_idled_since = has_idled(spent->begin);
}

void timing_end_call(void)
{
    stretch *spent = &current.spent;
    if (!spent->call)
        return;
    spent->end = now_ns();
    if (current.is_vain_poll || last_poll.site)
        count_polling(spent);
    sheet_add(spent);
    spent->call = NULL;
}

OUT_OF_LINE void MPIR_Profile_leave(const MPIR_Call *outer)
{
    if (!outer->name)
        timing_end_call();
}

static void write_down_so_far(stretch *spent)
{
    spent->end = now_ns();
    sheet_add(spent);
    spent->begin = spent->end;
    spent->bytes = spent->waited_ns = 0;
    spent->is_new_call = spent->is_new_slice = false;
}

void timing_note_idle(const MPID_Awaited *awaited, uint64_t ns)
{
    stretch *spent = &current.spent;
    if (!spent->call)
        return;
    if (spent->waited_ns > 0)
        write_down_so_far(spent); /* that wait may have been for somebody else */
    spent->awaited = *awaited;
    spent->waited_ns = ns;
    current.is_vain_poll = ns == 0;
    if (ns >= LONG_WAIT_NS)
        write_down_so_far(spent);
}

void timing_add_bytes(uint64_t bytes)
{
    current.spent.bytes += bytes;
}

/* The ends keep clear of those of their calls, so that a viewer finds them inside. */
void timing_add_arrow_end(event_kind kind, uint64_t message)
{
    enum { MARGIN_NS = 4 };
    if (!current.spent.call)
        return;
    const bool is_start = kind == EVENT_SENT;
    sheet_add_arrow_end(kind, is_start ? current.began_at + MARGIN_NS : clock_now_ns() - MARGIN_NS,
                        message);
}
