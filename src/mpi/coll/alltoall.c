/* MPI_Alltoall, MPI_Alltoallv and MPI_Alltoallw. In place, `out` and `in` are the same Blocks. */
#include <string.h>

#include "generated/coll.h"
#include "mpi/coll/collective.h"

enum {
    PEERS_AT_ONCE = 32,
    /* Forwarding pays for blocks up to this size, among more than so many members. */
    SMALL_BLOCK_BYTES = 256,
    FEW_MEMBERS = 8,
    /* A leader that sends for its whole node needs two buffers, of at most this size. */
    MOST_NODE_BYTES = 4096 * KIB
};

/* Blocks that have counts of their own are often empty. Both sides know which, and skip them. */
static void plan_send_block(Plan *plan, const Team *team, const Blocks *out, MPID_Data data,
                            int member)
{
    if (data.bytes > 0 || out->kind == BLOCKS_EVEN)
        plan_send(plan, team, data, member);
}

static void plan_receive_block(Plan *plan, const Team *team, const Blocks *in, int member)
{
    const MPID_Data data = block_data(in, member);
    if (data.bytes > 0 || in->kind == BLOCKS_EVEN)
        plan_receive(plan, team, data, member);
}

/* In step s each rank sends to the rank s after it, so nobody is everybody's target at once. On an
 * intercommunicator the ranks wrap round at the size of the larger group. */
static void alltoall_directly(Plan *plan, const Team *peers, const Blocks *out, const Blocks *in)
{
    const Team *own = peers->rank == NOBODY ? plan->team : peers;
    const Team ring = {.size = peers->size > own->size ? peers->size : own->size,
                       .rank = own->rank};
    for (int step = peers->rank == NOBODY ? 0 : 1; step < ring.size; step++) {
        const int source = team_neighbour(&ring, -step), target = team_neighbour(&ring, step);
        if (source < peers->size)
            plan_receive_block(plan, peers, in, source);
        if (target < peers->size)
            plan_send_block(plan, peers, out, block_data(out, target), target);
        if ((step + 1) % PEERS_AT_ONCE == 0)
            plan_wait(plan);
    }
    if (peers->rank != NOBODY)
        plan_copy(plan, block_data(in, peers->rank), block_data(out, peers->rank));
    plan_wait(plan);
}

/* In place, with room for one block: in step s the members whose numbers add up to s swap. */
static void alltoall_by_swaps(Plan *plan, const Team *team, const Blocks *blocks)
{
    const MPID_Data own = block_data(blocks, team->rank);
    const MPID_Data spare = plan_scratch_beside(plan, blocks_longest(blocks, team->size), &own);
    for (int step = 0; step < team->size; step++) {
        const int partner = step - team->rank + (step < team->rank ? team->size : 0);
        if (partner == team->rank)
            continue;
        const MPID_Data block = block_data(blocks, partner);
        const MPID_Data copy = MPID_Data_at(&spare, 0, block.bytes);
        plan_copy(plan, copy, block);
        plan_receive_block(plan, team, blocks, partner);
        plan_send_block(plan, team, blocks, copy, partner);
        plan_wait(plan);
    }
}

/* Copies the rows of `held` whose numbers have the bit `hop` to or from a message, whose length it
 * returns. They lie in runs of `hop`. */
static size_t copy_hopping(Plan *plan, MPID_Data held, size_t hop_bytes, void *message, bool is_out)
{
    size_t length = 0;
    for (size_t offset = hop_bytes; offset < held.bytes; offset += 2 * hop_bytes) {
        const size_t bytes = size_min(hop_bytes, held.bytes - offset);
        const MPID_Data run = bytes_at(held.base, offset, bytes);
        const MPID_Data part = bytes_at(message, length, bytes);
        plan_copy(plan, is_out ? part : run, is_out ? run : part);
        length += bytes;
    }
    return length;
}

/* Bruck's algorithm. Row d of `held` is a block whose receiver is d ranks after its sender. It gets
 * there in one hop for each bit that is set in d. */
static void alltoall_by_forwarding(Plan *plan, const Team *team, const Blocks *out,
                                   const Blocks *in)
{
    const size_t bytes = block_data(in, 0).bytes, total = (size_t)team->size * bytes;
    const MPID_Data held = bytes_at(plan_scratch(plan, total), 0, total);
    void *leaving = plan_scratch(plan, total / 2), *coming = plan_scratch(plan, total / 2);
    for (int row = 0; row < team->size; row++)
        plan_copy(plan, bytes_at(held.base, (size_t)row * bytes, bytes),
                  block_data(out, team_neighbour(team, row)));
    for (int64_t hop = 1; hop < team->size; hop *= 2) {
        const size_t length = copy_hopping(plan, held, (size_t)hop * bytes, leaving, true);
        plan_receive(plan, team, bytes_at(coming, 0, length), team_neighbour(team, -hop));
        plan_send(plan, team, bytes_at(leaving, 0, length), team_neighbour(team, hop));
        plan_wait(plan);
        copy_hopping(plan, held, (size_t)hop * bytes, coming, false);
    }
    for (int row = 0; row < team->size; row++)
        plan_copy(plan, block_data(in, team_neighbour(team, -row)),
                  bytes_at(held.base, (size_t)row * bytes, bytes));
}

static void alltoall_in_arena(Plan *plan, const Team *team, const Blocks *out, const Blocks *in)
{
    const MPID_Data from = block_data(out, team->rank), to = block_data(in, team->rank);
    const Exchange exchange = {.from = EVERYBODY,
                               .to = EVERYBODY,
                               .is_personal = true,
                               .copies_own = from.bytes == to.bytes && !is_same_data(to, from),
                               .out.blocks = out,
                               .in.blocks = in};
    if (!exchange.copies_own)
        plan_copy(plan, to, from);
    plan_exchange(plan, team, &exchange);
}

/* Copies a member's blocks to or from a row that has a run of `widest` cells for each node. */
static void copy_row(Plan *plan, const Subteams *subteams, const Blocks *blocks,
                     const Blocks *cells, bool is_out)
{
    for (int node = 0; node < subteams->leaders.size; node++) {
        for (int i = 0; i < subteam_size(subteams, node); i++) {
            const MPID_Data block =
                block_data(blocks, subteams->sorted[subteams->starts[node] + i]);
            const MPID_Data cell = block_data(cells, node * subteams->widest + i);
            plan_copy(plan, is_out ? cell : block, is_out ? block : cell);
        }
    }
}

/* The leaders gather their nodes' rows, exchange them, and scatter the rows again.
 * Every node counts as having the most ranks that any has, so that all these blocks are even. A
 * leader's cells are in turn ordered by
 *
 *     sender, receiver's node, receiver      as gathered
 *     receiver's node, receiver, sender      as sent
 *     sender's node, receiver, sender        as received
 *     receiver, sender's node, sender        as scattered
 */
static void alltoall_by_leaders(Plan *plan, const Subteams *subteams, const Blocks *out,
                                const Blocks *in)
{
    const size_t width = (size_t)subteams->widest, count = (size_t)subteams->leaders.size;
    const size_t bytes = block_data(in, 0).bytes, row_bytes = count * width * bytes;
    const size_t total = is_leader(subteams) ? width * row_bytes : row_bytes;
    void *front = plan_scratch(plan, total), *back = plan_scratch(plan, total);
    if (!front)
        return;
    memset(front, 0, total); /* the padding for narrower nodes is sent too */
    MPIR_Datatype *byte = byte_type();
    const Blocks gathered = blocks_even(front, (MPI_Count)row_bytes, byte);
    const Blocks scattered = blocks_even(back, (MPI_Count)row_bytes, byte);

    const Blocks out_cells = blocks_even(front, (MPI_Count)bytes, byte);
    copy_row(plan, subteams, out, &out_cells, true);
    plan_gather(plan, &subteams->own, block_data(&gathered, 0), &gathered, LEADER);
    if (is_leader(subteams)) {
        const Blocks sent = blocks_even(back, (MPI_Count)(total / count), byte);
        const Blocks received = blocks_even(front, (MPI_Count)(total / count), byte);
        plan_transpose(plan, back, (Matrix){front, width, count * width, bytes});
        /* However long these blocks are, many leaders must not each connect to all others. */
        if (count > FEW_MEMBERS)
            alltoall_by_forwarding(plan, &subteams->leaders, &sent, &received);
        else
            alltoall_directly(plan, &subteams->leaders, &sent, &received);
        plan_transpose(plan, back, (Matrix){front, count, width, width * bytes});
    }
    plan_scatter(plan, &subteams->own, &scattered, block_data(&scattered, 0), LEADER);
    const Blocks in_cells = blocks_even(back, (MPI_Count)bytes, byte);
    copy_row(plan, subteams, in, &in_cells, false);
}

/* Not if most cells would be padding, or a leader would have too much to hold. */
static bool is_worth_leading(const Team *team, size_t block_bytes)
{
    const size_t width = (size_t)team->subteams->widest;
    const size_t cells = width * (size_t)team->subteams->leaders.size;
    return cells <= 2 * (size_t)team->size && width * cells * block_bytes <= MOST_NODE_BYTES;
}

static void plan_alltoallv(Plan *plan, const Team *peers, const Blocks *out, const Blocks *in)
{
    if (out == in)
        alltoall_by_swaps(plan, peers, in);
    else
        alltoall_directly(plan, peers, out, in);
}

void plan_alltoall(Plan *plan, const Team *team, const Blocks *out, const Blocks *in)
{
    const size_t bytes = block_data(in, 0).bytes;
    if (team->arena && !is_large_for_pair(team, bytes))
        alltoall_in_arena(plan, team, out, in);
    else if (bytes <= SMALL_BLOCK_BYTES && team_spans_nodes(team) && is_worth_leading(team, bytes))
        alltoall_by_leaders(plan, team->subteams, out, in);
    else if (bytes <= SMALL_BLOCK_BYTES && team->size > FEW_MEMBERS)
        alltoall_by_forwarding(plan, team, out, in);
    else
        plan_alltoallv(plan, team, out, in);
}

static int alltoall(const Blocks *out, const Blocks *in, MPIR_Comm *comm, const MPIR_Form *form)
{
    if (out->base == MPI_IN_PLACE)
        out = in;
    else if (!MPIR_Comm_is_inter(comm))
        TRY(check_distinct(block_data(out, comm->device.rank), block_data(in, comm->device.rank)));
    const bool is_even = in->kind == BLOCKS_EVEN;
    const Team peers = team_of_peers(comm);
    Plan plan;
    TRY(is_even ? collective_begin(&plan, comm, form)
                : collective_begin_by_messages(&plan, comm, form));
    if (is_even) {
        const MPID_Data first = block_data(in, 0);
        plan_agree_on(&plan, 0, first.bytes);
        plan_choose_team(&plan, first.bytes, &first);
    } else {
        plan_direct(&plan);
    }
    if (is_even && !MPIR_Comm_is_inter(comm))
        plan_alltoall(&plan, plan.team, out, in);
    else
        plan_alltoallv(&plan, &peers, out, in);
    plan_hold_types(&plan, out, MPIR_Comm_peers(comm));
    plan_hold_types(&plan, in, MPIR_Comm_peers(comm));
    return collective_submit(&plan);
}

int MPIR_Alltoall(const void *sendbuf, MPI_Count sendcount, MPIR_Datatype *sendtype, void *recvbuf,
                  MPI_Count recvcount, MPIR_Datatype *recvtype, MPIR_Comm *comm, MPIR_Form *form)
{
    const Blocks out = blocks_even(sendbuf, sendcount, sendtype);
    const Blocks in = blocks_even(recvbuf, recvcount, recvtype);
    return alltoall(&out, &in, comm, form);
}

int MPIR_Alltoallv(const void *sendbuf, const MPI_Count sendcounts[], const MPI_Aint sdispls[],
                   MPIR_Datatype *sendtype, void *recvbuf, const MPI_Count recvcounts[],
                   const MPI_Aint rdispls[], MPIR_Datatype *recvtype, MPIR_Comm *comm,
                   MPIR_Form *form)
{
    const Blocks out = blocks_varied(sendbuf, sendcounts, sdispls, sendtype);
    const Blocks in = blocks_varied(recvbuf, recvcounts, rdispls, recvtype);
    return alltoall(&out, &in, comm, form);
}

int MPIR_Alltoallw(const void *sendbuf, const MPI_Count sendcounts[], const MPI_Aint sdispls[],
                   MPIR_Datatype *const sendtypes[], void *recvbuf, const MPI_Count recvcounts[],
                   const MPI_Aint rdispls[], MPIR_Datatype *const recvtypes[], MPIR_Comm *comm,
                   MPIR_Form *form)
{
    const Blocks out = blocks_typed(sendbuf, sendcounts, sdispls, sendtypes);
    const Blocks in = blocks_typed(recvbuf, recvcounts, rdispls, recvtypes);
    return alltoall(&out, &in, comm, form);
}
