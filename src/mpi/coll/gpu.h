/* What collectives do for buffers on a GPU.
 *
 * Every step takes such buffers, so all of this is only for speed. Ranks may pass different kinds
 * of memory, and so a rank's own kind never chooses an algorithm: only what is local to the rank,
 * or what the ranks of its node have settled together.
 *
 *  - A small reduction is copied to the host, runs there, and is copied back.
 *  - A large collective leaves the arena aside and goes by messages, which the device moves from
 *    GPU to GPU. Its scratch buffers are on the GPU too. */
#ifndef SLUICE_COLL_GPU_H
#define SLUICE_COLL_GPU_H

#include "mpi/coll/plan.h"

enum {
    /* From this size on a block is more than one piece of an arena, and each piece costs two copies
     * of 5 to 10 us. A message from GPU to GPU costs one. */
    LARGE_GPU_BLOCK_BYTES = PIECE_BYTES,
    /* Below this size the two copies to and from the host take less than a reduction's three steps
     * on the GPU. This also bounds the host memory that they need. */
    LARGE_GPU_OPERAND_BYTES = 512 * KIB
};

/* Of a reduction that has a buffer on a GPU. */
typedef struct Gpu_plan {
    MPID_Data result, staged_result; /* the second is copied to the first at the end */
    MPID_Data operand;               /* if it is on a GPU, scratch operands go beside it */
} Gpu_plan;

void gpu_choose_team(Plan *plan, bool is_on_gpu);
void gpu_stage_reduction(Plan *plan, Reduction *reduction, MPI_Count operands, MPI_Count results);

/* May change `plan->team`. All ranks pass the same `bytes`, and each a buffer of its own. */
static inline void plan_choose_team(Plan *plan, size_t bytes, const MPID_Data *own)
{
    if (UNLIKELY(bytes >= LARGE_GPU_BLOCK_BYTES))
        gpu_choose_team(plan, MPID_Data_is_on_gpu(own));
}

/* The same for a reduction, whose buffers it may replace by copies on the host. This rank passes so
 * many operands and gets so many results; a buffer with none is not looked at. */
static inline void plan_place_reduction(Plan *plan, Reduction *reduction, MPI_Count operands,
                                        MPI_Count results)
{
    if (UNLIKELY(MPID_Gpu_may_be_in_use()))
        gpu_stage_reduction(plan, reduction, operands, results);
    if (UNLIKELY(operands > 0 && reduction_bytes(reduction) >= LARGE_GPU_OPERAND_BYTES))
        gpu_choose_team(plan, plan->gpu != NULL);
}

/* Contiguous scratch memory: on the GPU that has `beside`, if one has it and has room. */
MPID_Data plan_scratch_beside(Plan *plan, size_t bytes, const MPID_Data *beside);

#endif
