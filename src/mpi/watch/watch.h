/* How --check and --profile learn which call a thread is in, and where the program made it.
 *
 * An entry point that finds a tool on calls its `watched_` function instead, which notes the call
 * and then enters the entry point a second time. That test hides behind one that it makes anyway,
 * of whether MPI is running. */
#ifndef SLUICE_MPIR_WATCH_H
#define SLUICE_MPIR_WATCH_H

#include <stdatomic.h>

#include "mpi/watch/site.h"
#include "util/basics.h"

/* What the settings ask for, from the moment when the device has started. */
typedef struct MPIR_Tools {
    bool check, profile;
    const char *trace; /* the file, or NULL */
} MPIR_Tools;
extern MPIR_Tools MPIR_tools;

void MPIR_Tools_read(void);
/* The value of the device's setting with that variable, as mpid_tool.h types it. */
const void *MPIR_Setting_value(const char *variable);

typedef struct MPIR_Call {
    const char *name; /* such as "MPI_Isend_c"; NULL outside MPI */
    const void *return_address;
    const MPIR_Site *site; /* NULL until it is asked for */
    uintptr_t frame;       /* of its `watched_` function */
    bool is_entering;      /* the entry point is about to be entered the second time */
} MPIR_Call;

/* The innermost call of this thread, if calls are watched. A callback's calls are inside another.
 */
extern THREAD_LOCAL MPIR_Call MPIR_watched_call;
/* Also true until MPI first starts, so that the call which starts it is known. Orders nothing. */
extern atomic_bool MPIR_calls_are_watched;

/* Whether an entry point must go by way of its `watched_` function. */
static inline bool MPIR_Call_is_unseen(void)
{
    if (!atomic_load_explicit(&MPIR_calls_are_watched, memory_order_relaxed))
        return false;
    const bool is_entering = MPIR_watched_call.is_entering;
    MPIR_watched_call.is_entering = false;
    return !is_entering;
}

/* Around the second entry. `outer` keeps the call that this one is inside, if any. */
void MPIR_Call_begin(MPIR_Call *outer, const char *name, const void *return_address);
/* Returns `error`. */
int MPIR_Call_end(const MPIR_Call *outer, int error);

/* Where the program made the call that this thread is in. It is never NULL. */
const MPIR_Site *MPIR_Current_site(void);

#endif
