/* MPI_Reduce_scatter and MPI_Reduce_scatter_block, which are also the first half of every large
 * reduction. */
#include <string.h>

#include "generated/coll.h"
#include "mpi/coll/collective.h"
#include "mpi/coll/tree.h"

enum {
    /* By messages, sharing out pays from this much in all, and this much for each member. */
    LARGE_OPERAND_BYTES = 32 * KIB,
    LARGE_SHARE_BYTES = KIB,
    /* More members than this would each need too many connections to send straight to all. */
    MOST_DIRECT_MEMBERS = 8,
    /* What those receive at a time. A GPU may have little memory to spare, and a segment this long
     * still takes several times longer to copy there than to start. */
    MOST_SCRATCH_BYTES = 64 * MIB
};

static bool is_large_for_messages(const Team *team, const Reduction *reduction)
{
    const size_t bytes = reduction_bytes(reduction), members = (size_t)team->size;
    return members > 1 && reduction->count >= team->size && bytes >= LARGE_OPERAND_BYTES &&
           bytes >= members * LARGE_SHARE_BYTES;
}

bool is_worth_sharing_out(const Team *team, const Reduction *reduction)
{
    return reduces_in_arena(team, reduction)
               ? is_worth_two_exchanges(team, reduction_bytes(reduction))
               : is_large_for_messages(team, reduction);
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

/* Up to `most` elements of a block, from `first` on. */
static Reduction segment_of(Reduction block, MPI_Count first, MPI_Count most)
{
    const MPI_Count left = block.count > first ? block.count - first : 0;
    block.in = offset_by(block.in, first * block.type->extent);
    block.out = offset_by(block.out, first * block.type->extent);
    block.count = left < most ? left : most;
    return block;
}

/* `buffers` has room for a segment from each member. */
static void reduce_segment(Plan *plan, const Team *team, const Blocks *operands,
                           const Reduction *share, void *const buffers[], MPI_Count first,
                           MPI_Count most)
{
    const Reduction own = segment_of(*share, first, most);
    for (int step = 1; step < team->size; step++) {
        const int source = team_neighbour(team, -step), target = team_neighbour(team, step);
        const Reduction sent = segment_of(reduction_of_block(share, operands, target), first, most);
        plan_receive(plan, team, reduction_data(&own, buffers[source]), source);
        plan_send(plan, team, reduction_data(&sent, sent.in), target);
    }
    plan_wait(plan);
    /* In place, the result might fall on a left operand. */
    void *out = own.out == own.in ? buffers[team->size - 1] : own.out;
    const void *result = combine_range(plan, team, &own, buffers, whole_range(team), out);
    plan_copy(plan, reduction_data(&own, own.out), reduction_data(&own, result));
}

/* Each member gets its block of every operand straight from the owner, a segment at a time. */
static void reduce_shares_directly(Plan *plan, const Team *team, const Blocks *operands,
                                   const Reduction *share)
{
    void **buffers = plan_scratch(plan, (size_t)team->size * sizeof *buffers);
    if (!buffers)
        return;
    const size_t element = size_max((size_t)share->type->size, 1);
    const MPI_Count most =
        (MPI_Count)size_max(MOST_SCRATCH_BYTES / element / (size_t)team->size, 1);
    const Reduction widest = segment_of(*share, 0, most);
    MPI_Count longest = 1;
    for (int member = 0; member < team->size; member++) {
        buffers[member] = plan_operand(plan, &widest);
        if (block_count(operands, member) > longest)
            longest = block_count(operands, member);
    }
    for (MPI_Count first = 0; first < longest; first += most)
        reduce_segment(plan, team, operands, share, buffers, first, most);
}

/* Recursive halving. Once the operands of a range of members are combined, each of those members
 * holds an equal run of the blocks. So in the end member m holds block m. */
static Range blocks_held(const Team *team, Range range, int member)
{
    const int64_t index = member - range.first;
    const int first = (int)(index * team->size / range.size);
    return (Range){first, (int)((index + 1) * team->size / range.size) - first};
}

/* A run of blocks in a buffer of its own. */
typedef struct Run {
    Range blocks;
    const void *buffer;
} Run;

static Reduction reduction_of_run(const Reduction *share, const Blocks *operands, Range blocks)
{
    Reduction run = {.type = share->type, .op = share->op};
    for (int block = blocks.first; block <= range_last(blocks); block++)
        run.count += block_count(operands, block);
    return run;
}

/* Some of a run's blocks, which lie end to end as the operands' do. */
static MPID_Data run_data(const Reduction *share, const Blocks *operands, Run run, Range blocks)
{
    const uintptr_t offset = (uintptr_t)block_address(operands, blocks.first) -
                             (uintptr_t)block_address(operands, run.blocks.first);
    const Reduction part = reduction_of_run(share, operands, blocks);
    return reduction_data(&part, offset_by(run.buffer, (MPI_Aint)offset));
}

/* Returns this member's run of the range's result. It meets at most four members of each half. */
static Run halve_range(Plan *plan, const Team *team, const Blocks *operands, const Reduction *share,
                       Range range)
{
    if (range.size == 1)
        return (Run){whole_range(team), block_address(operands, 0)};
    const Run held = halve_range(plan, team, operands, share, half_with(range, team->rank));
    const Range wanted = blocks_held(team, range, team->rank);
    const Reduction sum = reduction_of_run(share, operands, wanted);
    void *const halves[] = {plan_operand(plan, &sum), plan_operand(plan, &sum)};
    for (int member = range.first; member <= range_last(range); member++) {
        const Range half = half_with(range, member);
        const Run into = {wanted, halves[half.first != range.first]};
        const Range in = range_overlap(wanted, blocks_held(team, half, member));
        const Range out = range_overlap(held.blocks, blocks_held(team, range, member));
        if (member == team->rank && in.size > 0)
            plan_copy(plan, run_data(share, operands, into, in),
                      run_data(share, operands, held, in));
        if (member != team->rank && in.size > 0)
            plan_receive(plan, team, run_data(share, operands, into, in), member);
        if (member != team->rank && out.size > 0)
            plan_send(plan, team, run_data(share, operands, held, out), member);
    }
    plan_wait(plan);
    plan_combine(plan, &sum, halves[0], halves[1], halves[1]);
    return (Run){wanted, halves[1]};
}

static void reduce_shares_by_halving(Plan *plan, const Team *team, const Blocks *operands,
                                     const Reduction *share)
{
    const Run own = halve_range(plan, team, operands, share, whole_range(team));
    plan_copy(plan, reduction_data(share, share->out), reduction_data(share, own.buffer));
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
    if (reduces_in_arena(team, share))
        reduce_shares_in_arena(plan, team, operands, share);
    else if (team->size <= MOST_DIRECT_MEMBERS)
        reduce_shares_directly(plan, team, operands, share);
    else
        reduce_shares_by_halving(plan, team, operands, share);
}

/* From here on, `whole` is the reduction of all the blocks, but its `out` has room only for one. */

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

/* Reduces the leaders' `sums` in place, at each only the blocks of its subteam. */
static void reduce_shares_of_subteams(Plan *plan, const Reduction *whole, const Blocks *sums)
{
    const Subteams *subteams = plan->team->subteams;
    const Team *leaders = &subteams->leaders;
    MPI_Count *counts = plan_scratch(plan, (size_t)leaders->size * sizeof *counts);
    if (!counts)
        return;
    memset(counts, 0, (size_t)leaders->size * sizeof *counts);
    for (int rank = 0; rank < plan->team->size; rank++)
        counts[subteams->subteam_of[rank]] += block_count(sums, rank);
    const Blocks of_subteams =
        plan_end_to_end(plan, sums->base, counts, leaders->size, whole->type);
    Reduction share = reduction_of_block(whole, &of_subteams, leaders->rank);
    share.out = block_address(&of_subteams, leaders->rank);
    plan_reduce_shares(plan, leaders, &of_subteams, &share);
}

/* For subteams in rank order. Each leader gets only its own subteam's blocks from the others. */
static void reduce_scatter_by_leaders(Plan *plan, const Reduction *whole, const Blocks *operands)
{
    const Team *own = &plan->team->subteams->own;
    const Reduction share = reduction_of_block(whole, operands, plan->team->rank);
    const Reduction of_subteam =
        reduction_between(whole, whole->in, own->rank == LEADER ? plan_operand(plan, whole) : NULL);
    const Blocks sums = blocks_moved(operands, of_subteam.out);
    plan_reduce(plan, own, &of_subteam, LEADER);
    if (own->rank == LEADER) {
        reduce_shares_of_subteams(plan, whole, &sums);
        for (int member = 1; member < own->size; member++)
            plan_send(plan, own, block_data(&sums, subteam_member(plan->team->subteams, member)),
                      member);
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
    else if (reduces_in_arena(team, whole) ||
             (is_worth_sharing_out(team, whole) && !reduces_by_leaders(team, whole)))
        reduce_scatter_by_shares(plan, whole, operands);
    else if (team->subteams && team->subteams->are_in_order &&
             is_large_for_messages(&team->subteams->leaders, whole))
        reduce_scatter_by_leaders(plan, whole, operands);
    else
        reduce_scatter_by_allreduce(plan, whole, operands);
}

MPIR_COLD static int too_many_elements(void)
{
    return MPIR_Error(MPI_ERR_COUNT,
                      "the counts of all ranks add up to more than an MPI_Count holds");
}

/* The arguments are checked block by block, which leaves the size of all blocks together. */
static int check_operands(const Reduction *whole)
{
    return whole->in == MPI_IN_PLACE
               ? check_buffer("recvbuf", whole->out, whole->count, whole->type)
               : check_buffer("sendbuf", whole->in, whole->count, whole->type);
}

int MPIR_Reduce_scatter_block(const void *sendbuf, void *recvbuf, MPI_Count recvcount,
                              MPIR_Datatype *datatype, MPIR_Op *op, MPIR_Comm *comm,
                              MPIR_Form *form)
{
    Reduction whole = {sendbuf, recvbuf, 0, datatype, op};
    if (__builtin_mul_overflow(recvcount, MPIR_Comm_members(comm), &whole.count))
        return too_many_elements();
    TRY(check_operands(&whole));
    TRY(check_reduction(&whole, refuses_aliases(comm)));
    Plan plan;
    TRY(collective_begin(&plan, comm, form));
    plan_place_reduction(&plan, &whole, whole.count, recvcount);
    const Blocks operands = blocks_even(whole.in, recvcount, datatype);
    plan_reduce_scatter(&plan, &whole, &operands);
    return collective_submit(&plan);
}

int MPIR_Reduce_scatter(const void *sendbuf, void *recvbuf, const MPI_Count recvcounts[],
                        MPIR_Datatype *datatype, MPIR_Op *op, MPIR_Comm *comm, MPIR_Form *form)
{
    const int members = MPIR_Comm_members(comm);
    Reduction whole = {sendbuf, recvbuf, 0, datatype, op};
    for (int rank = 0; rank < members; rank++)
        if (__builtin_add_overflow(whole.count, recvcounts[rank], &whole.count))
            return too_many_elements();
    const MPI_Count own_count = recvcounts[comm->device.rank];
    TRY(check_operands(&whole));
    TRY(check_buffer("recvbuf", recvbuf, own_count, datatype));
    TRY(check_reduction(&whole, own_count > 0 && refuses_aliases(comm)));
    Plan plan;
    TRY(collective_begin(&plan, comm, form));
    plan_place_reduction(&plan, &whole, whole.count, own_count);
    const Blocks operands = plan_end_to_end(&plan, whole.in, recvcounts, members, datatype);
    plan_reduce_scatter(&plan, &whole, &operands);
    return collective_submit(&plan);
}
