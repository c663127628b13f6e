/* MPI_Gather and MPI_Gatherv. */
#include "generated/coll.h"
#include "mpi/coll/collective.h"
#include "mpi/coll/shortcut.h"
#include "mpi/coll/tree.h"

static void gather_directly(Plan *plan, const Team *team, MPID_Data mine, const Blocks *all,
                            int root)
{
    if (team->rank == root) {
        for (int member = 0; member < team->size; member++)
            if (member != root)
                plan_receive(plan, team, block_data(all, member), member);
        plan_copy(plan, block_data(all, root), mine);
    } else {
        plan_send(plan, team, mine, root);
    }
    plan_wait(plan);
}

/* For even blocks. Each member passes its branch's on to its parent, in one message. */
static void gather_by_tree(Plan *plan, const Team *team, MPID_Data mine, const Blocks *all,
                           int root)
{
    Branch branch;
    branch_find(&branch, team, root);
    if (team->rank == root) {
        for (int child = 0; child < branch.child_count; child++) {
            const Range range = branch.children[child];
            plan_receive(plan, team, blocks_row(all, range.first, range.size), range.first);
        }
        plan_copy(plan, block_data(all, root), mine);
    } else {
        void *packed = plan_scratch(plan, (size_t)branch.ranks.size * mine.bytes);
        for (int child = 0; child < branch.child_count; child++) {
            const Range range = branch.children[child];
            plan_receive(plan, team, branch_part(&branch, packed, mine.bytes, range), range.first);
        }
        plan_copy(plan, bytes_at(packed, 0, mine.bytes), mine);
        plan_wait(plan);
        plan_send(plan, team, branch_part(&branch, packed, mine.bytes, branch.ranks),
                  branch.parent);
    }
    plan_wait(plan);
}

static void gather_in_arena(Plan *plan, const Team *team, MPID_Data mine, const Blocks *all,
                            int root)
{
    Exchange exchange = {.from = EVERYBODY, .to = root};
    if (team->rank == root) {
        plan_copy(plan, block_data(all, root), mine);
        exchange.in.blocks = all;
    } else {
        exchange.out.data = mine;
    }
    plan_exchange(plan, team, &exchange);
}

void plan_gatherv(Plan *plan, const Team *team, MPID_Data mine, const Blocks *all, int root)
{
    if (team->arena)
        gather_in_arena(plan, team, mine, all, root);
    else
        gather_directly(plan, team, mine, all, root);
}

/* Each subteam's head gathers its subteam's blocks, and passes them on with those of its branch. */
static void gather_by_leaders(Plan *plan, const Team *team, MPID_Data mine, const Blocks *all,
                              int root)
{
    const Subteams *subteams = team->subteams;
    const int head = subteam_head(subteams, root);
    if (subteams->own.rank != head) {
        plan_gather(plan, &subteams->own, mine, all, head);
        return;
    }
    Branch branch;
    branch_find_among_subteams(&branch, subteams, root);
    void *packed = plan_scratch(plan, (size_t)branch.ranks.size * mine.bytes);
    for (int child = 0; child < branch.child_count; child++) {
        const Range range = branch.children[child];
        plan_receive(plan, team, branch_part(&branch, packed, mine.bytes, range),
                     subteams->sorted[range.first]);
    }
    const Blocks of_subteam = branch_own_blocks(&branch, packed, mine.bytes, subteams);
    plan_gather(plan, &subteams->own, mine, &of_subteam, head);
    plan_wait(plan);
    if (team->rank != root)
        plan_send(plan, team, branch_part(&branch, packed, mine.bytes, branch.ranks),
                  branch.parent);
    for (int index = 0; team->rank == root && index < team->size; index++)
        plan_copy(plan, block_data(all, subteams->sorted[index]),
                  bytes_at(packed, (size_t)index * mine.bytes, mine.bytes));
    plan_wait(plan);
}

void plan_gather(Plan *plan, const Team *team, MPID_Data mine, const Blocks *all, int root)
{
    if (team->arena || !is_small_for_tree(team, mine.bytes))
        plan_gatherv(plan, team, mine, all, root);
    else if (team->subteams)
        gather_by_leaders(plan, team, mine, all, root);
    else
        gather_by_tree(plan, team, mine, all, root);
}

static void gather_across(Plan *plan, MPID_Data mine, const Blocks *all, int root)
{
    const Team remote = team_of_peers(plan->comm);
    if (root == MPI_ROOT)
        for (int member = 0; member < remote.size; member++)
            plan_receive(plan, &remote, block_data(all, member), member);
    else if (root != MPI_PROC_NULL)
        plan_send(plan, &remote, mine, root);
}

/* `sendtype` is NULL where nothing is sent, and the type of `all` where nothing is received. */
static int gather(const void *sendbuf, MPI_Count sendcount, MPIR_Datatype *sendtype,
                  const Blocks *all, int root, MPIR_Comm *comm, const MPIR_Form *form)
{
    MPID_Data mine = sendtype ? MPIR_Data(sendbuf, sendcount, sendtype) : NO_DATA;
    if (!MPIR_Comm_is_inter(comm) && MPIR_Is_root(comm, root)) {
        if (refuses_aliases(comm))
            TRY(check_distinct(mine, block_data(all, root)));
        if (sendbuf == MPI_IN_PLACE)
            mine = block_data(all, root);
    }
    const bool is_even = all->kind == BLOCKS_EVEN;
    if (is_even && shortcut_takes(comm, form, mine.bytes) &&
        (root != comm->device.rank || block_data(all, root).bytes == mine.bytes))
        return shortcut_gather(comm, collective_call(form), mine, all, root);
    Plan plan;
    TRY(collective_begin(&plan, comm, form));
    plan_hold(&plan, sendtype);
    plan_hold(&plan, all->type);
    plan_agree_on(&plan, root, is_even ? mine.bytes : 0);
    if (is_even)
        plan_choose_team(&plan, mine.bytes, &mine);
    else
        plan_direct(&plan);
    if (MPIR_Comm_is_inter(comm))
        gather_across(&plan, mine, all, root);
    else if (is_even)
        plan_gather(&plan, plan.team, mine, all, root);
    else
        plan_gatherv(&plan, plan.team, mine, all, root);
    return collective_submit(&plan);
}

int MPIR_Gather(const void *sendbuf, MPI_Count sendcount, MPIR_Datatype *sendtype, void *recvbuf,
                MPI_Count recvcount, MPIR_Datatype *recvtype, int root, MPIR_Comm *comm,
                MPIR_Form *form)
{
    const Blocks all = blocks_even(recvbuf, recvcount, recvtype);
    return gather(sendbuf, sendcount, sendtype, &all, root, comm, form);
}

int MPIR_Gatherv(const void *sendbuf, MPI_Count sendcount, MPIR_Datatype *sendtype, void *recvbuf,
                 const MPI_Count recvcounts[], const MPI_Aint displs[], MPIR_Datatype *recvtype,
                 int root, MPIR_Comm *comm, MPIR_Form *form)
{
    const Blocks all = blocks_varied(recvbuf, recvcounts, displs, recvtype);
    return gather(sendbuf, sendcount, sendtype, &all, root, comm, form);
}
