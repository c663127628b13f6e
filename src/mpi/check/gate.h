/* A gate makes a nonblocking or persistent collective synchronize. It is a request that stands for
 * the collective's own, and is done only when the agreement is over too. So a rank that has
 * completed it owes the others no further round, and may stay outside MPI. */
#ifndef SLUICE_CHECK_GATE_H
#define SLUICE_CHECK_GATE_H

#include "mpi/check/operation.h"

/* Takes over `inner`, and gives the request to attach the operation to. */
MPIR_Request *gate_around(MPIR_Check *operation, MPIR_Request *inner);

#endif
