/* Exchanges: the one operation on shared memory that all collectives inside a node come down to.
 * Writers post their data in the arena, piece by piece, and readers copy or reduce it from there.
 *
 *                       from        to          is_personal   op
 *     barrier           everybody   everybody                        with no data
 *     bcast             the root    everybody
 *     gather            everybody   the root
 *     scatter           the root    everybody   yes
 *     allgather         everybody   everybody
 *     alltoall          everybody   everybody   yes
 *     reduce            everybody   the root                  yes
 *     allreduce         everybody   everybody                 yes
 *     reduce-scatter    everybody   everybody   yes           yes
 */
#ifndef SLUICE_COLL_EXCHANGE_H
#define SLUICE_COLL_EXCHANGE_H

#include "mpi/coll/arena.h"
#include "mpi/coll/reduction.h"
#include "mpi/coll/verdict.h"

enum { EVERYBODY = -2 };

/* What a member writes or reads: one buffer, or a block for each member. */
typedef struct Side {
    MPID_Data data;
    const Blocks *blocks;
} Side;

/* A member's own block is copied only on request, but it does count in a reduction. Any piece of
 * `out` is posted before the same piece of `in` is written, so the two may be the same. */
typedef struct Exchange {
    int from, to;
    /* A writer has a block for each reader. Unless they are reduced, all are equally long. */
    bool is_personal;
    bool copies_own; /* while the first piece travels; its two blocks are equally long */
    /* For an allreduce of two members: each reduces half of every piece, and hands the result back.
     * That is less work, but neither gets on unless the other stays in the call. */
    bool may_halve;
    Side out, in;
    const MPIR_Op *op; /* or NULL */
    const MPIR_Datatype *type;
} Exchange;

/* Operands are reduced where they lie, so their packed form must be an array of the type. */
static inline bool exchange_can_reduce(const MPIR_Datatype *type)
{
    return type->contiguous_up_to > 1 && type->true_lb == 0 && type->size == type->extent &&
           type->size > 0 && type->size <= LEAST_CELL_BYTES;
}

/* An allreduce, for the caller to vary. */
static inline Exchange exchange_reducing(const Reduction *reduction)
{
    return (Exchange){.from = EVERYBODY,
                      .to = EVERYBODY,
                      .out.data = bytes_at(reduction->in, 0, reduction_bytes(reduction)),
                      .in.data = bytes_at(reduction->out, 0, reduction_bytes(reduction)),
                      .op = reduction->op,
                      .type = reduction->type};
}

/* Does what can be done without waiting, and returns whether the exchange is over. */
bool exchange_advance(Arena *arena, uint32_t turn, const Exchange *exchange, Verdict *verdict);
/* Whether that is worth calling again. */
bool exchange_can_advance(Arena *arena, uint32_t turn);

#endif
