/* Programs that were built for another MPI. */
#ifndef SLUICE_MPIEXEC_DROPIN_H
#define SLUICE_MPIEXEC_DROPIN_H

#include "mpiexec/options/program.h"

/* With --drop-in, gives the program, which has been found, the variables that put Sluice in MPICH's
 * place, or refuses it. Otherwise says so, once a session, if it would run on another MPI. */
int dropin_prepare(program *app);

#endif
