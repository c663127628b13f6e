/* MPI_Allreduce. */
#include "generated/coll.h"
#include "mpi/coll/collective.h"
#include "mpi/coll/partial.h"
#include "mpi/coll/shortcut.h"
#include "mpi/coll/tree.h"

/* Gives each member of the range the range's result: first each half gets its own, and then they
 * swap, member by member. If the lower half has one more, the upper's last serves that one too. */
static void double_up(Plan *plan, const Team *team, Partial *partial, Range range)
{
    if (range.size == 1)
        return;
    const Range ours = half_with(range, team->rank), theirs = half_without(range, team->rank);
    double_up(plan, team, partial, ours);

    const int place = team->rank - ours.first;
    const bool has_partner = place < theirs.size;
    if (has_partner)
        plan_send(plan, team, partial_data(partial), theirs.first + place);
    if (place == ours.size - 1 && theirs.size > ours.size)
        plan_send(plan, team, partial_data(partial), theirs.first + ours.size);
    partial_absorb(plan, team, partial, theirs.first + (has_partner ? place : place - 1));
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

static void allreduce_by_nodes(Plan *plan, const Nodes *nodes, const Reduction *reduction)
{
    const Reduction of_leaders = reduction_between(reduction, reduction->out, reduction->out);
    plan_reduce(plan, &nodes->own, reduction, LEADER);
    if (nodes_is_leader(nodes))
        plan_allreduce(plan, &nodes->leaders, &of_leaders);
    plan_bcast(plan, &nodes->own, reduction_data(reduction, reduction->out), LEADER);
}

void plan_allreduce(Plan *plan, const Team *team, const Reduction *reduction)
{
    if (team->size == 1)
        plan_copy(plan, reduction_data(reduction, reduction->out),
                  reduction_data(reduction, reduction->in));
    else if (reduces_by_nodes(team, reduction))
        allreduce_by_nodes(plan, team->nodes, reduction);
    else if (is_worth_sharing_out(plan, team, reduction))
        allreduce_by_shares(plan, team, reduction);
    else if (reduces_in_arena(plan, team, reduction))
        allreduce_in_arena(plan, team, reduction);
    else
        allreduce_by_doubling(plan, team, reduction);
}

int MPIR_Allreduce(const void *sendbuf, void *recvbuf, MPI_Count count, MPIR_Datatype *datatype,
                   MPIR_Op *op, MPIR_Comm *comm, MPIR_Form *form)
{
    Reduction reduction = {sendbuf, recvbuf, count, datatype, op};
    TRY(check_reduction(&reduction, true));
    if (shortcut_is_open(comm, form) && shortcut_can_reduce(comm, &reduction))
        return shortcut_allreduce(comm, collective_call(form), &reduction);
    Plan plan;
    TRY(collective_begin(&plan, comm, form));
    plan_hold_reduction(&plan, &reduction);
    plan_agree_on(&plan, 0, reduction_bytes(&reduction));
    if (MPIR_Comm_is_inter(comm)) {
        plan_reduce_across(&plan, &reduction);
        plan_bcast(&plan, plan.team, reduction_data(&reduction, recvbuf), LEADER);
    } else {
        plan_allreduce(&plan, plan.team, &reduction);
    }
    return collective_submit(&plan);
}
