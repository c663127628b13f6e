/* Graph topologies, of which every rank knows the whole. */
#include "generated/topo.h"
#include "mpi/topo/topology.h"

static int edge_count(int nodes, const int ends[])
{
    return nodes > 0 ? ends[nodes - 1] : 0;
}

static Neighbours neighbours_of(const Topology *topology, int rank)
{
    const int start = edge_count(rank, topology->graph.ends);
    return (Neighbours){topology->graph.ends[rank] - start, &topology->graph.edges[start], NULL};
}

static int check_graph(const MPIR_Comm *comm, int nnodes, const int indx[], const int edges[])
{
    if (nnodes > MPIR_Comm_members(comm))
        return MPIR_Error(MPI_ERR_ARG, "nnodes is %d, and there are %d ranks", nnodes,
                          MPIR_Comm_members(comm));
    for (int node = 0; node < nnodes; node++)
        if (indx[node] < edge_count(node, indx))
            return MPIR_Error(MPI_ERR_ARG, "indx[%d] is %d, and must be at least %d", node,
                              indx[node], edge_count(node, indx));
    return check_ranks("edges", edges, edge_count(nnodes, indx), nnodes, false);
}

int MPIR_Graph_create(MPIR_Comm *comm_old, int nnodes, const int indx[], const int edges[],
                      int reorder, MPIR_Comm **comm_graph)
{
    (void)reorder;
    TRY(check_graph(comm_old, nnodes, indx, edges));
    TRY(topology_make_comm(comm_old, nnodes, comm_graph));
    MPIR_Comm *comm = *comm_graph;
    if (!comm)
        return MPI_SUCCESS;
    TRY(topology_attach(comm, MPI_GRAPH, (size_t)nnodes + (size_t)edge_count(nnodes, indx), NULL));
    Topology *topology = comm->topology;
    topology->graph.nodes = nnodes;
    topology->graph.ends = topology_take(topology, indx, nnodes);
    topology->graph.edges = topology_take(topology, edges, edge_count(nnodes, indx));
    topology->sources = topology->destinations = neighbours_of(topology, comm->device.rank);
    return MPI_SUCCESS;
}

int MPIR_Graph_map(MPIR_Comm *comm, int nnodes, const int indx[], const int edges[], int *newrank)
{
    TRY(check_graph(comm, nnodes, indx, edges));
    *newrank = comm->device.rank < nnodes ? comm->device.rank : MPI_UNDEFINED;
    return MPI_SUCCESS;
}

int MPIR_Graphdims_get(MPIR_Comm *comm, int *nnodes, int *nedges)
{
    TRY(topology_expect(comm, MPI_GRAPH));
    *nnodes = comm->topology->graph.nodes;
    *nedges = edge_count(*nnodes, comm->topology->graph.ends);
    return MPI_SUCCESS;
}

int MPIR_Graph_get(MPIR_Comm *comm, int maxindex, int maxedges, int indx[], int edges[])
{
    int nodes, edge_total;
    TRY(MPIR_Graphdims_get(comm, &nodes, &edge_total));
    TRY(copy_out("indx", indx, maxindex, comm->topology->graph.ends, nodes));
    return copy_out("edges", edges, maxedges, comm->topology->graph.edges, edge_total);
}

static int find_neighbours(const MPIR_Comm *comm, int rank, Neighbours *neighbours)
{
    TRY(topology_expect(comm, MPI_GRAPH));
    if (rank < 0 || rank >= MPIR_Comm_members(comm))
        return MPIR_Failure(MPIR_Bad_rank(MPI_ERR_RANK, "rank", rank, MPIR_Comm_members(comm)));
    *neighbours = neighbours_of(comm->topology, rank);
    return MPI_SUCCESS;
}

int MPIR_Graph_neighbors_count(MPIR_Comm *comm, int rank, int *nneighbors)
{
    Neighbours found;
    TRY(find_neighbours(comm, rank, &found));
    *nneighbors = found.count;
    return MPI_SUCCESS;
}

int MPIR_Graph_neighbors(MPIR_Comm *comm, int rank, int maxneighbors, int neighbors[])
{
    Neighbours found;
    TRY(find_neighbours(comm, rank, &found));
    return copy_out("neighbors", neighbors, maxneighbors, found.ranks, found.count);
}
