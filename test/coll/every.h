/* A random trial of every collective, with what a plain reference says that it must give. */
#ifndef SLUICE_TEST_EVERY_H
#define SLUICE_TEST_EVERY_H

#include "trial.h"

/* ---- Collectives that move data ---- */

static void make_one_block(Trial *t, Buffer *buffer, uint64_t key, bool is_varied)
{
    buffer_make(buffer, pick_shape(t, &t->luck), 1, (int[]){block_words(t, key, is_varied)}, false);
}

static void make_blocks(Trial *t, Buffer *buffer, int count, const uint64_t keys[], bool is_varied)
{
    int words[MOST_RANKS] = {0};
    for (int r = 0; r < count; r++)
        words[r] = block_words(t, keys[r], is_varied);
    buffer_make(buffer, pick_shape(t, &t->luck), count, words, is_varied);
}

static void barrier(Trial *t)
{
    CALL_WITH(&t->call, Barrier, Ibarrier, , t->comm);
}

static void bcast(Trial *t)
{
    make_one_block(t, &t->in, t->seed, false);
    if (t->is_root)
        buffer_fill(&t->in, 0, t->seed);
    else if (t->is_leaf)
        buffer_expect(&t->in, 0, t->seed);
    CALL(&t->call, Bcast, Ibcast, t->in.memory, t->in.counts[0], t->in.type, t->root, t->comm);
}

/* Returns the send buffer. What does not matter on this rank stays NULL. */
static void *prepare_gather(Trial *t, bool is_varied, bool sends, bool receives)
{
    const uint64_t own = block_key(t, t->side, t->rank, 0);
    if (receives) {
        uint64_t keys[MOST_RANKS] = {0};
        for (int r = 0; r < t->peers; r++)
            keys[r] = block_key(t, t->other_side, r, 0);
        make_blocks(t, &t->in, t->peers, keys, is_varied);
        for (int r = 0; r < t->peers; r++)
            buffer_expect(&t->in, r, keys[r]);
        if (t->is_in_place) {
            buffer_fill(&t->in, t->rank, own);
            return MPI_IN_PLACE;
        }
    }
    if (sends) {
        make_one_block(t, &t->out, own, is_varied);
        buffer_fill(&t->out, 0, own);
    }
    return t->out.memory;
}

static void gather(Trial *t)
{
    const void *out = prepare_gather(t, false, t->is_leaf, t->is_root);
    CALL(&t->call, Gather, Igather, out, t->out.counts[0], t->out.type, t->in.memory,
         t->in.counts[0], t->in.type, t->root, t->comm);
}

static void gatherv(Trial *t)
{
    const void *out = prepare_gather(t, true, t->is_leaf, t->is_root);
#define GATHERV(c)                                                                              \
    CALL_WITH(&t->call, Gatherv, Igatherv, c, out, t->out.counts[0], t->out.type, t->in.memory, \
              t->in.counts##c, t->in.displs##c, t->in.type, t->root, t->comm)
    t->call.is_large ? GATHERV(_c) : GATHERV();
}

static void allgather(Trial *t)
{
    const void *out = prepare_gather(t, false, true, true);
    CALL(&t->call, Allgather, Iallgather, out, t->out.counts[0], t->out.type, t->in.memory,
         t->in.counts[0], t->in.type, t->comm);
}

static void allgatherv(Trial *t)
{
    const void *out = prepare_gather(t, true, true, true);
#define ALLGATHERV(c)                                                                   \
    CALL_WITH(&t->call, Allgatherv, Iallgatherv, c, out, t->out.counts[0], t->out.type, \
              t->in.memory, t->in.counts##c, t->in.displs##c, t->in.type, t->comm)
    t->call.is_large ? ALLGATHERV(_c) : ALLGATHERV();
}

/* Returns the receive buffer. */
static void *prepare_scatter(Trial *t, bool is_varied)
{
    if (t->is_root) {
        uint64_t keys[MOST_RANKS] = {0};
        for (int r = 0; r < t->peers; r++)
            keys[r] = block_key(t, 0, 0, r);
        make_blocks(t, &t->out, t->peers, keys, is_varied);
        for (int r = 0; r < t->peers; r++)
            buffer_fill(&t->out, r, keys[r]);
        if (t->is_in_place)
            return MPI_IN_PLACE;
    }
    if (t->is_leaf) {
        make_one_block(t, &t->in, block_key(t, 0, 0, t->rank), is_varied);
        buffer_expect(&t->in, 0, block_key(t, 0, 0, t->rank));
    }
    return t->in.memory;
}

static void scatter(Trial *t)
{
    void *in = prepare_scatter(t, false);
    CALL(&t->call, Scatter, Iscatter, t->out.memory, t->out.counts[0], t->out.type, in,
         t->in.counts[0], t->in.type, t->root, t->comm);
}

static void scatterv(Trial *t)
{
    void *in = prepare_scatter(t, true);
#define SCATTERV(c)                                                                                \
    CALL_WITH(&t->call, Scatterv, Iscatterv, c, t->out.memory, t->out.counts##c, t->out.displs##c, \
              t->out.type, in, t->in.counts[0], t->in.type, t->root, t->comm)
    t->call.is_large ? SCATTERV(_c) : SCATTERV();
}

/* Returns the send buffer. In place, two ranks send each other equally much. */
static void *prepare_alltoall(Trial *t, bool is_varied)
{
    uint64_t sent[MOST_RANKS] = {0}, received[MOST_RANKS] = {0}, both[MOST_RANKS] = {0};
    for (int r = 0; r < t->peers; r++) {
        sent[r] = block_key(t, t->side, t->rank, r);
        received[r] = block_key(t, t->other_side, r, t->rank);
        both[r] = sent[r] + received[r];
    }
    make_blocks(t, &t->in, t->peers, t->is_in_place ? both : received, is_varied);
    if (!t->is_in_place)
        make_blocks(t, &t->out, t->peers, sent, is_varied);
    for (int r = 0; r < t->peers; r++) {
        buffer_fill(t->is_in_place ? &t->in : &t->out, r, sent[r]);
        buffer_expect(&t->in, r, received[r]);
    }
    return t->is_in_place ? MPI_IN_PLACE : t->out.memory;
}

static void alltoall(Trial *t)
{
    const void *out = prepare_alltoall(t, false);
    CALL(&t->call, Alltoall, Ialltoall, out, t->out.counts[0], t->out.type, t->in.memory,
         t->in.counts[0], t->in.type, t->comm);
}

static void alltoallv(Trial *t)
{
    const void *out = prepare_alltoall(t, true);
#define ALLTOALLV(c)                                                                       \
    CALL_WITH(&t->call, Alltoallv, Ialltoallv, c, out, t->out.counts##c, t->out.displs##c, \
              t->out.type, t->in.memory, t->in.counts##c, t->in.displs##c, t->in.type, t->comm)
    t->call.is_large ? ALLTOALLV(_c) : ALLTOALLV();
}

static void alltoallw(Trial *t)
{
    const void *out = prepare_alltoall(t, true);
#define ALLTOALLW(c)                                                                      \
    CALL_WITH(&t->call, Alltoallw, Ialltoallw, c, out, t->out.counts##c, t->out.bytes##c, \
              t->out.types, t->in.memory, t->in.counts##c, t->in.bytes##c, t->in.types, t->comm)
    t->call.is_large ? ALLTOALLW(_c) : ALLTOALLW();
}

/* ---- Neighbourhoods ---- */

static void prepare_neighbours(Trial *t, bool is_personal, bool is_varied)
{
    int indegree, outdegree, is_weighted, sources[MOST_RANKS], destinations[MOST_RANKS];
    int weights[MOST_RANKS];
    MPI_Dist_graph_neighbors_count(t->comm, &indegree, &outdegree, &is_weighted);
    MPI_Dist_graph_neighbors(t->comm, indegree, sources, weights, outdegree, destinations, weights);
    const int blocks = is_personal ? outdegree : 1;
    uint64_t sent[MOST_RANKS] = {0}, received[MOST_RANKS] = {0};
    for (int i = 0; i < blocks; i++)
        sent[i] = block_key(t, 0, t->rank, is_personal ? destinations[i] : 0);
    for (int i = 0; i < indegree; i++)
        received[i] = block_key(t, 0, sources[i], is_personal ? t->rank : 0);
    make_blocks(t, &t->out, blocks, sent, is_varied);
    make_blocks(t, &t->in, indegree, received, is_varied);
    for (int i = 0; i < blocks; i++)
        buffer_fill(&t->out, i, sent[i]);
    for (int i = 0; i < indegree; i++)
        buffer_expect(&t->in, i, received[i]);
}

static void neighbor_allgather(Trial *t)
{
    prepare_neighbours(t, false, false);
    CALL(&t->call, Neighbor_allgather, Ineighbor_allgather, t->out.memory, t->out.counts[0],
         t->out.type, t->in.memory, t->in.counts[0], t->in.type, t->comm);
}

static void neighbor_allgatherv(Trial *t)
{
    prepare_neighbours(t, false, true);
#define NEIGHBOR_ALLGATHERV(c)                                                               \
    CALL_WITH(&t->call, Neighbor_allgatherv, Ineighbor_allgatherv, c, t->out.memory,         \
              t->out.counts[0], t->out.type, t->in.memory, t->in.counts##c, t->in.displs##c, \
              t->in.type, t->comm)
    t->call.is_large ? NEIGHBOR_ALLGATHERV(_c) : NEIGHBOR_ALLGATHERV();
}

static void neighbor_alltoall(Trial *t)
{
    prepare_neighbours(t, true, false);
    CALL(&t->call, Neighbor_alltoall, Ineighbor_alltoall, t->out.memory, t->out.counts[0],
         t->out.type, t->in.memory, t->in.counts[0], t->in.type, t->comm);
}

static void neighbor_alltoallv(Trial *t)
{
    prepare_neighbours(t, true, true);
#define NEIGHBOR_ALLTOALLV(c)                                                                 \
    CALL_WITH(&t->call, Neighbor_alltoallv, Ineighbor_alltoallv, c, t->out.memory,            \
              t->out.counts##c, t->out.displs##c, t->out.type, t->in.memory, t->in.counts##c, \
              t->in.displs##c, t->in.type, t->comm)
    t->call.is_large ? NEIGHBOR_ALLTOALLV(_c) : NEIGHBOR_ALLTOALLV();
}

static void neighbor_alltoallw(Trial *t)
{
    prepare_neighbours(t, true, true);
#define NEIGHBOR_ALLTOALLW(c)                                                                \
    CALL_WITH(&t->call, Neighbor_alltoallw, Ineighbor_alltoallw, c, t->out.memory,           \
              t->out.counts##c, t->out.bytes_c, t->out.types, t->in.memory, t->in.counts##c, \
              t->in.bytes_c, t->in.types, t->comm)
    t->call.is_large ? NEIGHBOR_ALLTOALLW(_c) : NEIGHBOR_ALLTOALLW();
}

/* ---- Reductions ---- */

static uint32_t add(uint32_t a, uint32_t b)
{
    return a + b;
}

static uint32_t larger(uint32_t a, uint32_t b)
{
    return a > b ? a : b;
}

/* A word is the map x -> (high | 1) * x + low, modulo 2^16. Composing them does not commute. */
static uint32_t compose(uint32_t a, uint32_t b)
{
    const uint32_t factor = a >> 16 | 1;
    return factor * (b >> 16 | 1) << 16 | ((factor * b + a) & 0xffff);
}

static void apply(uint32_t (*function)(uint32_t, uint32_t), const uint32_t *in, uint32_t *inout,
                  int count, MPI_Datatype type)
{
    const Shape *shape = shapes;
    while (shape->type != type)
        CHECK(++shape < shapes + SHAPES);
    for (int i = 0; i < count * shape->words; i++) {
        const int place = shape->lead + i * shape->stride;
        inout[place] = function(in[place], inout[place]);
    }
}

static void user_add(void *in, void *inout, int *count, MPI_Datatype *type)
{
    apply(add, in, inout, *count, *type);
}

static void user_compose(void *in, void *inout, int *count, MPI_Datatype *type)
{
    apply(compose, in, inout, *count, *type);
}

typedef struct Operation {
    MPI_Op op;
    uint32_t (*reference)(uint32_t, uint32_t);
    const Shape *shape;
} Operation;

static MPI_Op op_add, op_compose;

static Operation pick_operation(const Trial *t)
{
    uint64_t random = t->seed;
    const Operation choices[] = {{MPI_SUM, add, shapes},
                                 {MPI_MAX, larger, shapes},
                                 {op_compose, compose, &shapes[t->unit == TRIPLE ? SHAPES / 2 : 0]},
                                 {op_compose, compose, pick_shape(t, &random)},
                                 {op_add, add, pick_shape(t, &random)}};
    return choices[random_below(&random, COUNT_OF(choices))];
}

/* Gives this rank an operand of `words`, and room for the result; returns the send buffer. */
static void *prepare_operand(Trial *t, const Shape *shape, int words, bool is_in_place)
{
    buffer_make(&t->in, shape, 1, &words, false);
    buffer_make(&t->out, shape, 1, &words, false);
    buffer_fill(is_in_place ? &t->in : &t->out, 0, block_key(t, t->side, t->rank, 0));
    return is_in_place ? MPI_IN_PLACE : t->out.memory;
}

/* The result starts with `words` words, from `first` on, of the reduction over so many ranks. */
static void expect_reduced(Trial *t, Operation operation, int ranks, int first, int words)
{
    for (int r = 0; r < ranks; r++) {
        const uint64_t key = block_key(t, t->other_side, r, 0);
        for (int i = 0; i < words; i++) {
            uint32_t *result = &t->in.after[word_place(&t->in, 0, i)];
            const uint32_t operand = word_of(key, first + i);
            *result = r == 0 ? operand : operation.reference(*result, operand);
        }
    }
}

static void reduce(Trial *t)
{
    const Operation o = pick_operation(t);
    const void *out = prepare_operand(t, o.shape, t->unit * t->units, t->is_in_place && t->is_root);
    expect_reduced(t, o, t->is_root ? t->peers : 0, 0, t->unit * t->units);
    CALL(&t->call, Reduce, Ireduce, t->is_leaf ? out : NULL, t->is_root ? t->in.memory : NULL,
         t->in.counts[0], t->in.type, o.op, t->root, t->comm);
}

static void *prepare_prefix(Trial *t, Operation operation, int ranks)
{
    void *out = prepare_operand(t, operation.shape, t->unit * t->units, t->is_in_place);
    expect_reduced(t, operation, ranks, 0, t->unit * t->units);
    return out;
}

static void allreduce(Trial *t)
{
    const Operation o = pick_operation(t);
    const void *out = prepare_prefix(t, o, t->peers);
    CALL(&t->call, Allreduce, Iallreduce, out, t->in.memory, t->in.counts[0], t->in.type, o.op,
         t->comm);
}

static void scan(Trial *t)
{
    const Operation o = pick_operation(t);
    const void *out = prepare_prefix(t, o, t->rank + 1);
    CALL(&t->call, Scan, Iscan, out, t->in.memory, t->in.counts[0], t->in.type, o.op, t->comm);
}

static void exscan(Trial *t)
{
    const Operation o = pick_operation(t);
    const void *out = prepare_prefix(t, o, t->rank);
    CALL(&t->call, Exscan, Iexscan, out, t->in.memory, t->in.counts[0], t->in.type, o.op, t->comm);
}

/* A number of units that both groups of an intercommunicator can share out evenly. */
static int units_for_all(const Trial *t)
{
    const int multiple = t->side == t->other_side ? t->size : t->size * t->peers;
    return (t->units * 2 + multiple - 1) / multiple * multiple;
}

static void reduce_scatter_block(Trial *t)
{
    const Operation o = pick_operation(t);
    const int total = t->unit * units_for_all(t), words = total / t->size;
    const void *out = prepare_operand(t, o.shape, total, t->is_in_place);
    expect_reduced(t, o, t->peers, t->rank * words, words);
    CALL(&t->call, Reduce_scatter_block, Ireduce_scatter_block, out, t->in.memory,
         words / o.shape->words, t->in.type, o.op, t->comm);
}

static void reduce_scatter(Trial *t)
{
    const Operation o = pick_operation(t);
    const int total = t->unit * units_for_all(t);
    const void *out = prepare_operand(t, o.shape, total, t->is_in_place);
    for (int r = 0, first = 0; r < t->size; r++) {
        const int wish = block_words(t, block_key(t, t->side, 0, r), true);
        const int words = r == t->size - 1 || wish > total - first ? total - first : wish;
        t->out.counts_c[r] = t->out.counts[r] = words / o.shape->words;
        if (r == t->rank)
            expect_reduced(t, o, t->peers, first, words);
        first += words;
    }
#define REDUCE_SCATTER(c)                                                                        \
    CALL_WITH(&t->call, Reduce_scatter, Ireduce_scatter, c, out, t->in.memory, t->out.counts##c, \
              t->in.type, o.op, t->comm)
    t->call.is_large ? REDUCE_SCATTER(_c) : REDUCE_SCATTER();
}

static void make_types_and_operations(void)
{
    make_shapes();
    MPI_Op_create(user_add, true, &op_add);
    MPI_Op_create(user_compose, false, &op_compose);
}

static void free_types_and_operations(void)
{
    MPI_Op_free(&op_add);
    MPI_Op_free(&op_compose);
    free_shapes();
}

/* ---- Communicators ---- */

/* The last two are not for intercommunicators. */
static const Collective collectives[] = {{"barrier", barrier},
                                         {"bcast", bcast},
                                         {"allreduce", allreduce},
                                         {"gather", gather},
                                         {"gatherv", gatherv},
                                         {"reduce", reduce},
                                         {"scatter", scatter},
                                         {"scatterv", scatterv},
                                         {"allgather", allgather},
                                         {"allgatherv", allgatherv},
                                         {"reduce_scatter", reduce_scatter},
                                         {"alltoall", alltoall},
                                         {"alltoallv", alltoallv},
                                         {"alltoallw", alltoallw},
                                         {"reduce_scatter_block", reduce_scatter_block},
                                         {"scan", scan},
                                         {"exscan", exscan}};

/* A new communicator goes by messages at first, and then on shared memory. */
static void try_intracommunicator(MPI_Comm world, long round, uint64_t *random)
{
    /* Some rounds shuffle the ranks, and some set a few apart, which makes the nodes uneven. */
    uint64_t own = random_next(random) + (uint64_t)world_rank();
    const int color = round % 3 == 2 && random_below(&own, 3) == 0;
    MPI_Comm comm;
    MPI_Comm_split(world, color, round % 2 ? random_below(&own, 1000) : 0, &comm);
    run_trials(collectives, COUNT_OF(collectives), comm, -1, random);
    make_busy(comm);
    run_trials(collectives, COUNT_OF(collectives), comm, -1, random);
    MPI_Comm_free(&comm);
}

static void try_intercommunicator(MPI_Comm world, uint64_t *random)
{
    const int border = 1 + random_below(random, world_size() - 1), side = world_rank() >= border;
    MPI_Comm group, inter;
    MPI_Comm_split(world, side, 0, &group);
    MPI_Intercomm_create(group, 0, world, side ? 0 : border, 0, &inter);
    run_trials(collectives, COUNT_OF(collectives) - 2, inter, side, random);
    MPI_Comm_free(&inter);
    MPI_Comm_free(&group);
}

/* Each rank sends to about a third of the ranks, which may be none, or include itself. */
static void try_graph(MPI_Comm world, uint64_t *random)
{
    static const Collective among_neighbours[] = {{"neighbor_allgather", neighbor_allgather},
                                                  {"neighbor_allgatherv", neighbor_allgatherv},
                                                  {"neighbor_alltoall", neighbor_alltoall},
                                                  {"neighbor_alltoallv", neighbor_alltoallv},
                                                  {"neighbor_alltoallw", neighbor_alltoallw}};
    uint64_t own = random_next(random) + (uint64_t)world_rank();
    int degree = 0, destinations[MOST_RANKS] = {0};
    for (int rank = 0; rank < world_size(); rank++)
        if (random_below(&own, 3) == 0)
            destinations[degree++] = rank;
    MPI_Comm graph;
    MPI_Dist_graph_create(world, 1, &(int){world_rank()}, &degree, destinations, MPI_UNWEIGHTED,
                          MPI_INFO_NULL, false, &graph);
    run_trials(among_neighbours, COUNT_OF(among_neighbours), graph, -1, random);
    MPI_Comm_free(&graph);
}

/* `world` has the ranks of MPI_COMM_WORLD, which all pass the same seed. */
static void try_every_collective(MPI_Comm world, long rounds, uint64_t seed)
{
    CHECK(world_size() <= MOST_RANKS);
    for (long round = 0; round < rounds; round++) {
        try_intracommunicator(world, round, &seed);
        try_graph(world, &seed);
        if (world_size() > 1)
            try_intercommunicator(world, &seed);
    }
}

#endif
