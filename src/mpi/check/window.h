/* What the checks keep for a window. */
#ifndef SLUICE_CHECK_WINDOW_H
#define SLUICE_CHECK_WINDOW_H

#include "mpi/check/check.h"
#include "mpi/check/claim.h"
#include "mpi/check/conflict.h"

/* This process's accesses to one rank. */
typedef struct Target {
    struct Window *window;
    MPIR_Check **operations; /* that are not complete at the origin */
    size_t operation_count, operation_capacity;
    /* Those that fetch are over once they are complete at the origin, the others only at the
     * target. */
    Touches fetching, storing;
    Touches lone; /* see lone.h: `epoch` is 0 in the last `unstamped` of them */
    size_t unstamped;
} Target;

typedef struct Window {
    MPIR_Win *win;
    Target *targets;
    Claim memory; /* never held; without spans unless it is the program's own */

    Call *calls;     /* that have made accesses, each once */
    Caller *callers; /* the same calls */
    int call_count;

    Call opened;        /* the latest access, lock, start or post */
    Call promised;      /* the latest fence or post, if it has asserted MPI_MODE_NOPUT */
    MPIR_Group *posted; /* a reference, until the wait */
} Window;

Window *window_of(MPIR_Win *win);

/* Follows an access that has started, until it is complete. `touch` has its effect and digest. */
void window_add_access(MPIR_Check *operation, MPIR_Win *win, int rank, const Spans *at_target,
                       Touch touch, bool fetches);
/* The operation's request, if it is of an access, is completed or freed. */
void window_request_completed(MPIR_Check *operation);

/* At the end: reports an epoch that is still open. */
void windows_check_closed(void);
/* After the barrier of MPI_Finalize on `all`: compares the accesses to windows that are not freed.
 */
void windows_check_races(const MPIR_Comm *all);

#endif
