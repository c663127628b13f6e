/* Programs that were built for another MPI. */
#ifndef SLUICE_MPIEXEC_DROPIN_H
#define SLUICE_MPIEXEC_DROPIN_H

#include "mpiexec/options/program.h"

/* Gives the program, which has been found, the variables that put Sluice in its MPI's place, or
 * refuses it. Without --drop-in that is only for a program that is linked to Open MPI, and there is
 * one notice a session of a program that is linked to another MPI. */
int dropin_prepare(program *app);

/* mpiexec cannot see whether a script or an interpreter will load Open MPI itself. This variable
 * asks Open MPI for a component that does not exist, so it fails in MPI_Init and prints that name,
 * which is our advice. We name a timer because Open MPI loads timers before it starts its daemon.
 * Later messages go through the daemon, and version 4 often loses them. */
#define DROPIN_OPEN_MPI_GUARD \
    "OMPI_MCA_timer=none: Open MPI cannot run under this mpiexec; add --drop-in to run on Sluice"

#endif
