/* Programs that were built for another MPI. */
#ifndef SLUICE_MPIEXEC_DROPIN_H
#define SLUICE_MPIEXEC_DROPIN_H

#include "mpiexec/options/program.h"

/* Gives the program, which has been found, the variables that put Sluice in its MPI's place, or
 * refuses it. Without --drop-in that is only for a program that is linked to Open MPI, and there is
 * one notice a session of a program that is linked to another MPI. */
int dropin_prepare(program *app);

/* mpiexec cannot see what a script or an interpreter will load. Should that be Open MPI itself,
 * this variable has it fail in MPI_Init, and print these words as a component that it lacks. It
 * opens its timers before it starts a daemon, through which version 4 would often lose them. */
#define DROPIN_OPEN_MPI_GUARD \
    "OMPI_MCA_timer=none: Open MPI cannot run under this mpiexec; add --drop-in to run on Sluice"

#endif
