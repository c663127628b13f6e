/* Which accesses under shared locks are certain to be concurrent with those of other ranks.
 *
 * Programs order such accesses by messages, by flags and in many other ways, and the checks do not
 * follow all these. But if a rank does nothing between two blocking collectives except to lock,
 * start some accesses and complete them, it has neither heard from another rank nor told it
 * anything. Those accesses are called lone. Two ranks' lone accesses between the same two
 * collectives have no order. */
#ifndef SLUICE_CHECK_LONE_H
#define SLUICE_CHECK_LONE_H

#include "mpi/check/window.h"

/* Every call but a query makes accesses not lone, unless it is one of these three. */
void lone_note_lock(void);
void lone_note_access(void);
void lone_note_completion(void);
/* For a span of the latest access. */
void lone_add(Target *target, Touch touch);

/* A blocking collective begins. `key` is the same on its ranks, and no other has it. */
void lone_note_collective(uint64_t key);

#endif
