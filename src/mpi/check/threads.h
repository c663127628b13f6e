/* Which threads are in MPI, and whether the thread level allows it. These need no lock. */
#ifndef SLUICE_CHECK_THREADS_H
#define SLUICE_CHECK_THREADS_H

#include <stdbool.h>
#include <stdint.h>

void threads_start(int level);
/* Before and after the work of MPI_Finalize, which no other thread may disturb. */
void threads_begin_end(void);
void threads_end(void);

/* Whether the level lets the program have other threads. */
bool threads_may_run(void);
/* Whether this thread's call is inside another of its calls. */
bool threads_in_callback(void);
/* Whether a callback may also run where that does not show, as on a progress thread. */
bool threads_may_miss_callbacks(void);
/* Whether another thread is in MPI now. */
bool threads_have_company(void);
/* How many calls have begun, apart from queries. */
uint64_t threads_call_count(void);

#endif
