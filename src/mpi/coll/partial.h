/* A partial result, into which a member combines what others send. It moves between two buffers,
 * because an operation cannot write over its left operand. */
#ifndef SLUICE_COLL_PARTIAL_H
#define SLUICE_COLL_PARTIAL_H

#include "mpi/coll/plan.h"

typedef struct Partial {
    const Reduction *reduction;
    const void *value;    /* at first this member's own operand, which may be read-only */
    void *result, *spare; /* the two buffers; it ends up in the first when it can */
} Partial;

static inline Partial partial_begin(Plan *plan, const Reduction *reduction, void *result)
{
    return (Partial){reduction, reduction->in, result, plan_operand(plan, reduction)};
}

static inline MPID_Data partial_data(const Partial *partial)
{
    return reduction_data(partial->reduction, partial->value);
}

/* Receives a member's value, waits for all transfers, and combines the two in rank order. */
static inline void partial_absorb(Plan *plan, const Team *team, Partial *partial, int member)
{
    const Reduction *reduction = partial->reduction;
    const bool is_left = member < team->rank;
    void *out;
    if (is_left)
        out = partial->value == partial->spare ? partial->spare : partial->result;
    else
        out = partial->value == partial->result ? partial->spare : partial->result;
    void *other = out == partial->result ? partial->spare : partial->result;

    plan_receive(plan, team, reduction_data(reduction, is_left ? other : out), member);
    plan_wait(plan);
    if (is_left)
        plan_combine(plan, reduction, other, partial->value, out);
    else
        plan_combine(plan, reduction, partial->value, out, out);
    partial->value = out;
}

static inline void partial_end(Plan *plan, const Partial *partial)
{
    plan_copy(plan, reduction_data(partial->reduction, partial->result), partial_data(partial));
}

#endif
