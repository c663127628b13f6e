/* The MPI calls that are collective. Ranks compare theirs, so that different ones never match. */
#ifndef SLUICE_MPIR_CALL_H
#define SLUICE_MPIR_CALL_H

#include "generated/calls.h"

#define MPIR_CALL_CONSTANT(constant, name) constant,
/* clang-format off */
typedef enum MPIR_Coll_call {
    MPIR_CALL_INTERNAL, /* any call not listed for which the library runs a collective */
    MPIR_COMPOSITE_CALLS(MPIR_CALL_CONSTANT) /* those that run several, as MPI_Win_create does */
    MPIR_CALL_COMPOSITE_END,
    MPIR_PLAIN_CALLS(MPIR_CALL_CONSTANT) /* those that are one, as MPI_Bcast is */
    MPIR_CALL_COUNT
} MPIR_Coll_call;
/* clang-format on */

/* The innermost call marked `+collective` that this thread is in, such as MPI_Win_fence. */
extern _Thread_local MPIR_Coll_call MPIR_current_call __attribute__((tls_model("initial-exec")));

/* Accepts any number, since it may come from another rank. */
const char *MPIR_Coll_call_name(MPIR_Coll_call call);

#endif
