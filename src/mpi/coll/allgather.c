/* MPI_Allgather and MPI_Allgatherv. */
#include "generated/coll.h"
#include "mpi/coll/collective.h"
#include "mpi/coll/shortcut.h"

/* From this much for each member, bandwidth counts for more than the number of messages. */
enum { LARGE_BLOCK_BYTES = 8 * KIB };

/* Copies a member's block to or from `packed`, and returns where the next one goes. */
static size_t pack_block(Plan *plan, void *packed, size_t offset, MPID_Data block)
{
    plan_copy(plan, bytes_at(packed, offset, block.bytes), block);
    return offset + block.bytes;
}

static size_t unpack_block(Plan *plan, MPID_Data block, const void *packed, size_t offset)
{
    plan_copy(plan, block, bytes_at(packed, offset, block.bytes));
    return offset + block.bytes;
}

/* The member that is `distance` further round a ring in which each subteam's members are in a row.
 */
static int ring_member(const Team *team, int distance)
{
    const Subteams *subteams = team->subteams;
    if (!subteams)
        return team_neighbour(team, distance);
    const Team sorted = {.size = team->size,
                         .rank = subteams->starts[subteams->leaders.rank] + subteams->own.rank};
    return subteams->sorted[team_neighbour(&sorted, distance)];
}

/* Each block goes once round the ring, straight from buffer to buffer. */
static void allgather_by_ring(Plan *plan, const Team *team, const Blocks *all)
{
    for (int step = 0; step < team->size - 1; step++) {
        plan_receive(plan, team, block_data(all, ring_member(team, -step - 1)),
                     ring_member(team, -1));
        plan_send(plan, team, block_data(all, ring_member(team, -step)), ring_member(team, 1));
        plan_wait(plan);
    }
}

/* The size of `count` blocks, from the member that is `distance` ahead. */
static size_t bytes_ahead(const Team *team, const Blocks *all, int distance, int count)
{
    size_t bytes = 0;
    for (int i = 0; i < count; i++)
        bytes += block_data(all, team_neighbour(team, distance + i)).bytes;
    return bytes;
}

/* Bruck's algorithm. A member that has h blocks, from its own onwards, gets up to h more from the
 * member h ahead of it. */
static void allgather_by_doubling(Plan *plan, const Team *team, const Blocks *all, size_t total)
{
    void *packed = plan_scratch(plan, total);
    const size_t own = pack_block(plan, packed, 0, block_data(all, team->rank));
    size_t filled = own;
    for (int have = 1, more; have < team->size; have += more) {
        more = have < team->size - have ? have : team->size - have;
        const size_t coming = bytes_ahead(team, all, have, more);
        plan_receive(plan, team, bytes_at(packed, filled, coming), team_neighbour(team, have));
        plan_send(plan, team, bytes_at(packed, 0, bytes_ahead(team, all, 0, more)),
                  team_neighbour(team, -have));
        plan_wait(plan);
        filled += coming;
    }
    size_t offset = own;
    for (int distance = 1; distance < team->size; distance++)
        offset =
            unpack_block(plan, block_data(all, team_neighbour(team, distance)), packed, offset);
}

/* The packed blocks of this process's subteam, and those of all subteams. */
typedef struct Packed {
    Blocks of_members, of_subteams;
} Packed;

/* Lays out the blocks in `buffer`, subteam after subteam. Returns false if memory has run out. */
static bool lay_out_packed(Plan *plan, const Team *team, const Blocks *all, const void *buffer,
                           Packed *packed)
{
    const Subteams *subteams = team->subteams;
    const int count = subteams->leaders.size, own = subteams->leaders.rank;
    MPI_Count *sizes = plan_scratch(plan, (size_t)(team->size + count) * sizeof *sizes);
    if (!sizes)
        return false;
    MPI_Count *sums = sizes + team->size;
    for (int subteam = 0; subteam < count; subteam++) {
        sums[subteam] = 0;
        for (int i = subteams->starts[subteam]; i < subteams->starts[subteam + 1]; i++) {
            sizes[i] = (MPI_Count)block_data(all, subteams->sorted[i]).bytes;
            sums[subteam] += sizes[i];
        }
    }
    packed->of_subteams = plan_end_to_end(plan, buffer, sums, count, byte_type());
    packed->of_members =
        plan_end_to_end(plan, block_address(&packed->of_subteams, own),
                        &sizes[subteams->starts[own]], subteams->own.size, byte_type());
    return true;
}

/* Gathers packed blocks at the leader. Every member knows their lengths, and has room for all. So
 * unlike MPI_Gatherv, this can go through the levels of a node. */
static void gather_packed(Plan *plan, const Team *team, MPID_Data mine, const Blocks *all)
{
    Packed packed;
    if (!team->subteams) {
        plan_gatherv(plan, team, mine, all, LEADER);
    } else if (lay_out_packed(plan, team, all, all->base, &packed)) {
        const Team *leaders = &team->subteams->leaders;
        plan_gatherv(plan, &team->subteams->own, mine, &packed.of_members, LEADER);
        if (is_leader(team->subteams))
            gather_packed(plan, leaders, block_data(&packed.of_subteams, leaders->rank),
                          &packed.of_subteams);
    }
}

/* The leaders gather their subteams' blocks, allgather those, and broadcast all of them. */
static void allgather_by_leaders(Plan *plan, const Team *team, const Blocks *all, size_t total)
{
    const Subteams *subteams = team->subteams;
    const Team *leaders = &subteams->leaders;
    void *buffer = plan_scratch(plan, total);
    Packed packed;
    if (!lay_out_packed(plan, team, all, buffer, &packed))
        return;
    gather_packed(plan, &subteams->own, block_data(all, team->rank), &packed.of_members);
    if (is_leader(subteams))
        plan_allgather(plan, leaders, block_data(&packed.of_subteams, leaders->rank),
                       &packed.of_subteams);
    plan_bcast(plan, &subteams->own, bytes_at(buffer, 0, total), LEADER);
    size_t offset = 0;
    for (int i = 0; i < team->size; i++)
        offset = unpack_block(plan, block_data(all, subteams->sorted[i]), buffer, offset);
}

static void allgather_by_messages(Plan *plan, const Team *team, const Blocks *all)
{
    const size_t total = blocks_bytes(all, team->size);
    if (team->size == 2 || total >= (size_t)team->size * LARGE_BLOCK_BYTES)
        allgather_by_ring(plan, team, all);
    else if (team->subteams)
        allgather_by_leaders(plan, team, all, total);
    else if (team->size > 1)
        allgather_by_doubling(plan, team, all, total);
}

void plan_allgather(Plan *plan, const Team *team, MPID_Data mine, const Blocks *all)
{
    plan_copy(plan, block_data(all, team->rank), mine);
    if (team->arena)
        plan_exchange(
            plan, team,
            &(Exchange){.from = EVERYBODY, .to = EVERYBODY, .out.data = mine, .in.blocks = all});
    else
        allgather_by_messages(plan, team, all);
}

/* Only the other group knows the sizes of this one's blocks, so its leader gathers them. */
static void allgather_across(Plan *plan, MPID_Data mine, const Blocks *all)
{
    const Team remote = team_of_peers(plan->comm);
    const size_t total = blocks_bytes(all, remote.size);
    void *packed = plan_scratch(plan, total);
    size_t offset = 0;
    for (int member = 0; plan->team->rank == LEADER && member < remote.size; member++) {
        const size_t bytes = block_data(all, member).bytes;
        plan_receive(plan, &remote, bytes_at(packed, offset, bytes), member);
        offset += bytes;
    }
    plan_send(plan, &remote, mine, LEADER);
    plan_wait(plan);
    plan_bcast(plan, plan->team, bytes_at(packed, 0, total), LEADER);
    offset = 0;
    for (int member = 0; member < remote.size; member++)
        offset = unpack_block(plan, block_data(all, member), packed, offset);
}

static int allgather(const void *sendbuf, MPI_Count sendcount, MPIR_Datatype *sendtype,
                     const Blocks *all, MPIR_Comm *comm, const MPIR_Form *form)
{
    const bool is_in_place = sendbuf == MPI_IN_PLACE;
    const MPID_Data mine =
        is_in_place ? block_data(all, comm->device.rank) : MPIR_Data(sendbuf, sendcount, sendtype);
    if (!is_in_place && !MPIR_Comm_is_inter(comm) && refuses_aliases(comm))
        TRY(check_distinct(mine, block_data(all, comm->device.rank)));
    if (all->kind == BLOCKS_EVEN && shortcut_takes(comm, form, mine.bytes) &&
        block_data(all, 0).bytes == mine.bytes)
        return shortcut_allgather(comm, collective_call(form), mine, all);
    Plan plan;
    TRY(collective_begin(&plan, comm, form));
    plan_hold(&plan, sendtype);
    plan_hold(&plan, all->type);
    const size_t bytes = blocks_bytes(all, all->kind == BLOCKS_EVEN ? 1 : MPIR_Comm_peers(comm));
    plan_agree_on(&plan, 0, bytes);
    plan_choose_team(&plan, bytes, &mine);
    if (MPIR_Comm_is_inter(comm))
        allgather_across(&plan, mine, all);
    else
        plan_allgather(&plan, plan.team, mine, all);
    return collective_submit(&plan);
}

int MPIR_Allgather(const void *sendbuf, MPI_Count sendcount, MPIR_Datatype *sendtype, void *recvbuf,
                   MPI_Count recvcount, MPIR_Datatype *recvtype, MPIR_Comm *comm, MPIR_Form *form)
{
    const Blocks all = blocks_even(recvbuf, recvcount, recvtype);
    return allgather(sendbuf, sendcount, sendtype, &all, comm, form);
}

int MPIR_Allgatherv(const void *sendbuf, MPI_Count sendcount, MPIR_Datatype *sendtype,
                    void *recvbuf, const MPI_Count recvcounts[], const MPI_Aint displs[],
                    MPIR_Datatype *recvtype, MPIR_Comm *comm, MPIR_Form *form)
{
    const Blocks all = blocks_varied(recvbuf, recvcounts, displs, recvtype);
    return allgather(sendbuf, sendcount, sendtype, &all, comm, form);
}
