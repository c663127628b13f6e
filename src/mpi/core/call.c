#include "mpi/core/call.h"

#include <stddef.h>

_Thread_local MPIR_Coll_call MPIR_current_call;

#define NAME_OF(constant, name) [constant] = (name),

const char *MPIR_Coll_call_name(MPIR_Coll_call call)
{
    static const char *const names[MPIR_CALL_COUNT] = {MPIR_COMPOSITE_CALLS(NAME_OF)
                                                           MPIR_PLAIN_CALLS(NAME_OF)};
    const char *name = (unsigned)call < MPIR_CALL_COUNT ? names[call] : NULL;
    return name ? name : "an internal collective";
}
