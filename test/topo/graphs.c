// Graphs and distributed graphs give back the edges that they were made from.
// test: ranks=5 layouts=shm,mixed
#include "support/check.h"

/* Node 0 has a double edge, node 1 none, and node 3 one to itself. Rank 4 is left over. */
static const int ends[] = {3, 3, 4, 6}, edges[] = {2, 3, 2, 0, 3, 0};

static void check_graph(void)
{
    MPI_Comm graph;
    int kind, nodes, count, got_ends[4], got_edges[6];
    MPI_Graph_map(MPI_COMM_WORLD, 4, ends, edges, &count);
    CHECK_EQ(count, world_rank() < 4 ? world_rank() : MPI_UNDEFINED);
    MPI_Graph_create(MPI_COMM_WORLD, 4, ends, edges, false, &graph);
    CHECK_EQ(graph == MPI_COMM_NULL, world_rank() == 4);
    if (graph == MPI_COMM_NULL)
        return;
    MPI_Topo_test(graph, &kind);
    MPI_Graphdims_get(graph, &nodes, &count);
    CHECK(kind == MPI_GRAPH && nodes == 4 && count == 6);
    MPI_Graph_get(graph, 4, 6, got_ends, got_edges);
    CHECK(!memcmp(got_ends, ends, sizeof ends) && !memcmp(got_edges, edges, sizeof edges));
    MPI_Graph_neighbors_count(graph, 1, &count);
    CHECK_EQ(count, 0);
    int first_only[] = {-1, -1};
    MPI_Graph_neighbors(graph, 3, 1, first_only);
    CHECK(first_only[0] == 3 && first_only[1] == -1);
    CHECK_ERROR(MPI_Graph_neighbors_count(graph, 4, &count), MPI_ERR_RANK, "rank");
    MPI_Comm_free(&graph);
}

/* Rank r names an edge from each s <= r to r / 2, whose weight says all of that. */
static int weight_of(int namer, int source)
{
    return 100 * (namer / 2) + 10 * source + namer;
}

static void check_named_edges(bool is_weighted)
{
    const int rank = world_rank(), ranks[] = {0, 1, 2, 3, 4}, ones[] = {1, 1, 1, 1, 1};
    int destinations[5], weights[5];
    for (int source = 0; source <= rank; source++)
        destinations[source] = rank / 2, weights[source] = weight_of(rank, source);
    MPI_Comm graph;
    MPI_Dist_graph_create(MPI_COMM_WORLD, rank + 1, ranks, ones, destinations,
                          is_weighted ? weights : MPI_UNWEIGHTED, MPI_INFO_NULL, true, &graph);

    int indegree, outdegree, weighted, sources[9], source_weights[9] = {0};
    MPI_Dist_graph_neighbors_count(graph, &indegree, &outdegree, &weighted);
    CHECK_EQ(weighted, is_weighted);
    CHECK_EQ(indegree, ((int[]){3, 7, 5, 0, 0})[rank]);
    CHECK_EQ(outdegree, 5 - rank);
    MPI_Dist_graph_neighbors(graph, 9, sources, source_weights, 5, destinations, weights);
    for (int i = 0; i < indegree; i++)
        CHECK_EQ(source_weights[i] / 10, is_weighted ? 10 * rank + sources[i] : 0);
    for (int i = 0; i < outdegree; i++) {
        CHECK_EQ(destinations[i], (rank + i) / 2);
        CHECK(!is_weighted || weights[i] == weight_of(rank + i, rank));
    }
    MPI_Comm_free(&graph);
}

/* A chain, whose ends have no edge on one side. */
static void check_adjacent(void)
{
    const int rank = world_rank(), before = rank - 1, after = rank + 1, in = rank > 0,
              out = rank < 4;
    MPI_Comm graph;
    MPI_Dist_graph_create_adjacent(MPI_COMM_WORLD, in, &before, in ? &rank : MPI_WEIGHTS_EMPTY, out,
                                   &after, out ? &after : MPI_WEIGHTS_EMPTY, MPI_INFO_NULL, false,
                                   &graph);
    int kind, indegree, outdegree, weighted, source = -1, weight = 0, destination = 5;
    MPI_Topo_test(graph, &kind);
    MPI_Dist_graph_neighbors_count(graph, &indegree, &outdegree, &weighted);
    CHECK(kind == MPI_DIST_GRAPH && indegree == in && outdegree == out && weighted);
    MPI_Dist_graph_neighbors(graph, 1, &source, &weight, 1, &destination, MPI_UNWEIGHTED);
    CHECK(source == before && weight == rank && destination == after);
    MPI_Comm_free(&graph);
}

/* Both constructors of distributed graphs take the new communicator's hints. */
static void check_hints(void)
{
    const char *const key = "mpi_assert_no_any_tag";
    const int own = world_rank(), one = 1;
    MPI_Info info;
    MPI_Comm graphs[2];
    MPI_Info_create(&info);
    MPI_Info_set(info, key, "true");
    MPI_Dist_graph_create(MPI_COMM_WORLD, 1, &own, &one, &own, &one, info, false, &graphs[0]);
    MPI_Dist_graph_create_adjacent(MPI_COMM_WORLD, 1, &own, &one, 1, &own, &one, info, false,
                                   &graphs[1]);
    MPI_Info_free(&info);
    for (int i = 0; i < COUNT_OF(graphs); i++) {
        char value[8] = "";
        int size = sizeof value, is_set;
        MPI_Comm_get_info(graphs[i], &info);
        MPI_Info_get_string(info, key, &size, value, &is_set);
        CHECK(is_set && strcmp(value, "true") == 0);
        MPI_Info_free(&info);
        MPI_Comm_free(&graphs[i]);
    }
}

static void check_refusals(void)
{
    MPI_Comm world = MPI_COMM_WORLD, graph;
    const int one = 1, negative = -1, nine = 9;
    CHECK_ERROR(MPI_Graph_create(world, 3, ends, edges, 0, &graph), MPI_ERR_RANK, "edges[1] is 3");
    CHECK_ERROR(MPI_Graph_create(world, 2, (int[]){2, 1}, edges, 0, &graph), MPI_ERR_ARG,
                "indx[1]");
    CHECK_ERROR(MPI_Dist_graph_create(world, 1, &one, &one, &nine, &one, MPI_INFO_NULL, 0, &graph),
                MPI_ERR_RANK, "destinations[0] is 9");
    CHECK_ERROR(
        MPI_Dist_graph_create(world, 1, &one, &one, &one, &negative, MPI_INFO_NULL, 0, &graph),
        MPI_ERR_ARG, "weights[0] is -1");
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    check_refusals();
    check_graph();
    check_named_edges(true);
    check_named_edges(false);
    check_adjacent();
    check_hints();
    return MPI_Finalize();
}
