/* MPI_Scatter and MPI_Scatterv. */
#include "generated/coll.h"
#include "mpi/coll/collective.h"
#include "mpi/coll/shortcut.h"
#include "mpi/coll/tree.h"

/* Straight from the root, which alone knows all the lengths. */
void plan_scatterv(Plan *plan, const Team *team, const Blocks *all, MPID_Data mine, int root)
{
    if (team->rank == root) {
        for (int member = 0; member < team->size; member++)
            if (member != root)
                plan_send(plan, team, block_data(all, member), member);
        plan_copy(plan, mine, block_data(all, root));
    } else {
        plan_receive(plan, team, mine, root);
    }
    plan_wait(plan);
}

/* For even blocks. Each member gets its branch's from its parent, in one message. */
static void scatter_by_tree(Plan *plan, const Team *team, const Blocks *all, MPID_Data mine,
                            int root)
{
    Branch branch;
    branch_find(&branch, team, root);
    if (team->rank == root) {
        for (int child = 0; child < branch.child_count; child++) {
            const Range range = branch.children[child];
            plan_send(plan, team, blocks_row(all, range.first, range.size), range.first);
        }
        plan_copy(plan, mine, block_data(all, root));
    } else {
        void *packed = plan_scratch(plan, (size_t)branch.ranks.size * mine.bytes);
        plan_receive(plan, team, branch_part(&branch, packed, mine.bytes, branch.ranks),
                     branch.parent);
        plan_wait(plan);
        for (int child = 0; child < branch.child_count; child++) {
            const Range range = branch.children[child];
            plan_send(plan, team, branch_part(&branch, packed, mine.bytes, range), range.first);
        }
        plan_copy(plan, mine, bytes_at(packed, 0, mine.bytes));
    }
    plan_wait(plan);
}

static void scatter_in_arena(Plan *plan, const Team *team, const Blocks *all, MPID_Data mine,
                             int root)
{
    const Exchange exchange = {.from = root,
                               .to = EVERYBODY,
                               .is_personal = true,
                               .out.blocks = team->rank == root ? all : NULL,
                               .in.data = mine};
    plan_exchange(plan, team, &exchange);
    if (team->rank == root)
        plan_copy(plan, mine, block_data(all, root));
}

/* Each subteam's head gets its branch's blocks, passes on the other subteams', and scatters its
 * own. */
static void scatter_by_leaders(Plan *plan, const Team *team, const Blocks *all, MPID_Data mine,
                               int root)
{
    const Subteams *subteams = team->subteams;
    const int head = subteam_head(subteams, root);
    if (subteams->own.rank != head) {
        plan_scatter(plan, &subteams->own, all, mine, head);
        return;
    }
    Branch branch;
    branch_find_among_subteams(&branch, subteams, root);
    void *packed = plan_scratch(plan, (size_t)branch.ranks.size * mine.bytes);
    if (team->rank != root)
        plan_receive(plan, team, branch_part(&branch, packed, mine.bytes, branch.ranks),
                     branch.parent);
    for (int index = 0; team->rank == root && index < team->size; index++)
        plan_copy(plan, bytes_at(packed, (size_t)index * mine.bytes, mine.bytes),
                  block_data(all, subteams->sorted[index]));
    plan_wait(plan);
    for (int child = 0; child < branch.child_count; child++) {
        const Range range = branch.children[child];
        plan_send(plan, team, branch_part(&branch, packed, mine.bytes, range),
                  subteams->sorted[range.first]);
    }
    const Blocks of_subteam = branch_own_blocks(&branch, packed, mine.bytes, subteams);
    /* In place, the root's buffer may be read-only. */
    const bool stays = team->rank == root && is_same_data(mine, block_data(all, root));
    plan_scatter(plan, &subteams->own, &of_subteam, stays ? block_data(&of_subteam, head) : mine,
                 head);
    plan_wait(plan);
}

void plan_scatter(Plan *plan, const Team *team, const Blocks *all, MPID_Data mine, int root)
{
    if (team->arena)
        scatter_in_arena(plan, team, all, mine, root);
    else if (!is_small_for_tree(team, mine.bytes))
        plan_scatterv(plan, team, all, mine, root);
    else if (team->subteams)
        scatter_by_leaders(plan, team, all, mine, root);
    else
        scatter_by_tree(plan, team, all, mine, root);
}

static void scatter_across(Plan *plan, const Blocks *all, MPID_Data mine, int root)
{
    const Team remote = team_of_peers(plan->comm);
    if (root == MPI_ROOT)
        for (int member = 0; member < remote.size; member++)
            plan_send(plan, &remote, block_data(all, member), member);
    else if (root != MPI_PROC_NULL)
        plan_receive(plan, &remote, mine, root);
}

/* The type of `all` is NULL where nothing is sent, and `recvtype` where nothing is received. */
static int scatter(const Blocks *all, void *recvbuf, MPI_Count recvcount, MPIR_Datatype *recvtype,
                   int root, MPIR_Comm *comm, const MPIR_Form *form)
{
    MPID_Data mine = recvtype ? MPIR_Data(recvbuf, recvcount, recvtype) : NO_DATA;
    if (!MPIR_Comm_is_inter(comm) && MPIR_Is_root(comm, root)) {
        if (refuses_aliases(comm))
            TRY(check_distinct(block_data(all, root), mine));
        if (recvbuf == MPI_IN_PLACE)
            mine = block_data(all, root);
    }
    const bool is_even = all->kind == BLOCKS_EVEN;
    if (is_even && mine.bytes <= INLINE_BYTES &&
        shortcut_takes(comm, form, mine.bytes * (size_t)MPIR_Comm_peers(comm)) &&
        (root != comm->device.rank || block_data(all, root).bytes == mine.bytes))
        return shortcut_scatter(comm, collective_call(form), all, mine, root);
    Plan plan;
    TRY(is_even ? collective_begin(&plan, comm, form)
                : collective_begin_by_messages(&plan, comm, form));
    plan_hold(&plan, all->type);
    plan_hold(&plan, recvtype);
    plan_agree_on(&plan, root, is_even ? mine.bytes : 0);
    if (is_even)
        plan_choose_team(&plan, mine.bytes, &mine);
    else
        plan_direct(&plan);
    if (MPIR_Comm_is_inter(comm))
        scatter_across(&plan, all, mine, root);
    else if (is_even)
        plan_scatter(&plan, plan.team, all, mine, root);
    else
        plan_scatterv(&plan, plan.team, all, mine, root);
    return collective_submit(&plan);
}

int MPIR_Scatter(const void *sendbuf, MPI_Count sendcount, MPIR_Datatype *sendtype, void *recvbuf,
                 MPI_Count recvcount, MPIR_Datatype *recvtype, int root, MPIR_Comm *comm,
                 MPIR_Form *form)
{
    const Blocks all = blocks_even(sendbuf, sendcount, sendtype);
    return scatter(&all, recvbuf, recvcount, recvtype, root, comm, form);
}

int MPIR_Scatterv(const void *sendbuf, const MPI_Count sendcounts[], const MPI_Aint displs[],
                  MPIR_Datatype *sendtype, void *recvbuf, MPI_Count recvcount,
                  MPIR_Datatype *recvtype, int root, MPIR_Comm *comm, MPIR_Form *form)
{
    const Blocks all = blocks_varied(sendbuf, sendcounts, displs, sendtype);
    return scatter(&all, recvbuf, recvcount, recvtype, root, comm, form);
}
