/* A blocking collective of little data in one arena takes so little time
 * that planning it would show. These post the same as the planned exchange would, so each rank
 * decides for itself whether to use them. */
#ifndef SLUICE_COLL_SHORTCUT_H
#define SLUICE_COLL_SHORTCUT_H

#include "mpi/coll/collective.h"

/* Whether all ranks are in one arena, in which this one has nothing under way and can post. */
static inline bool shortcut_is_open(const MPIR_Comm *comm, const MPIR_Form *form)
{
    const Hierarchy *hierarchy = comm->coll ? comm->coll->hierarchy : NULL;
    Arena *arena = hierarchy ? hierarchy->team.arena : NULL;
    return arena && form->kind == MPIR_BLOCKING && arena->turn == arena->turns_taken &&
           !arena->death && arena_header_is_free(arena, arena->turn, 0);
}

/* A broadcast of so much is always one piece. */
enum { SHORTCUT_BYTES = LEAST_PIECE_BYTES };

static inline bool is_on_gpu(const Reduction *reduction, const void *buffer)
{
    const MPID_Data data = reduction_data(reduction, buffer);
    return MPID_Data_is_on_gpu(&data);
}

/* Only for host memory, and where a plan would be a single exchange too. */
static inline bool shortcut_can_reduce(const MPIR_Comm *comm, const Reduction *reduction)
{
    const size_t bytes = reduction_bytes(reduction);
    if (MPIR_Comm_may_get_gpu_buffers(comm) &&
        (is_on_gpu(reduction, reduction->in) || is_on_gpu(reduction, reduction->out)))
        return false;
    return bytes <= SHORTCUT_BYTES && !is_worth_two_exchanges(&comm->coll->team, bytes) &&
           exchange_can_reduce(reduction->type) && MPIR_Op_kernel(reduction->op, reduction->type);
}

int shortcut_barrier(MPIR_Comm *comm, MPIR_Coll_call call);
/* The data is in host memory, and has at most SHORTCUT_BYTES. */
int shortcut_bcast(MPIR_Comm *comm, MPIR_Coll_call call, MPID_Data data, int root);
int shortcut_allreduce(MPIR_Comm *comm, MPIR_Coll_call call, const Reduction *reduction);

/* The rest are only for data that fits in a header, and is known to be in host memory. */
static inline bool shortcut_takes(const MPIR_Comm *comm, const MPIR_Form *form, size_t bytes)
{
    return bytes <= INLINE_BYTES && shortcut_is_open(comm, form) && !MPID_Gpu_may_be_in_use();
}

static inline bool shortcut_takes_reduction(const MPIR_Comm *comm, const MPIR_Form *form,
                                            const Reduction *reduction)
{
    return reduction->count > 0 && shortcut_takes(comm, form, reduction_bytes(reduction)) &&
           shortcut_can_reduce(comm, reduction);
}

int shortcut_reduce(MPIR_Comm *comm, MPIR_Coll_call call, const Reduction *reduction, int root);
int shortcut_scan(MPIR_Comm *comm, MPIR_Coll_call call, const Reduction *reduction,
                  bool is_exclusive);
/* The blocks are even, and as long as `mine`. A scatter's header takes all of them. */
int shortcut_allgather(MPIR_Comm *comm, MPIR_Coll_call call, MPID_Data mine, const Blocks *all);
int shortcut_gather(MPIR_Comm *comm, MPIR_Coll_call call, MPID_Data mine, const Blocks *all,
                    int root);
int shortcut_scatter(MPIR_Comm *comm, MPIR_Coll_call call, const Blocks *all, MPID_Data mine,
                     int root);

#endif
