/* The neighbourhood collectives: one message along each edge of a topology, all at once. */
#include "generated/topo.h"
#include "mpi/coll/collective.h"
#include "mpi/topo/topology.h"

/* A rank with no neighbours on one side needs no buffer there, which the bindings cannot know. */
static int check_blocks(const char *name, const Blocks *blocks, int count)
{
    for (int i = 0; i < count; i++)
        TRY(check_buffer(name, block_address(blocks, i), block_count(blocks, i),
                         block_type(blocks, i)));
    return MPI_SUCCESS;
}

/* Two ranks may be neighbours twice over, and then their messages match in order. In a grid, what
 * is sent towards one end of a dimension comes from the other, so each pair of blocks swaps. */
static void receive_from_sources(Plan *plan, const Team *team, const Blocks *in)
{
    const Topology *topology = plan->comm->topology;
    for (int i = 0; i < topology->sources.count; i++) {
        const int block = topology->kind == MPI_CART ? i ^ 1 : i;
        if (topology->sources.ranks[block] != MPI_PROC_NULL)
            plan_receive(plan, team, block_data(in, block), topology->sources.ranks[block]);
    }
}

static void send_to_destinations(Plan *plan, const Team *team, const Blocks *out, bool is_personal)
{
    const Neighbours *destinations = &plan->comm->topology->destinations;
    for (int i = 0; i < destinations->count; i++)
        if (destinations->ranks[i] != MPI_PROC_NULL)
            plan_send(plan, team, block_data(out, is_personal ? i : 0), destinations->ranks[i]);
}

/* Unless it is personal, all destinations get the first block of `out`. */
static int neighbour_collective(const Blocks *out, bool is_personal, const Blocks *in,
                                MPIR_Comm *comm, const MPIR_Form *form)
{
    if (!comm->topology)
        return MPIR_Error(MPI_ERR_TOPOLOGY, "comm has no topology, and so no neighbours");
    const int indegree = MPIR_Comm_indegree(comm), outdegree = MPIR_Comm_outdegree(comm);
    TRY(check_blocks("sendbuf", out, outdegree));
    TRY(check_blocks("recvbuf", in, indegree));
    Plan plan;
    TRY(collective_begin_by_messages(&plan, comm, form));
    plan_direct(&plan);
    plan_hold_types(&plan, out, outdegree);
    plan_hold_types(&plan, in, indegree);
    receive_from_sources(&plan, plan.team, in);
    send_to_destinations(&plan, plan.team, out, is_personal);
    return collective_submit(&plan);
}

int MPIR_Neighbor_allgather(const void *sendbuf, MPI_Count sendcount, MPIR_Datatype *sendtype,
                            void *recvbuf, MPI_Count recvcount, MPIR_Datatype *recvtype,
                            MPIR_Comm *comm, MPIR_Form *form)
{
    const Blocks out = blocks_even(sendbuf, sendcount, sendtype);
    const Blocks in = blocks_even(recvbuf, recvcount, recvtype);
    return neighbour_collective(&out, false, &in, comm, form);
}

int MPIR_Neighbor_allgatherv(const void *sendbuf, MPI_Count sendcount, MPIR_Datatype *sendtype,
                             void *recvbuf, const MPI_Count recvcounts[], const MPI_Aint displs[],
                             MPIR_Datatype *recvtype, MPIR_Comm *comm, MPIR_Form *form)
{
    const Blocks out = blocks_even(sendbuf, sendcount, sendtype);
    const Blocks in = blocks_varied(recvbuf, recvcounts, displs, recvtype);
    return neighbour_collective(&out, false, &in, comm, form);
}

int MPIR_Neighbor_alltoall(const void *sendbuf, MPI_Count sendcount, MPIR_Datatype *sendtype,
                           void *recvbuf, MPI_Count recvcount, MPIR_Datatype *recvtype,
                           MPIR_Comm *comm, MPIR_Form *form)
{
    const Blocks out = blocks_even(sendbuf, sendcount, sendtype);
    const Blocks in = blocks_even(recvbuf, recvcount, recvtype);
    return neighbour_collective(&out, true, &in, comm, form);
}

int MPIR_Neighbor_alltoallv(const void *sendbuf, const MPI_Count sendcounts[],
                            const MPI_Aint sdispls[], MPIR_Datatype *sendtype, void *recvbuf,
                            const MPI_Count recvcounts[], const MPI_Aint rdispls[],
                            MPIR_Datatype *recvtype, MPIR_Comm *comm, MPIR_Form *form)
{
    const Blocks out = blocks_varied(sendbuf, sendcounts, sdispls, sendtype);
    const Blocks in = blocks_varied(recvbuf, recvcounts, rdispls, recvtype);
    return neighbour_collective(&out, true, &in, comm, form);
}

int MPIR_Neighbor_alltoallw(const void *sendbuf, const MPI_Count sendcounts[],
                            const MPI_Aint sdispls[], MPIR_Datatype *const sendtypes[],
                            void *recvbuf, const MPI_Count recvcounts[], const MPI_Aint rdispls[],
                            MPIR_Datatype *const recvtypes[], MPIR_Comm *comm, MPIR_Form *form)
{
    const Blocks out = blocks_typed(sendbuf, sendcounts, sdispls, sendtypes);
    const Blocks in = blocks_typed(recvbuf, recvcounts, rdispls, recvtypes);
    return neighbour_collective(&out, true, &in, comm, form);
}
