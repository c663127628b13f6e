/* Whether MPI is running, for the bindings and the other chapters. */
#ifndef SLUICE_MPIR_INIT_H
#define SLUICE_MPIR_INIT_H

#include "mpi/core/object.h"

/* How many of the world model and the sessions are open. */
extern int MPIR_users;

static inline bool MPIR_Is_running(void)
{
    return MPIR_users > 0;
}

/* The error for a call before init or after finalize. */
int MPIR_Not_running(void);

/* Sets up the predefined objects that exist at any time, the first time that it is called. */
void MPIR_Set_up(void);

#endif
