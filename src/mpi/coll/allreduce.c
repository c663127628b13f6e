/* MPI_Allreduce. */
#include "generated/coll.h"
#include "mpi/coll/collective.h"
#include "mpi/coll/partial.h"
#include "mpi/coll/shortcut.h"
#include "mpi/coll/tree.h"

/* The longest operand that the leader of a crowded node reduces alone. */
enum { LEADER_BYTES = 32 * KIB };

/* Recursive doubling. Each half of the range first gets its own result, and then each member swaps
 * with the one of the same index in the other half. If the lower half has one member more, the last
 * of the upper half sends to that one too. */
static void double_up(Plan *plan, const Team *team, Partial *partial, Range range)
{
    if (range.size == 1)
        return;
    const Range ours = half_with(range, team->rank), theirs = half_without(range, team->rank);
    double_up(plan, team, partial, ours);

    const int index = team->rank - ours.first;
    const bool has_partner = index < theirs.size;
    if (has_partner)
        plan_send(plan, team, partial_data(partial), theirs.first + index);
    if (index == ours.size - 1 && theirs.size > ours.size)
        plan_send(plan, team, partial_data(partial), theirs.first + ours.size);
    partial_absorb(plan, team, partial, theirs.first + (has_partner ? index : index - 1));
}

static void allreduce_by_doubling(Plan *plan, const Team *team, const Reduction *reduction)
{
    Partial partial = partial_begin(plan, reduction, reduction->out);
    double_up(plan, team, &partial, whole_range(team));
    partial_end(plan, &partial);
}

/* Each member reduces a share of the elements, and all gather them. */
static void allreduce_by_shares(Plan *plan, const Team *team, const Reduction *reduction)
{
    const Blocks operands =
        blocks_shared_out(reduction->in, reduction->count, reduction->type, team->size);
    const Blocks results = blocks_moved(&operands, reduction->out);
    Reduction share = reduction_of_block(reduction, &operands, team->rank);
    share.out = block_address(&results, team->rank);
    plan_reduce_shares(plan, team, &operands, &share);
    plan_allgather(plan, team, block_data(&results, team->rank), &results);
}

static void allreduce_in_arena(Plan *plan, const Team *team, const Reduction *reduction)
{
    Exchange exchange = exchange_reducing(reduction);
    exchange.may_halve =
        is_large_for_pair(team, exchange.in.data.bytes) && plan->form->kind == MPIR_BLOCKING;
    plan_exchange(plan, team, &exchange);
}

static void allreduce_by_leaders(Plan *plan, const Subteams *subteams, const Reduction *reduction)
{
    const Reduction of_leaders = reduction_between(reduction, reduction->out, reduction->out);
    plan_reduce(plan, &subteams->own, reduction, LEADER);
    if (is_leader(subteams))
        plan_allreduce(plan, &subteams->leaders, &of_leaders);
    plan_bcast(plan, &subteams->own, reduction_data(reduction, reduction->out), LEADER);
}

static void allreduce_at_leader(Plan *plan, const Team *team, const Reduction *reduction)
{
    plan_reduce(plan, team, reduction, LEADER);
    plan_bcast(plan, team, reduction_data(reduction, reduction->out), LEADER);
}

/* On a crowded node shares cost each member a second context switch, and a header from every other.
 * That is more than the leader takes to reduce short operands alone. */
static bool is_best_reduced_by_leader(const Team *team, const Reduction *reduction)
{
    return reduces_in_arena(team, reduction) && team->arena->is_crowded &&
           is_worth_sharing_out(team, reduction) && reduction_bytes(reduction) <= LEADER_BYTES;
}

void plan_allreduce(Plan *plan, const Team *team, const Reduction *reduction)
{
    if (team->size == 1)
        plan_copy(plan, reduction_data(reduction, reduction->out),
                  reduction_data(reduction, reduction->in));
    else if (reduces_by_leaders(team, reduction))
        allreduce_by_leaders(plan, team->subteams, reduction);
    else if (is_best_reduced_by_leader(team, reduction))
        allreduce_at_leader(plan, team, reduction);
    else if (is_worth_sharing_out(team, reduction))
        allreduce_by_shares(plan, team, reduction);
    else if (reduces_in_arena(team, reduction))
        allreduce_in_arena(plan, team, reduction);
    else
        allreduce_by_doubling(plan, team, reduction);
}

int MPIR_Allreduce(const void *sendbuf, void *recvbuf, MPI_Count count, MPIR_Datatype *datatype,
                   MPIR_Op *op, MPIR_Comm *comm, MPIR_Form *form)
{
    Reduction reduction = {sendbuf, recvbuf, count, datatype, op};
    TRY(check_reduction(&reduction, refuses_aliases(comm)));
    if (shortcut_is_open(comm, form) && shortcut_can_reduce(comm, &reduction))
        return shortcut_allreduce(comm, collective_call(form), &reduction);
    Plan plan;
    TRY(collective_begin(&plan, comm, form));
    plan_hold_reduction(&plan, &reduction);
    plan_agree_on(&plan, 0, reduction_bytes(&reduction));
    plan_place_reduction(&plan, &reduction, count, count);
    if (MPIR_Comm_is_inter(comm)) {
        plan_reduce_across(&plan, &reduction);
        plan_bcast(&plan, plan.team, reduction_data(&reduction, reduction.out), LEADER);
    } else {
        plan_allreduce(&plan, plan.team, &reduction);
    }
    return collective_submit(&plan);
}
