/* MPI_Bcast. */
#include "generated/coll.h"
#include "mpi/coll/collective.h"
#include "mpi/coll/shortcut.h"
#include "mpi/coll/tree.h"

/* From this much for each member, bandwidth counts for more than the number of messages. */
enum { LARGE_SHARE_BYTES = 16 * KIB };

static void bcast_by_tree(Plan *plan, const Team *team, MPID_Data data, int root)
{
    Branch branch;
    branch_find(&branch, team, root);
    if (branch.parent != NOBODY) {
        plan_receive(plan, team, data, branch.parent);
        plan_wait(plan);
    }
    for (int child = 0; child < branch.child_count; child++)
        plan_send(plan, team, data, branch.children[child].first);
    plan_wait(plan);
}

/* The team less one member, which may be this process. It lasts as long as the plan. */
static Team team_without(Plan *plan, const Team *team, int outsider)
{
    int *ranks = plan_scratch(plan, (size_t)team->size * sizeof *ranks);
    for (int member = 0; ranks && member < team->size - 1; member++)
        ranks[member] = team_rank_in_comm(team, member + (member >= outsider));
    const int rank = team->rank == outsider ? NOBODY : team->rank - (team->rank > outsider);
    return (Team){.comm = team->comm, .size = team->size - 1, .rank = rank, .ranks = ranks};
}

/* The root scatters shares, and the others allgather them, so no member sends a byte twice. */
static void bcast_by_shares(Plan *plan, const Team *team, MPID_Data data, int root)
{
    const Team others = team_without(plan, team, root);
    const MPID_Data packed =
        MPID_Data_layout(&data) ? plan_scratch_beside(plan, data.bytes, &data) : data;
    const Blocks shares =
        blocks_shared_out(packed.base, (MPI_Count)data.bytes, byte_type(), others.size);
    if (team->rank == root) {
        plan_copy(plan, packed, data);
        for (int member = 0; member < others.size; member++)
            plan_send(plan, &others, block_data(&shares, member), member);
        plan_wait(plan);
    } else {
        const MPID_Data mine = block_data(&shares, others.rank);
        plan_receive(plan, team, mine, root);
        plan_wait(plan);
        plan_allgather(plan, &others, mine, &shares);
        plan_copy(plan, data, packed);
    }
}

/* A root that does not lead its subteam gives the data to that subteam first, and so to its leader.
 */
static void bcast_by_leaders(Plan *plan, const Subteams *subteams, MPID_Data data, int root)
{
    const int head = subteam_head(subteams, root);
    if (head != LEADER)
        plan_bcast(plan, &subteams->own, data, head);
    if (is_leader(subteams))
        plan_bcast(plan, &subteams->leaders, data, subteams->subteam_of[root]);
    if (head == LEADER)
        plan_bcast(plan, &subteams->own, data, LEADER);
}

static void bcast_in_arena(Plan *plan, const Team *team, MPID_Data data, int root)
{
    const Exchange exchange = exchange_broadcasting(data, root, team->rank);
    plan_exchange(plan, team, &exchange);
}

void plan_bcast(Plan *plan, const Team *team, MPID_Data data, int root)
{
    if (team->arena && !is_large_for_pair(team, data.bytes))
        bcast_in_arena(plan, team, data, root);
    else if (team->subteams)
        bcast_by_leaders(plan, team->subteams, data, root);
    else if (team->size > 2 && data.bytes >= (size_t)team->size * LARGE_SHARE_BYTES)
        bcast_by_shares(plan, team, data, root);
    else
        bcast_by_tree(plan, team, data, root);
}

static void bcast_across(Plan *plan, MPID_Data data, int root)
{
    const Team remote = team_of_peers(plan->comm);
    if (root == MPI_ROOT) {
        plan_send(plan, &remote, data, LEADER);
        return;
    }
    if (plan->team->rank == LEADER) {
        plan_receive(plan, &remote, data, root);
        plan_wait(plan);
    }
    plan_bcast(plan, plan->team, data, LEADER);
}

int MPIR_Bcast(void *buffer, MPI_Count count, MPIR_Datatype *datatype, int root, MPIR_Comm *comm,
               MPIR_Form *form)
{
    if (shortcut_is_open(comm, form)) {
        const MPID_Data data = MPIR_Comm_data(comm, buffer, count, datatype);
        if (data.bytes <= SHORTCUT_BYTES && !MPID_Data_is_on_gpu(&data))
            return shortcut_bcast(comm, collective_call(form), data, root);
    }
    Plan plan;
    TRY(collective_begin(&plan, comm, form));
    plan_hold(&plan, datatype);
    if (!MPIR_Comm_is_inter(comm)) {
        const MPID_Data data = MPIR_Data(buffer, count, datatype);
        plan_agree_on(&plan, root, data.bytes);
        plan_choose_team(&plan, data.bytes, &data);
        plan_bcast(&plan, plan.team, data, root);
    } else if (root != MPI_PROC_NULL) {
        bcast_across(&plan, MPIR_Data(buffer, count, datatype), root);
    }
    return collective_submit(&plan);
}
