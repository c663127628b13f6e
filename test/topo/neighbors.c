// The neighbourhood collectives in every form, on grids in which one rank is another's neighbour
// twice or its own, and on a graph with double edges.
// test: ranks=1,2,6 layouts=shm,mixed
// test: ranks=64 layouts=shm abis=mpich env=SLUICE_PRETEND_CORES=32:16:4 timeout=240 slow
#include "coll/forms.h"

enum { MOST_NEIGHBOURS = 6, UNTOUCHED = -1 };

/* Block i comes from `sources[i]`, where it was block `sent_as[i]`. */
typedef struct Neighbourhood {
    MPI_Comm comm;
    int degree;
    int sources[MOST_NEIGHBOURS], sent_as[MOST_NEIGHBOURS];
} Neighbourhood;

static int out[MOST_NEIGHBOURS], in[MOST_NEIGHBOURS];

/* The collectives with displacements use them to receive in falling order. */
static void expect(const Neighbourhood *n, bool is_personal, bool is_falling)
{
    for (int i = 0; i < n->degree; i++) {
        int *block = &in[is_falling ? MOST_NEIGHBOURS - 1 - i : i];
        const int sent = 10 * n->sources[i] + (is_personal ? n->sent_as[i] : 0);
        CHECK_EQ(*block, n->sources[i] == MPI_PROC_NULL ? UNTOUCHED : sent);
        *block = UNTOUCHED;
    }
}

static const int ones[] = {1, 1, 1, 1, 1, 1}, rising[] = {0, 1, 2, 3, 4, 5},
                 falling[] = {5, 4, 3, 2, 1, 0};
static const MPI_Count ones_c[] = {1, 1, 1, 1, 1, 1};
static const MPI_Aint rising_c[] = {0, 1, 2, 3, 4, 5}, falling_c[] = {5, 4, 3, 2, 1, 0};
static const MPI_Aint rising_bytes[] = {0, 4, 8, 12, 16, 20},
                      falling_bytes[] = {20, 16, 12, 8, 4, 0};

#define ALLGATHERV(c)                                                                           \
    CALL_WITH(call, Neighbor_allgatherv, Ineighbor_allgatherv, c, out, 1, MPI_INT, in, ones##c, \
              falling##c, MPI_INT, n->comm)
#define ALLTOALLV(c)                                                                              \
    CALL_WITH(call, Neighbor_alltoallv, Ineighbor_alltoallv, c, out, ones##c, rising##c, MPI_INT, \
              in, ones##c, falling##c, MPI_INT, n->comm)
#define ALLTOALLW(c)                                                                               \
    CALL_WITH(call, Neighbor_alltoallw, Ineighbor_alltoallw, c, out, ones##c, rising_bytes, types, \
              in, ones##c, falling_bytes, types, n->comm)

static void try_each(const Neighbourhood *n, Call *call)
{
    const MPI_Datatype types[] = {MPI_INT, MPI_INT, MPI_INT, MPI_INT, MPI_INT, MPI_INT};
    complete(call, CALL(call, Neighbor_allgather, Ineighbor_allgather, out, 1, MPI_INT, in, 1,
                        MPI_INT, n->comm));
    expect(n, false, false);
    complete(call, CALL(call, Neighbor_alltoall, Ineighbor_alltoall, out, 1, MPI_INT, in, 1,
                        MPI_INT, n->comm));
    expect(n, true, false);
    complete(call, call->is_large ? ALLGATHERV(_c) : ALLGATHERV());
    expect(n, false, true);
    complete(call, call->is_large ? ALLTOALLV(_c) : ALLTOALLV());
    expect(n, true, true);
    complete(call, call->is_large ? ALLTOALLW(_c) : ALLTOALLW());
    expect(n, true, true);
}

static void try_all_forms(Neighbourhood *n)
{
    for (int way = 0; way < 2 * FORMS; way++)
        try_each(n, &(Call){.form = way / 2, .is_large = way % 2});
    MPI_Comm_free(&n->comm);
}

static void try_grid(const int periods[])
{
    Neighbourhood n = {.degree = 6, .sent_as = {1, 0, 3, 2, 5, 4}};
    int dims[3] = {0};
    MPI_Dims_create(world_size(), 3, dims);
    MPI_Cart_create(MPI_COMM_WORLD, 3, dims, periods, false, &n.comm);
    for (int i = 0; i < 3; i++)
        MPI_Cart_shift(n.comm, i, 1, &n.sources[2 * i], &n.sources[2 * i + 1]);
    try_all_forms(&n);
}

/* Each rank sends to the next, to itself, to the next again, and to nobody. */
static void try_graph(void)
{
    const int rank = world_rank(), size = world_size();
    const int next = (rank + 1) % size, previous = (rank + size - 1) % size;
    Neighbourhood n = {
        .degree = 4, .sources = {previous, rank, previous, MPI_PROC_NULL}, .sent_as = {0, 1, 2}};
    MPI_Dist_graph_create_adjacent(MPI_COMM_WORLD, 4, n.sources, MPI_UNWEIGHTED, 4,
                                   (int[]){next, rank, next, MPI_PROC_NULL}, MPI_UNWEIGHTED,
                                   MPI_INFO_NULL, false, &n.comm);
    try_all_forms(&n);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    for (int i = 0; i < MOST_NEIGHBOURS; i++)
        out[i] = 10 * world_rank() + i, in[i] = UNTOUCHED;
    try_grid((int[]){true, true, true});
    try_grid((int[]){false, true, false});
    try_graph();
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    CHECK_ERROR(MPI_Neighbor_allgather(out, 1, MPI_INT, in, 1, MPI_INT, MPI_COMM_WORLD),
                MPI_ERR_TOPOLOGY, "no topology");
    return MPI_Finalize();
}
