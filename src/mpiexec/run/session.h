/* Watching over the running jobs: signals, failures, the time limit, and the end. */
#ifndef SLUICE_MPIEXEC_SESSION_H
#define SLUICE_MPIEXEC_SESSION_H

#include "mpiexec/job/job.h"

/* Starts the job, and returns mpiexec's exit status once all ranks are gone. */
int session_run(job *first);

#endif
