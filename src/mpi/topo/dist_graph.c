/* Distributed graph topologies, of which each rank knows only its own edges. */
#include <limits.h>
#include <stdlib.h>

#include "generated/coll.h"
#include "generated/topo.h"
#include "mpi/coll/blocks.h"
#include "mpi/coll/coll.h"
#include "mpi/construct/construct.h"
#include "mpi/topo/topology.h"

#if MPIR_ABI_IS_MPICH
/* In this ABI the two are variables, whose values only have to differ from every array's. */
static int no_weights[2];
int *const MPI_UNWEIGHTED = &no_weights[0];
int *const MPI_WEIGHTS_EMPTY = &no_weights[1];
#endif

static int check_naturals(const char *name, const int values[], int count)
{
    TRY(check_array(name, values, count));
    for (int i = 0; i < count; i++)
        if (values[i] < 0)
            return MPIR_Error(MPI_ERR_ARG, "%s[%d] is %d, and must not be negative", name, i,
                              values[i]);
    return MPI_SUCCESS;
}

static int check_weights(const char *name, const int *weights, int count)
{
    if (weights == MPI_UNWEIGHTED || count == 0)
        return MPI_SUCCESS;
    if (weights == MPI_WEIGHTS_EMPTY)
        return MPIR_Error(MPI_ERR_ARG, "%s is MPI_WEIGHTS_EMPTY, but there are %d edges", name,
                          count);
    return check_naturals(name, weights, count);
}

/* Collective: the new communicator, with room for its neighbours but none of them yet. */
static int make_graph(MPIR_Comm *old, int indegree, int outdegree, bool is_weighted,
                      MPIR_Info *info, MPIR_Comm **comm)
{
    TRY(MPIR_Comm_clone(old, comm));
    TRY(topology_attach(*comm, MPI_DIST_GRAPH,
                        ((size_t)indegree + (size_t)outdegree) * (1 + is_weighted), info));
    Topology *topology = (*comm)->topology;
    topology->sources.ranks = topology_take(topology, NULL, indegree);
    topology->destinations.ranks = topology_take(topology, NULL, outdegree);
    if (is_weighted) {
        topology->sources.weights = topology_take(topology, NULL, indegree);
        topology->destinations.weights = topology_take(topology, NULL, outdegree);
    }
    return MPI_SUCCESS;
}

static void add_neighbour(Neighbours *neighbours, int rank, int weight)
{
    if (neighbours->weights)
        neighbours->weights[neighbours->count] = weight;
    neighbours->ranks[neighbours->count++] = rank;
}

static int weight_at(const int *weights, int index)
{
    return weights == MPI_UNWEIGHTED ? 1 : weights[index];
}

int MPIR_Dist_graph_create_adjacent(MPIR_Comm *comm_old, int indegree, const int sources[],
                                    const int *sourceweights, int outdegree,
                                    const int destinations[], const int *destweights,
                                    MPIR_Info *info, int reorder, MPIR_Comm **comm_dist_graph)
{
    (void)reorder;
    /* MPICH and Open MPI take MPI_PROC_NULL here, as at the edge of a grid. */
    TRY(check_ranks("sources", sources, indegree, MPIR_Comm_members(comm_old), true));
    TRY(check_ranks("destinations", destinations, outdegree, MPIR_Comm_members(comm_old), true));
    TRY(check_weights("sourceweights", sourceweights, indegree));
    TRY(check_weights("destweights", destweights, outdegree));
    const bool is_weighted = sourceweights != MPI_UNWEIGHTED || destweights != MPI_UNWEIGHTED;
    TRY(make_graph(comm_old, indegree, outdegree, is_weighted, info, comm_dist_graph));
    Topology *topology = (*comm_dist_graph)->topology;
    for (int i = 0; i < indegree; i++)
        add_neighbour(&topology->sources, sources[i], weight_at(sourceweights, i));
    for (int i = 0; i < outdegree; i++)
        add_neighbour(&topology->destinations, destinations[i], weight_at(destweights, i));
    return MPI_SUCCESS;
}

/* ---- Edges that any rank may name, and that have to be sent to their two ends ---- */

typedef struct Edge {
    int source, destination, weight;
} Edge;

/* Edges, sorted by the rank that they go to or came from. Sizes and offsets are in bytes. */
typedef struct Mail {
    MPI_Count *sizes;
    MPI_Aint *offsets;
    Edge *edges;
    size_t count;
} Mail;

static int mail_open(Mail *mail, int ranks)
{
    mail->sizes = calloc((size_t)ranks, sizeof *mail->sizes);
    mail->offsets = calloc((size_t)ranks, sizeof *mail->offsets);
    return mail->sizes && mail->offsets ? MPI_SUCCESS : MPIR_No_memory("a graph's edges");
}

/* Once the sizes are known. */
static int mail_make_room(Mail *mail, int ranks)
{
    mail->count = (size_t)lay_end_to_end(mail->offsets, mail->sizes, ranks) / sizeof(Edge);
    mail->edges = calloc(mail->count + 1, sizeof(Edge));
    return mail->edges ? MPI_SUCCESS : MPIR_No_memory("a graph's edges");
}

static void mail_free(Mail *mail)
{
    free(mail->sizes);
    free(mail->offsets);
    free(mail->edges);
}

/* Counts the edge; and once there is room, also puts it in. */
static void mail_add(Mail *mail, int rank, Edge edge)
{
    if (mail->edges)
        mail->edges[(size_t)(mail->offsets[rank] + mail->sizes[rank]) / sizeof edge] = edge;
    mail->sizes[rank] += sizeof edge;
}

typedef struct Named_edges {
    int source_count;
    const int *sources, *degrees, *destinations, *weights;
} Named_edges;

static void address_edges(Mail *mail, const Named_edges *named, int ranks)
{
    for (int rank = 0; rank < ranks; rank++)
        mail->sizes[rank] = 0;
    for (int i = 0, index = 0; i < named->source_count; i++)
        for (const int end = index + named->degrees[i]; index < end; index++) {
            const Edge edge = {named->sources[i], named->destinations[index],
                               weight_at(named->weights, index)};
            mail_add(mail, edge.source, edge);
            if (edge.destination != edge.source)
                mail_add(mail, edge.destination, edge);
        }
}

static int exchange_edges(MPIR_Comm *comm, const Named_edges *named, Mail *out, Mail *in)
{
    const int ranks = MPIR_Comm_members(comm);
    MPIR_Form blocking = {.kind = MPIR_BLOCKING};
    MPIR_Datatype *count_type = MPIR_FIND(DATATYPE, MPI_COUNT);
    TRY(mail_open(out, ranks));
    TRY(mail_open(in, ranks));
    address_edges(out, named, ranks);
    TRY(mail_make_room(out, ranks));
    address_edges(out, named, ranks);
    TRY(MPIR_Alltoall(out->sizes, 1, count_type, in->sizes, 1, count_type, comm, &blocking));
    TRY(mail_make_room(in, ranks));
    return MPIR_Alltoallv(out->edges, out->sizes, out->offsets, byte_type(), in->edges, in->sizes,
                          in->offsets, byte_type(), comm, &blocking);
}

static int make_graph_of_edges(MPIR_Comm *old, const Mail *own, bool is_weighted, MPIR_Info *info,
                               MPIR_Comm **comm)
{
    const int rank = old->device.rank;
    int indegree = 0, outdegree = 0;
    for (size_t i = 0; i < own->count; i++) {
        indegree += own->edges[i].destination == rank;
        outdegree += own->edges[i].source == rank;
    }
    TRY(make_graph(old, indegree, outdegree, is_weighted, info, comm));
    for (size_t i = 0; i < own->count; i++) {
        const Edge edge = own->edges[i];
        if (edge.destination == rank)
            add_neighbour(&(*comm)->topology->sources, edge.source, edge.weight);
        if (edge.source == rank)
            add_neighbour(&(*comm)->topology->destinations, edge.destination, edge.weight);
    }
    return MPI_SUCCESS;
}

static int add_up_degrees(const int degrees[], int count, int *sum)
{
    TRY(check_naturals("degrees", degrees, count));
    *sum = 0;
    for (int i = 0; i < count; i++)
        if (__builtin_add_overflow(*sum, degrees[i], sum))
            return MPIR_Error(MPI_ERR_ARG, "degrees add up to more than %d", INT_MAX);
    return MPI_SUCCESS;
}

int MPIR_Dist_graph_create(MPIR_Comm *comm_old, int n, const int sources[], const int degrees[],
                           const int destinations[], const int *weights, MPIR_Info *info,
                           int reorder, MPIR_Comm **comm_dist_graph)
{
    (void)reorder;
    int edge_count;
    TRY(add_up_degrees(degrees, n, &edge_count));
    TRY(check_ranks("sources", sources, n, MPIR_Comm_members(comm_old), false));
    TRY(check_ranks("destinations", destinations, edge_count, MPIR_Comm_members(comm_old), false));
    TRY(check_weights("weights", weights, edge_count));

    const Named_edges named = {n, sources, degrees, destinations, weights};
    Mail out = {0}, in = {0};
    int error = MPIR_Coll_agree(comm_old, exchange_edges(comm_old, &named, &out, &in));
    if (!error)
        error =
            make_graph_of_edges(comm_old, &in, weights != MPI_UNWEIGHTED, info, comm_dist_graph);
    mail_free(&out);
    mail_free(&in);
    return error;
}

/* ---- Queries ---- */

int MPIR_Dist_graph_neighbors_count(MPIR_Comm *comm, int *indegree, int *outdegree, int *weighted)
{
    TRY(topology_expect(comm, MPI_DIST_GRAPH));
    *indegree = comm->topology->sources.count;
    *outdegree = comm->topology->destinations.count;
    *weighted = comm->topology->sources.weights != NULL;
    return MPI_SUCCESS;
}

static int copy_out_weights(const char *name, int *weights, int room, const Neighbours *neighbours)
{
    if (!neighbours->weights || weights == MPI_UNWEIGHTED || weights == MPI_WEIGHTS_EMPTY)
        return MPI_SUCCESS;
    return copy_out(name, weights, room, neighbours->weights, neighbours->count);
}

int MPIR_Dist_graph_neighbors(MPIR_Comm *comm, int maxindegree, int sources[], int *sourceweights,
                              int maxoutdegree, int destinations[], int *destweights)
{
    TRY(topology_expect(comm, MPI_DIST_GRAPH));
    const Neighbours *in = &comm->topology->sources, *out = &comm->topology->destinations;
    TRY(copy_out("sources", sources, maxindegree, in->ranks, in->count));
    TRY(copy_out("destinations", destinations, maxoutdegree, out->ranks, out->count));
    TRY(copy_out_weights("sourceweights", sourceweights, maxindegree, in));
    return copy_out_weights("destweights", destweights, maxoutdegree, out);
}
