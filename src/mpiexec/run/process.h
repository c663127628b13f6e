/* Starting ranks. They stay in our process group, so that the terminal's Ctrl-C, Ctrl-Z and input
 * reach them as they would any program. */
#ifndef SLUICE_MPIEXEC_PROCESS_H
#define SLUICE_MPIEXEC_PROCESS_H

#include <signal.h>

#include "mpiexec/job/job.h"

/* Blocks `handled` for us. Ranks get the signal mask and the limits that we were given. */
void process_setup(const sigset_t *handled);

/* Returns once every rank's program has been executed, or one has failed to be. */
int job_start(job *created);

#endif
