/* What a process may be doing besides waiting in MPI: its other threads, its timers, its work. */
#ifndef SLUICE_HANG_PROCESS_H
#define SLUICE_HANG_PROCESS_H

#include <stdbool.h>
#include <stdint.h>

/* How many threads there are, without the helpers of util/thread.h; or -1 if that is not known. */
int process_thread_count(void);
/* Makes helpers of the threads that UCX and PMIx have started. Call it only if the program is known
 * to have no thread but the caller. */
void process_adopt_threads(void);

/* Whether it has set a timer, and so may mean to get out of a wait when that goes off. */
bool process_has_timer(void);

/* Says that the CPU time of this thread since its last call, up to that much, went into waiting. */
void process_note_waiting(uint64_t most_ns);
/* Whether it has used a tenth of the period in CPU time for other things. A new period begins when
 * it has, or the time is up. One thread at a time may ask. */
bool process_has_worked(uint64_t period_ns, uint64_t now);

#endif
