/* Says, for the report of a hang, which ranks a collective waits for. */
#ifndef SLUICE_COLL_EXPLAIN_H
#define SLUICE_COLL_EXPLAIN_H

#include "mpi/coll/arena.h"

/* Of a call that waits in the arena's current turn, and is the communicator's latest collective. */
void explain_arena(const Arena *arena, MPIR_Coll_call call);
/* Of a Schedule that has stopped at a step. */
void explain_schedule(void *schedule);

#endif
