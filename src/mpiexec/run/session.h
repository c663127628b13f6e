/* Watching over the running jobs: signals, failures, the time limit, and the end. */
#ifndef SLUICE_MPIEXEC_SESSION_H
#define SLUICE_MPIEXEC_SESSION_H

#include "mpiexec/run/verdict.h"

/* Starts the job, and returns mpiexec's exit status once all ranks are gone. */
int session_run(job *first);

/* Ends all jobs. The first failure gives the exit status and the one message, which is printed
 * after the ranks' last output. */
void session_fail(int status, const char *format, ...) PRINTF_LIKE(2);
/* The same for what a rank has done, which the format tells after the rank's title. */
void session_blame(const rank *failed, failure_kind kind, int status, const char *format, ...)
    PRINTF_LIKE(4);

bool session_is_ending(void);

#endif
