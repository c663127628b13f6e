/* A call that waits lets other threads in, and one of them may free its communicator, datatypes or
 * operation. So once threads are enabled, a call holds references to them while it runs. */
#ifndef SLUICE_MPIR_HELD_H
#define SLUICE_MPIR_HELD_H

#include "mpi/core/object.h"

enum { MPIR_MOST_HELD = 4 };

typedef struct MPIR_Held {
    struct MPIR_Held *outer; /* of the call whose callback made this one */
    void *objects[MPIR_MOST_HELD];
} MPIR_Held;

/* Takes the lock, and holds those of the handles that name such objects: the rest may be garbage.
 */
void MPIR_Lock_and_hold(MPIR_Held *held, intptr_t a, intptr_t b, intptr_t c, intptr_t d);
/* Undoes that, if it was done: threads may have been enabled during the call. */
void MPIR_Let_go_and_unlock(const MPIR_Held *held);

#endif
