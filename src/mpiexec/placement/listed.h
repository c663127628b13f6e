/* The CPUs that the user has chosen by number. Both calls die of a CPU that mpiexec may not use. */
#ifndef SLUICE_MPIEXEC_LISTED_H
#define SLUICE_MPIEXEC_LISTED_H

#include "mpiexec/job/job.h"

/* Keeps the whole session to --cpu-set, if it is given. */
void listed_narrow_machine(void);

/* Binds the ranks as the policy's listing says. Returns how many have to share a CPU. */
int listed_bind(job *placed);

#endif
