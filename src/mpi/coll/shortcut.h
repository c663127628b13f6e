/* A blocking barrier, or allreduce or broadcast of a few bytes, on one node takes so little time
 * that planning it would show. These post the same note as the planned exchange would, so each rank
 * decides for itself whether to use them. */
#ifndef SLUICE_COLL_SHORTCUT_H
#define SLUICE_COLL_SHORTCUT_H

#include "mpi/coll/collective.h"

/* Whether all ranks are in an arena in which this one has nothing under way, and can post. */
static inline bool shortcut_is_open(const MPIR_Comm *comm, const MPIR_Form *form)
{
    Arena *arena = comm->coll ? comm->coll->arena : NULL;
    return arena && form->kind == MPIR_BLOCKING && comm->coll->team.shares_memory &&
           arena->turn == arena->turns_taken && arena_has_room(arena, 0);
}

static inline bool shortcut_can_reduce(const Reduction *reduction)
{
    return reduction_bytes(reduction) <= NOTE_BYTES && exchange_can_reduce(reduction->type) &&
           MPIR_Op_kernel(reduction->op, reduction->type);
}

int shortcut_barrier(MPIR_Comm *comm);
/* The data is contiguous, and has at most NOTE_BYTES. */
int shortcut_bcast(MPIR_Comm *comm, MPID_Data data, int root);
int shortcut_allreduce(MPIR_Comm *comm, const Reduction *reduction);

#endif
