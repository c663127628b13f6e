#ifndef SLUICE_CHECK_COLLECTIVE_H
#define SLUICE_CHECK_COLLECTIVE_H

#include "mpi/check/agreement.h"

/* MPIR_Check_together, with any terms. */
void collective_agree(MPIR_Check *operation, MPIR_Comm *comm, int form, const Terms *terms);

#endif
