/* What the end of a rank's process means for the job. */
#ifndef SLUICE_MPIEXEC_REAPING_H
#define SLUICE_MPIEXEC_REAPING_H

#include <signal.h>

/* Collects the children that have ended. `passed_on` has the signals that the user has sent. */
void reap_ranks(const sigset_t *passed_on);

#endif
