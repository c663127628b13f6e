/* The variables that a rank starts with. */
#ifndef SLUICE_MPIEXEC_ENVIRONMENT_H
#define SLUICE_MPIEXEC_ENVIRONMENT_H

#include "mpiexec/job/job.h"

/* Ours, then the program's, its devices' and the rank's, of which the last for a name counts. The
 * array points into `made`, and the caller frees both. */
char **environment_for(const rank *starting, int wire, strings *made);

#endif
