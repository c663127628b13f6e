/* Whether MPI is running, for the bindings and the other chapters. */
#ifndef SLUICE_MPIR_INIT_H
#define SLUICE_MPIR_INIT_H

#include "mpi/core/object.h"

/* Whether the world model or a session is open. Calls read it without a lock, so it is written
 * only when it changes. */
extern bool MPIR_is_running;

/* Each lets an entry point make one test in place of several. MPI runs unwatched if it is running
 * and no tool watches its calls. It runs alone if, besides, threads are not enabled. */
extern bool MPIR_runs_unwatched, MPIR_runs_alone;

static inline bool MPIR_Is_running(void)
{
    return MPIR_is_running;
}

/* The error for a call before init or after finalize. */
int MPIR_Not_running(void) __attribute__((cold, noinline));

/* Sets up the predefined objects that exist at any time, the first time that it is called. */
void MPIR_Set_up(void);

/* The world model and each session are users of the library: the first starts the device, and the
 * last ends it. A thread level is one that MPIR_Thread_level_offered gave. */
int MPIR_Add_user(int thread_level);
int MPIR_Remove_user(void);
/* MPIR_Remove_user for the world model, whose communicators it ends too. No thread can start or end
 * a session while it runs, so the caller first waits for the other ranks in a barrier. `all` is
 * that barrier's communicator, of the world's ranks, and this releases it. */
int MPIR_Remove_world(MPIR_Comm *all);

/* The level to provide when one is required; -1 if that is no level. */
int MPIR_Thread_level_offered(int required);
/* Between a level and the name of its constant: NULL or -1 if there is no such level. */
const char *MPIR_Thread_level_name(int level);
int MPIR_Thread_level_named(const char *name);

/* Fills MPI_INFO_ENV, once the job is known. */
int MPIR_Info_fill_environment(int thread_level);

#endif
