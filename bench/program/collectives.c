/* Every collective, in each of its forms. */
#include "trial.h"

#include <stdlib.h>

enum { MOST_PENDING = 128, NEIGHBOURS = 4 };

/* The ranks that this one has blocks for: all, or its neighbours in a grid with edges. */
static struct {
    MPI_Comm comm;
    int count, *ranks;
    int *lengths;      /* of each one's own block */
    int *pair_lengths; /* of the block between it and this rank */
    int *starts, *byte_starts;
    MPI_Aint *addresses;
    MPI_Datatype *types;
} peers;

static MPI_Request persistent = MPI_REQUEST_NULL;

/* Calls a collective in the trial's form, and completes it. */
#define CALL(Name, name, ...)                                                 \
    do {                                                                      \
        MPI_Request request;                                                  \
        if (t->is.nonblocking) {                                              \
            MPI_I##name(__VA_ARGS__, &request);                               \
            MPI_Wait(&request, MPI_STATUS_IGNORE);                            \
        } else if (t->is.persistent) {                                        \
            if (t->step == 0)                                                 \
                MPI_##Name##_init(__VA_ARGS__, MPI_INFO_NULL, &persistent);   \
            MPI_Start(&persistent), MPI_Wait(&persistent, MPI_STATUS_IGNORE); \
        } else                                                                \
            MPI_##Name(__VA_ARGS__);                                          \
    } while (0)

/* The same, or its form for neighbours. */
#define CALL_PEERS(Name, name, ...)                                          \
    do {                                                                     \
        if (t->is.neighbor)                                                  \
            CALL(Neighbor_##name, neighbor_##name, __VA_ARGS__, peers.comm); \
        else                                                                 \
            CALL(Name, name, __VA_ARGS__, t->comm);                          \
    } while (0)

/* The v and w forms have blocks of three lengths. */
static int length_of(const Trial *t, int key)
{
    return t->is.v || t->is.w ? t->count - key % 3 * (t->count / 4) : t->count;
}

static int root_of(const Trial *t)
{
    return t->is.fixed_root || t->is.persistent ? 0 : (int)(t->stamp % t->size);
}

static void find_neighbours(const Trial *t)
{
    int sides[2] = {0, 0};
    MPI_Dims_create(t->size, 2, sides);
    MPI_Cart_create(t->comm, 2, sides, (int[]){0, 0}, 0, &peers.comm);
    MPI_Cart_shift(peers.comm, 0, 1, &peers.ranks[0], &peers.ranks[1]);
    MPI_Cart_shift(peers.comm, 1, 1, &peers.ranks[2], &peers.ranks[3]);
}

static void prepare(Trial *t)
{
    const int count = peers.count = t->is.neighbor ? NEIGHBOURS : t->size;
    int **arrays[] = {&peers.ranks, &peers.lengths, &peers.pair_lengths, &peers.starts,
                      &peers.byte_starts};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++)
        *arrays[i] = zeroed(count, sizeof(int));
    peers.addresses = zeroed(count, sizeof(MPI_Aint));
    peers.types = zeroed(count, sizeof(MPI_Datatype));
    if (t->is.neighbor)
        find_neighbours(t);
    for (int i = 0; i < count; i++) {
        const int rank = peers.ranks[i] = t->is.neighbor ? peers.ranks[i] : i;
        peers.lengths[i] = rank == MPI_PROC_NULL ? 0 : length_of(t, rank);
        peers.pair_lengths[i] = rank == MPI_PROC_NULL ? 0 : length_of(t, rank + t->rank);
        peers.starts[i] = i * t->count;
        peers.addresses[i] = peers.byte_starts[i] = peers.starts[i] * (int)sizeof(double);
        peers.types[i] = MPI_DOUBLE;
    }
}

static void finish(Trial *t)
{
    if (t->is.persistent)
        MPI_Request_free(&persistent);
    if (t->is.neighbor)
        MPI_Comm_free(&peers.comm);
    free(peers.ranks), free(peers.lengths), free(peers.pair_lengths), free(peers.starts);
    free(peers.byte_starts), free(peers.addresses), free(peers.types);
}

/* In the untimed step a rank comes late, and none may leave before it came. */
static void barrier(Trial *t)
{
    double came = 0;
    if (t->step == 0 && t->rank == 0)
        for (const double start = now_ns(); (came = now_ns()) < start + 200e3;)
            continue;
    CALL(Barrier, barrier, t->comm);
    if (t->step == 0) {
        const double left = now_ns();
        MPI_Bcast(&came, 1, MPI_DOUBLE, 0, t->comm);
        require(left >= came, "a rank left a barrier early");
    }
}

static void bcast(Trial *t)
{
    const int root = root_of(t);
    if (t->rank == root)
        write_block(t, t->in, t->count, root);
    CALL(Bcast, bcast, t->in, t->count, MPI_DOUBLE, root, t->comm);
    if (t->rank != root)
        read_block(t, t->in, t->count, root);
}

static void read_gathered(const Trial *t)
{
    for (int i = 0; i < peers.count; i++)
        read_block(t, block_at(t, t->in, i), peers.lengths[i], peers.ranks[i]);
}

static void gather(Trial *t)
{
    const int root = root_of(t), own = length_of(t, t->rank);
    write_block(t, t->out, own, t->rank);
    if (t->is.v)
        CALL(Gatherv, gatherv, t->out, own, MPI_DOUBLE, t->in, peers.lengths, peers.starts,
             MPI_DOUBLE, root, t->comm);
    else
        CALL(Gather, gather, t->out, own, MPI_DOUBLE, t->in, own, MPI_DOUBLE, root, t->comm);
    if (t->rank == root)
        read_gathered(t);
}

static void scatter(Trial *t)
{
    const int root = root_of(t), own = length_of(t, t->rank);
    for (int i = 0; t->rank == root && i < t->size; i++)
        write_block(t, block_at(t, t->out, i), peers.lengths[i], i);
    if (t->is.v)
        CALL(Scatterv, scatterv, t->out, peers.lengths, peers.starts, MPI_DOUBLE, t->in, own,
             MPI_DOUBLE, root, t->comm);
    else
        CALL(Scatter, scatter, t->out, own, MPI_DOUBLE, t->in, own, MPI_DOUBLE, root, t->comm);
    read_block(t, t->in, own, t->rank);
}

static void allgather(Trial *t)
{
    const int own = length_of(t, t->rank);
    write_block(t, t->out, own, t->rank);
    if (t->is.v)
        CALL_PEERS(Allgatherv, allgatherv, t->out, own, MPI_DOUBLE, t->in, peers.lengths,
                   peers.starts, MPI_DOUBLE);
    else
        CALL_PEERS(Allgather, allgather, t->out, own, MPI_DOUBLE, t->in, own, MPI_DOUBLE);
    read_gathered(t);
}

static void alltoall(Trial *t)
{
    const int *lengths = peers.pair_lengths;
    for (int i = 0; i < peers.count; i++)
        write_block(t, block_at(t, t->out, i), lengths[i], t->rank * t->size + peers.ranks[i]);
    if (t->is.w && t->is.neighbor)
        CALL(Neighbor_alltoallw, neighbor_alltoallw, t->out, lengths, peers.addresses, peers.types,
             t->in, lengths, peers.addresses, peers.types, peers.comm);
    else if (t->is.w)
        CALL(Alltoallw, alltoallw, t->out, lengths, peers.byte_starts, peers.types, t->in, lengths,
             peers.byte_starts, peers.types, t->comm);
    else if (t->is.v)
        CALL_PEERS(Alltoallv, alltoallv, t->out, lengths, peers.starts, MPI_DOUBLE, t->in, lengths,
                   peers.starts, MPI_DOUBLE);
    else
        CALL_PEERS(Alltoall, alltoall, t->out, t->count, MPI_DOUBLE, t->in, t->count, MPI_DOUBLE);
    for (int i = 0; i < peers.count; i++)
        read_block(t, block_at(t, t->in, i), lengths[i], peers.ranks[i] * t->size + t->rank);
}

/* Of the first `ranks` ranks' blocks, from their element `start` on. */
static void read_sum(const Trial *t, const double *sum, int count, int ranks, int start)
{
    const double mean_first = (first_of(t, 0) + first_of(t, ranks - 1)) / 2;
    check(sum, count, ranks * (mean_first + start), ranks);
}

static void reduce(Trial *t)
{
    const int root = root_of(t);
    write_block(t, t->out, t->count, t->rank);
    CALL(Reduce, reduce, t->out, t->in, t->count, MPI_DOUBLE, MPI_SUM, root, t->comm);
    if (t->rank == root)
        read_sum(t, t->in, t->count, t->size, 0);
}

static void allreduce(Trial *t)
{
    const void *terms = t->is.in_place ? MPI_IN_PLACE : t->out;
    write_block(t, t->is.in_place ? t->in : t->out, t->count, t->rank);
    CALL(Allreduce, allreduce, terms, t->in, t->count, MPI_DOUBLE, MPI_SUM, t->comm);
    read_sum(t, t->in, t->count, t->size, 0);
}

static void reduce_scatter(Trial *t)
{
    int total = 0, start = 0;
    for (int i = 0; i < t->size; total += peers.lengths[i++])
        start = i == t->rank ? total : start;
    write_block(t, t->out, total, t->rank);
    if (t->is.v)
        CALL(Reduce_scatter, reduce_scatter, t->out, t->in, peers.lengths, MPI_DOUBLE, MPI_SUM,
             t->comm);
    else
        CALL(Reduce_scatter_block, reduce_scatter_block, t->out, t->in, t->count, MPI_DOUBLE,
             MPI_SUM, t->comm);
    read_sum(t, t->in, peers.lengths[t->rank], t->size, start);
}

static void scan(Trial *t)
{
    write_block(t, t->out, t->count, t->rank);
    CALL(Scan, scan, t->out, t->in, t->count, MPI_DOUBLE, MPI_SUM, t->comm);
    read_sum(t, t->in, t->count, t->rank + 1, 0);
}

static void exscan(Trial *t)
{
    write_block(t, t->out, t->count, t->rank);
    CALL(Exscan, exscan, t->out, t->in, t->count, MPI_DOUBLE, MPI_SUM, t->comm);
    if (t->rank > 0)
        read_sum(t, t->in, t->count, t->rank, 0);
}

/* Many reductions are under way at once, as for the layers of a model. */
static void many_sums(Trial *t)
{
    MPI_Request requests[MOST_PENDING];
    write_block(t, t->out, t->blocks * t->count, t->rank);
    for (int i = 0; i < t->blocks; i++)
        MPI_Iallreduce(block_at(t, t->out, i), block_at(t, t->in, i), t->count, MPI_DOUBLE, MPI_SUM,
                       t->comm, &requests[i]);
    MPI_Waitall(t->blocks, requests, no_statuses);
    read_sum(t, t->in, t->blocks * t->count, t->size, 0);
}

static void use_and_free(MPI_Comm comm, int size)
{
    int members;
    MPI_Allreduce(&(int){1}, &members, 1, MPI_INT, MPI_SUM, comm);
    require(members == size, "a wrong communicator");
    MPI_Comm_free(&comm);
}

static void comm_dup(Trial *t)
{
    MPI_Comm copy;
    MPI_Comm_dup(t->comm, &copy);
    use_and_free(copy, t->size);
}

static void comm_split(Trial *t)
{
    MPI_Comm half;
    MPI_Comm_split(t->comm, t->rank % 2, -t->rank, &half);
    use_and_free(half, (t->size + 1 - t->rank % 2) / 2);
}

const Kernel collective_kernels[] = {
    {"barrier", barrier, prepare, finish},
    {"bcast", bcast, prepare, finish},
    {"gather", gather, prepare, finish},
    {"scatter", scatter, prepare, finish},
    {"allgather", allgather, prepare, finish},
    {"alltoall", alltoall, prepare, finish},
    {"reduce", reduce, prepare, finish},
    {"allreduce", allreduce, prepare, finish},
    {"reduce_scatter", reduce_scatter, prepare, finish},
    {"scan", scan, prepare, finish},
    {"exscan", exscan, prepare, finish},
    {"many_sums", many_sums, NULL, NULL},
    {"comm_dup", comm_dup, NULL, NULL},
    {"comm_split", comm_split, NULL, NULL},
    {0},
};
