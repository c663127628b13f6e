#include "gpu/mirror/mirror.h"

void span_add(Span *span, MPI_Count count, MPI_Datatype type, MPI_Aint displacement, bool in_bytes)
{
    MPI_Count size, bound, extent, first, length, start, last;
    if (count == 0)
        return;
    span->is_bad |= count < 0 || type == MPI_DATATYPE_NULL;
    span->is_bad = span->is_bad || PMPI_Type_size_c(type, &size) != MPI_SUCCESS;
    if (span->is_bad || size == 0)
        return;
    PMPI_Type_get_extent_c(type, &bound, &extent);
    PMPI_Type_get_true_extent_c(type, &first, &length);
    span->is_bad |= __builtin_mul_overflow(displacement, in_bytes ? 1 : extent, &start);
    span->is_bad |= __builtin_mul_overflow(count - 1, extent, &last);
    if (span->is_bad)
        return;
    const MPI_Aint low = start + first + (last < 0 ? last : 0);
    const MPI_Aint high = start + first + length + (last > 0 ? last : 0);
    const bool is_first = span->low == span->high;
    span->low = is_first || low < span->low ? low : span->low;
    span->high = is_first || high > span->high ? high : span->high;
}

static int ask(int (*query)(MPI_Comm, int *), MPI_Comm comm)
{
    int answer = 0;
    if (comm != MPI_COMM_NULL)
        query(comm, &answer);
    return answer;
}

int members(MPI_Comm comm)
{
    return ask(PMPI_Comm_size, comm);
}

int peers(MPI_Comm comm)
{
    return ask(ask(PMPI_Comm_test_inter, comm) ? PMPI_Comm_remote_size : PMPI_Comm_size, comm);
}

int own_rank(MPI_Comm comm)
{
    return ask(PMPI_Comm_rank, comm);
}

bool is_root(MPI_Comm comm, int root)
{
    return root == (ask(PMPI_Comm_test_inter, comm) ? MPI_ROOT : own_rank(comm));
}

bool is_leaf(MPI_Comm comm, int root)
{
    return root >= 0 && root < peers(comm);
}

static int degree(MPI_Comm comm, Side side)
{
    const int topology = ask(PMPI_Topo_test, comm);
    int degrees[2] = {0}, is_weighted;
    if (topology == MPI_CART)
        return 2 * ask(PMPI_Cartdim_get, comm);
    if (topology == MPI_GRAPH)
        PMPI_Graph_neighbors_count(comm, own_rank(comm), &degrees[side]);
    if (topology == MPI_DIST_GRAPH)
        PMPI_Dist_graph_neighbors_count(comm, &degrees[RECEIVE], &degrees[SEND], &is_weighted);
    return degrees[side];
}

int indegree(MPI_Comm comm)
{
    return degree(comm, RECEIVE);
}

int outdegree(MPI_Comm comm)
{
    return degree(comm, SEND);
}
