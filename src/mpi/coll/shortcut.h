/* A blocking barrier, or allreduce or broadcast of little data, on one node takes so little time
 * that planning it would show. These post the same as the planned exchange would, so each rank
 * decides for itself whether to use them. */
#ifndef SLUICE_COLL_SHORTCUT_H
#define SLUICE_COLL_SHORTCUT_H

#include "mpi/coll/collective.h"

/* Whether all ranks are in an arena in which this one has nothing under way, and can post. */
static inline bool shortcut_is_open(const MPIR_Comm *comm, const MPIR_Form *form)
{
    Arena *arena = comm->coll ? comm->coll->arena : NULL;
    return arena && form->kind == MPIR_BLOCKING && comm->coll->team.shares_memory &&
           arena->turn == arena->turns_taken && !arena->death && arena_has_room(arena, 0);
}

/* A broadcast of so much is always one piece. */
enum { SHORTCUT_BYTES = LEAST_PIECE_BYTES };

/* Only where a plan would be a single exchange too. */
static inline bool shortcut_can_reduce(const MPIR_Comm *comm, const Reduction *reduction)
{
    const size_t bytes = reduction_bytes(reduction);
    return bytes <= SHORTCUT_BYTES && !is_worth_sharing_in_arena(&comm->coll->team, bytes) &&
           exchange_can_reduce(reduction->type) && MPIR_Op_kernel(reduction->op, reduction->type);
}

int shortcut_barrier(MPIR_Comm *comm, MPIR_Coll_call call);
/* The data is contiguous, and has at most SHORTCUT_BYTES. */
int shortcut_bcast(MPIR_Comm *comm, MPIR_Coll_call call, MPID_Data data, int root);
int shortcut_allreduce(MPIR_Comm *comm, MPIR_Coll_call call, const Reduction *reduction);

#endif
