/* MPI_Reduce. */
#include "generated/coll.h"
#include "mpi/coll/collective.h"
#include "mpi/coll/partial.h"
#include "mpi/coll/shortcut.h"
#include "mpi/coll/tree.h"

static void reduce_by_tree(Plan *plan, const Team *team, const Reduction *reduction, int root)
{
    Branch branch;
    branch_find(&branch, team, root);
    const void *value = reduction->in;
    if (branch.child_count > 0) {
        void *result = team->rank == root ? reduction->out : plan_operand(plan, reduction);
        Partial partial = partial_begin(plan, reduction, result);
        for (int child = branch.child_count - 1; child >= 0; child--)
            partial_absorb(plan, team, &partial, branch.children[child].first);
        value = partial.value;
    }
    if (team->rank == root)
        plan_copy(plan, reduction_data(reduction, reduction->out),
                  reduction_data(reduction, value));
    else
        plan_send(plan, team, reduction_data(reduction, value), branch.parent);
    plan_wait(plan);
}

/* Each member reduces a share of the elements, and the root gathers them. */
static void reduce_by_shares(Plan *plan, const Team *team, const Reduction *reduction, int root)
{
    const Blocks operands =
        blocks_shared_out(reduction->in, reduction->count, reduction->type, team->size);
    const Blocks results = blocks_moved(&operands, reduction->out);
    Reduction share = reduction_of_block(reduction, &operands, team->rank);
    share.out = team->rank == root ? block_address(&results, root) : plan_operand(plan, &share);
    plan_reduce_shares(plan, team, &operands, &share);
    plan_gatherv(plan, team, reduction_data(&share, share.out), &results, root);
}

static void reduce_in_arena(Plan *plan, const Team *team, const Reduction *reduction, int root)
{
    Exchange exchange = exchange_reducing(reduction);
    exchange.to = root;
    plan_exchange(plan, team, &exchange);
}

/* First to each subteam's leader, then to the root's leader, and from there to the root. */
static void reduce_by_leaders(Plan *plan, const Team *team, const Reduction *reduction, int root)
{
    const Subteams *subteams = team->subteams;
    const int head = subteam_head(subteams, root);
    if (!is_leader(subteams)) {
        const Reduction contribution = reduction_between(reduction, reduction->in, NULL);
        plan_reduce(plan, &subteams->own, &contribution, LEADER);
        if (team->rank == root)
            plan_receive(plan, &subteams->own, reduction_data(reduction, reduction->out), LEADER);
    } else {
        void *sum = team->rank == root ? reduction->out : plan_operand(plan, reduction);
        const Reduction of_subteam = reduction_between(reduction, reduction->in, sum);
        const Reduction of_leaders = reduction_between(reduction, sum, sum);
        plan_reduce(plan, &subteams->own, &of_subteam, LEADER);
        plan_reduce(plan, &subteams->leaders, &of_leaders, subteams->subteam_of[root]);
        if (head != LEADER)
            plan_send(plan, &subteams->own, reduction_data(reduction, sum), head);
    }
    plan_wait(plan);
}

/* Shares make all members wait for each other, which pays only if each has a CPU to reduce on. */
static bool is_worth_sharing_for_root(const Team *team, const Reduction *reduction)
{
    const bool is_crowded = reduces_in_arena(team, reduction) && team->arena->is_crowded;
    return team->size > 2 && !is_crowded && is_worth_sharing_out(team, reduction);
}

void plan_reduce(Plan *plan, const Team *team, const Reduction *reduction, int root)
{
    if (reduces_by_leaders(team, reduction))
        reduce_by_leaders(plan, team, reduction, root);
    else if (is_worth_sharing_for_root(team, reduction))
        reduce_by_shares(plan, team, reduction, root);
    else if (reduces_in_arena(team, reduction))
        reduce_in_arena(plan, team, reduction, root);
    else
        reduce_by_tree(plan, team, reduction, root);
}

/* Reduces this group's operands at its leader, which starts to send them to the other group. */
static void send_reduced(Plan *plan, const Reduction *reduction, int remote_rank)
{
    const Team remote = team_of_peers(plan->comm);
    const bool leads = plan->team->rank == LEADER;
    const Reduction of_group =
        reduction_between(reduction, reduction->in, leads ? plan_operand(plan, reduction) : NULL);
    plan_reduce(plan, plan->team, &of_group, LEADER);
    if (leads)
        plan_send(plan, &remote, reduction_data(reduction, of_group.out), remote_rank);
}

static void receive_reduced(Plan *plan, const Reduction *reduction)
{
    const Team remote = team_of_peers(plan->comm);
    plan_receive(plan, &remote, reduction_data(reduction, reduction->out), LEADER);
    plan_wait(plan);
}

void plan_reduce_across(Plan *plan, const Reduction *reduction)
{
    send_reduced(plan, reduction, LEADER);
    if (plan->team->rank == LEADER)
        receive_reduced(plan, reduction);
}

int MPIR_Reduce(const void *sendbuf, void *recvbuf, MPI_Count count, MPIR_Datatype *datatype,
                MPIR_Op *op, int root, MPIR_Comm *comm, MPIR_Form *form)
{
    const bool is_root = MPIR_Is_root(comm, root), is_leaf = MPIR_Is_leaf(comm, root);
    Reduction reduction = {is_leaf ? sendbuf : NULL, is_root ? recvbuf : NULL, count, datatype, op};
    if (is_root || is_leaf)
        TRY(check_reduction(&reduction, is_root && is_leaf && refuses_aliases(comm)));
    if (!MPIR_Comm_is_inter(comm) && shortcut_takes_reduction(comm, form, &reduction))
        return shortcut_reduce(comm, collective_call(form), &reduction, root);
    Plan plan;
    TRY(collective_begin(&plan, comm, form));
    plan_hold_reduction(&plan, &reduction);
    plan_agree_on(&plan, root, datatype ? reduction_bytes(&reduction) : 0);
    plan_place_reduction(&plan, &reduction, is_leaf ? count : 0, is_root ? count : 0);
    if (!MPIR_Comm_is_inter(comm))
        plan_reduce(&plan, plan.team, &reduction, root);
    else if (is_root)
        receive_reduced(&plan, &reduction);
    else if (is_leaf)
        send_reduced(&plan, &reduction, root);
    return collective_submit(&plan);
}
