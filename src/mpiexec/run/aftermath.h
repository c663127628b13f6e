/* What follows the end of the last rank: the processes that the ranks have left behind, and the
 * rest of their output. */
#ifndef SLUICE_MPIEXEC_AFTERMATH_H
#define SLUICE_MPIEXEC_AFTERMATH_H

#include "mpiexec/streams/loop.h"

/* One turn of the loop, with all else that the caller waits for. */
typedef void turn_function(void);

/* After a success: waits for the filters whose input has ended, unless `gives_up` says otherwise.
 * Other processes are left running. */
void aftermath_wait(turn_function *turn, bool (*gives_up)(void));
/* After a failure: kills them all. Those that handle `signal` first have until `deadline`, and
 * filters a little longer. */
void aftermath_clear(turn_function *turn, int signal, milliseconds deadline);
/* Passes on what has been written so far. */
void aftermath_drain(turn_function *turn);
/* If a process can still write, leaves one of ours in the background to carry its output. */
void aftermath_keep_carrying(void);

#endif
