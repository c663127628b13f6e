#include "mpi/binding/held.h"

static _Thread_local MPIR_Held *innermost __attribute__((tls_model("initial-exec")));

static void *hold(intptr_t handle)
{
    if (MPIR_Handle_is_predefined(handle))
        return NULL;
    void *object = MPIR_FIND(COMM, handle);
    object = object ? object : MPIR_FIND(DATATYPE, handle);
    return MPIR_Retain(object ? object : MPIR_FIND(OP, handle));
}

OUT_OF_LINE void MPIR_Lock_and_hold(MPIR_Held *held, intptr_t a, intptr_t b, intptr_t c, intptr_t d)
{
    MPID_Lock_always();
    *held = (MPIR_Held){innermost, {hold(a), hold(b), hold(c), hold(d)}};
    innermost = held;
}

OUT_OF_LINE void MPIR_Let_go_and_unlock(const MPIR_Held *held)
{
    if (innermost == held) {
        innermost = held->outer;
        for (int i = 0; i < MPIR_MOST_HELD; i++)
            MPIR_Release(held->objects[i]);
    }
    MPID_Unlock_always();
}
