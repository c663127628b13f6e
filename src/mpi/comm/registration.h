/* Registers the buffers of persistent operations with the device. */
#ifndef SLUICE_MPIR_REGISTRATION_H
#define SLUICE_MPIR_REGISTRATION_H

#include "mpi/core/object.h"

typedef struct MPIR_Registration MPIR_Registration;

/* Registers the bytes of `data`, but not its holes, for transfers with `rank` (in the device's
 * terms), until MPIR_Release. Failure is no error: the result is then NULL. */
MPIR_Registration *MPIR_Register(const MPID_Data *data, MPIR_Comm *comm, int rank, int rdwt);

#endif
