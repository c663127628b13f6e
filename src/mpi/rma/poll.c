/* Polling in calls that have no need to wait, such as the flush of a mapped target.
 *
 * A program may spin on such calls until another rank has changed a value. That rank may need this
 * one to serve its packets, or, on a crowded node, to give up the CPU. MPID_Progress does both. But
 * a context switch costs as much as a hundred accesses to mapped memory, so on a crowded node a
 * rank polls soon only if it seems to be spinning. */
#include "mpi/rma/win.h"

/* The least time between two polls on a crowded node. A context switch took about 2 us, with 8
 * ranks on 2 cores of an AMD EPYC. */
enum {
    SPINNING_NS = 2000, /* spinning for longer would cost more than the switch */
    WORKING_NS = 50000, /* the switches then take 4% of the time */
    /* A rank that gives up the CPU while it holds an exclusive lock stops all who want that lock.
     * So this is far longer than WORKING_NS, and the poll usually falls to the unlock. */
    LOCKED_NS = 1000000
};

static bool is_too_soon(MPIR_Win *win, bool holds_lock)
{
    const uint64_t now = clock_now_ns();
    /* One read after a change is not yet spinning. */
    const bool is_working = win->has_worked || win->had_worked;
    const uint64_t least = holds_lock ? LOCKED_NS : is_working ? WORKING_NS : SPINNING_NS;
    if (now - win->polled_at >= least)
        return false;
    if (holds_lock)
        win->calls--; /* the next call asks again */
    return true;
}

static void poll_unless_too_soon(MPIR_Win *win, bool holds_lock)
{
    if (!MPIR_Process.crowded) {
        MPID_Progress();
        return;
    }
    if (!is_too_soon(win, holds_lock)) {
        MPID_Progress();
        win->polled_at = clock_now_ns();
    }
    if (!holds_lock) {
        win->had_worked = win->has_worked;
        win->has_worked = false;
    }
}

OUT_OF_LINE void MPIR_Win_poll_now(MPIR_Win *win)
{
    poll_unless_too_soon(win, false);
}

/* A window with a server polls so often that progress finds a death, which spares the search. */
OUT_OF_LINE int MPIR_Win_poll_target(MPIR_Win *win, int rank)
{
    poll_unless_too_soon(win, win->targets[rank].permit == MPIR_PERMIT_EXCLUSIVE);
    const int death =
        win->server ? MPIR_Win_known_death_of(win, rank) : MPIR_Win_death_of(win, rank);
    win->always_polls |= death != MPI_SUCCESS;
    return death;
}
