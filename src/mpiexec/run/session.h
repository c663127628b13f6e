/* Watching over the running jobs: signals, failures, the time limit, and the end. */
#ifndef SLUICE_MPIEXEC_SESSION_H
#define SLUICE_MPIEXEC_SESSION_H

#include "mpiexec/job.h"

/* Starts the job, and returns mpiexec's exit status once all ranks are gone. */
int session_run(job *first);

/* Ends all jobs. The first failure gives the exit status and the one message, which is printed
 * after the ranks' last output. */
void session_fail(int status, const char *format, ...) PRINTF_LIKE(2);

bool session_is_ending(void);

#endif
