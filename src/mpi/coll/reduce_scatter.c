/* MPI_Reduce_scatter and MPI_Reduce_scatter_block, which are also the first half of every large
 * reduction. */
#include <string.h>

#include "generated/coll.h"
#include "mpi/coll/collective.h"
#include "mpi/coll/tree.h"

enum {
    /* By messages, sharing out pays from this much in all, and this much for each member. */
    LARGE_OPERAND_BYTES = 32 * KIB,
    LARGE_SHARE_BYTES = KIB
};

bool is_worth_sharing_out(const Plan *plan, const Team *team, const Reduction *reduction)
{
    const size_t bytes = reduction_bytes(reduction), members = (size_t)team->size;
    if (reduces_in_arena(plan, team, reduction))
        return is_worth_sharing_in_arena(team, bytes);
    return members > 1 && reduction->count >= team->size && bytes >= LARGE_OPERAND_BYTES &&
           bytes >= members * LARGE_SHARE_BYTES;
}

/* Combines the operands of a range into `out`, and returns where the result is: a lone operand
 * stays where it was. Each half is combined in the buffer of its last member. */
static const void *combine_range(Plan *plan, const Team *team, const Reduction *share,
                                 void *const buffers[], Range range, void *out)
{
    if (range.size == 1)
        return range.first == team->rank ? share->in : buffers[range.first];
    const Range lower = lower_half(range), upper = upper_half(range);
    const void *left = combine_range(plan, team, share, buffers, lower, buffers[range_last(lower)]);
    const void *right =
        combine_range(plan, team, share, buffers, upper, buffers[range_last(upper)]);
    plan_combine(plan, share, left, right, out);
    return out;
}

/* Each member gets its block of every operand straight from the owner. */
static void reduce_shares_by_messages(Plan *plan, const Team *team, const Blocks *operands,
                                      const Reduction *share)
{
    void **buffers = plan_scratch(plan, (size_t)team->size * sizeof *buffers);
    if (!buffers)
        return;
    buffers[team->rank] = plan_operand(plan, share);
    for (int step = 1; step < team->size; step++) {
        const int source = team_neighbour(team, -step), target = team_neighbour(team, step);
        buffers[source] = plan_operand(plan, share);
        plan_receive(plan, team, reduction_data(share, buffers[source]), source);
        plan_send(plan, team, block_data(operands, target), target);
    }
    plan_wait(plan);
    /* In place, the result might fall on a left operand. */
    void *out = share->out == share->in ? buffers[team->size - 1] : share->out;
    const void *result = combine_range(plan, team, share, buffers, whole_range(team), out);
    plan_copy(plan, reduction_data(share, share->out), reduction_data(share, result));
}

static void reduce_shares_in_arena(Plan *plan, const Team *team, const Blocks *operands,
                                   const Reduction *share)
{
    Exchange exchange = exchange_reducing(share);
    exchange.is_personal = true;
    exchange.out.blocks = operands;
    plan_exchange(plan, team, &exchange);
}

void plan_reduce_shares(Plan *plan, const Team *team, const Blocks *operands,
                        const Reduction *share)
{
    if (reduces_in_arena(plan, team, share))
        reduce_shares_in_arena(plan, team, operands, share);
    else
        reduce_shares_by_messages(plan, team, operands, share);
}

/* In the rest, `whole` is the reduction of all the blocks, but its `out` has room only for one. */

static void reduce_scatter_by_shares(Plan *plan, const Reduction *whole, const Blocks *operands)
{
    Reduction share = reduction_of_block(whole, operands, plan->team->rank);
    /* In place, the result goes where other members' blocks may still be waiting. */
    share.out = whole->in == whole->out ? plan_operand(plan, &share) : whole->out;
    plan_reduce_shares(plan, plan->team, operands, &share);
    plan_copy(plan, reduction_data(&share, whole->out), reduction_data(&share, share.out));
}

static void reduce_scatter_by_allreduce(Plan *plan, const Reduction *whole, const Blocks *operands)
{
    const Reduction share = reduction_of_block(whole, operands, plan->team->rank);
    const Reduction reduction = reduction_between(whole, whole->in, plan_operand(plan, whole));
    const Blocks results = blocks_moved(operands, reduction.out);
    plan_allreduce(plan, plan->team, &reduction);
    plan_copy(plan, reduction_data(&share, whole->out), block_data(&results, plan->team->rank));
}

/* Reduces the leaders' `sums` in place, at each only the blocks of its node. */
static void reduce_shares_of_nodes(Plan *plan, const Reduction *whole, const Blocks *sums)
{
    const Nodes *nodes = plan->team->nodes;
    const Team *leaders = &nodes->leaders;
    MPI_Count *counts = plan_scratch(plan, (size_t)leaders->size * sizeof *counts);
    if (!counts)
        return;
    memset(counts, 0, (size_t)leaders->size * sizeof *counts);
    for (int rank = 0; rank < plan->team->size; rank++)
        counts[nodes->node_of[rank]] += block_count(sums, rank);
    const Blocks of_nodes = plan_end_to_end(plan, sums->base, counts, leaders->size, whole->type);
    Reduction share = reduction_of_block(whole, &of_nodes, leaders->rank);
    share.out = block_address(&of_nodes, leaders->rank);
    plan_reduce_shares(plan, leaders, &of_nodes, &share);
}

/* For nodes in rank order. Each leader gets only its own node's blocks from the others. */
static void reduce_scatter_by_nodes(Plan *plan, const Reduction *whole, const Blocks *operands)
{
    const Team *own = &plan->team->nodes->own;
    const Reduction share = reduction_of_block(whole, operands, plan->team->rank);
    const Reduction of_node =
        reduction_between(whole, whole->in, own->rank == LEADER ? plan_operand(plan, whole) : NULL);
    const Blocks sums = blocks_moved(operands, of_node.out);
    plan_reduce(plan, own, &of_node, LEADER);
    if (own->rank == LEADER) {
        reduce_shares_of_nodes(plan, whole, &sums);
        for (int member = 1; member < own->size; member++)
            plan_send(plan, own, block_data(&sums, team_rank_in_comm(own, member)), member);
        plan_copy(plan, reduction_data(&share, whole->out), block_data(&sums, plan->team->rank));
    } else {
        plan_receive(plan, own, reduction_data(&share, whole->out), LEADER);
    }
    plan_wait(plan);
}

static void reduce_scatter_across(Plan *plan, const Reduction *whole, const Blocks *operands)
{
    const Reduction share = reduction_of_block(whole, operands, plan->team->rank);
    void *sum = plan->team->rank == LEADER ? plan_operand(plan, whole) : NULL;
    const Reduction reduction = reduction_between(whole, whole->in, sum);
    const Blocks results = blocks_moved(operands, sum);
    plan_reduce_across(plan, &reduction);
    plan_scatterv(plan, plan->team, &results, reduction_data(&share, whole->out), LEADER);
}

static void plan_reduce_scatter(Plan *plan, const Reduction *whole, const Blocks *operands)
{
    const Team *team = plan->team;
    plan_hold_reduction(plan, whole);
    plan_agree_on(plan, 0, reduction_bytes(whole));
    if (MPIR_Comm_is_inter(plan->comm))
        reduce_scatter_across(plan, whole, operands);
    else if (reduces_in_arena(plan, team, whole) ||
             (is_worth_sharing_out(plan, team, whole) && !reduces_by_nodes(team, whole)))
        reduce_scatter_by_shares(plan, whole, operands);
    else if (team->nodes && team->nodes->in_rank_order &&
             is_worth_sharing_out(plan, &team->nodes->leaders, whole))
        reduce_scatter_by_nodes(plan, whole, operands);
    else
        reduce_scatter_by_allreduce(plan, whole, operands);
}

int MPIR_Reduce_scatter_block(const void *sendbuf, void *recvbuf, MPI_Count recvcount,
                              MPIR_Datatype *datatype, MPIR_Op *op, MPIR_Comm *comm,
                              MPIR_Form *form)
{
    Reduction whole = {sendbuf, recvbuf, recvcount * MPIR_Comm_members(comm), datatype, op};
    TRY(check_reduction(&whole, true));
    const Blocks operands = blocks_even(whole.in, recvcount, datatype);
    Plan plan;
    TRY(collective_begin(&plan, comm, form));
    plan_reduce_scatter(&plan, &whole, &operands);
    return collective_submit(&plan);
}

int MPIR_Reduce_scatter(const void *sendbuf, void *recvbuf, const MPI_Count recvcounts[],
                        MPIR_Datatype *datatype, MPIR_Op *op, MPIR_Comm *comm, MPIR_Form *form)
{
    const int members = MPIR_Comm_members(comm);
    Reduction whole = {sendbuf, recvbuf, 0, datatype, op};
    for (int rank = 0; rank < members; rank++)
        whole.count += recvcounts[rank];
    const MPI_Count own_count = recvcounts[comm->device.rank];
    TRY(check_buffer("recvbuf", recvbuf, sendbuf == MPI_IN_PLACE ? whole.count : own_count,
                     datatype));
    TRY(check_reduction(&whole, own_count > 0));
    Plan plan;
    TRY(collective_begin(&plan, comm, form));
    const Blocks operands = plan_end_to_end(&plan, whole.in, recvcounts, members, datatype);
    plan_reduce_scatter(&plan, &whole, &operands);
    return collective_submit(&plan);
}
