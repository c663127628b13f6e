/* For mpi_layer.sh: collectives whose ranks pass different kinds of memory give the very bits that
 * they give on the host, and large ones on GPUs leave the arena aside. */
#include "gpu/memory.h"
#include "gpu/standin/standin.h"
#include "support/counter.h"

typedef enum Call {
    BCAST,
    GATHER,
    SCATTER,
    ALLGATHER,
    ALLTOALL,
    REDUCE,
    ALLREDUCE,
    REDUCE_SCATTER,
    SCAN,
    EXSCAN,
    CALLS
} Call;

typedef enum Form { BLOCKING, NONBLOCKING, PERSISTENT, FORMS } Form;

typedef struct Case {
    Call call;
    Form form;
    int count, root;
    bool is_in_place;
    MPI_Op op;
    MPI_Comm comm;
} Case;

/* In doubles: in a header, in one piece, a large block, and a large operand too. */
enum { LARGE = 70001 };
static const int COUNTS[] = {1, 700, 17001, LARGE};

static int rank, size;
static Block ins[KINDS], outs[KINDS];
static double *operands, *wanted, *got;
static MPI_Op users_op;

/* It does not commute. */
static void halve_and_add(void *in, void *inout, int *count, MPI_Datatype *type)
{
    (void)type;
    for (int i = 0; i < *count; i++)
        ((double *)inout)[i] += ((double *)in)[i] / 2;
}

#define START(Name, name, ...)                                             \
    (c->form == BLOCKING      ? MPI_##Name(__VA_ARGS__, c->comm)           \
     : c->form == NONBLOCKING ? MPI_I##name(__VA_ARGS__, c->comm, request) \
                              : MPI_##Name##_init(__VA_ARGS__, c->comm, MPI_INFO_NULL, request))

static int start(const Case *c, const void *in, void *out, MPI_Request *request)
{
    const int n = c->count;
    const void *from = c->is_in_place ? MPI_IN_PLACE : in;
    const void *to_root = rank == c->root ? from : in;
    MPI_Datatype type = MPI_DOUBLE;
    switch (c->call) {
    case BCAST:
        return START(Bcast, bcast, out, n, type, c->root);
    case GATHER:
        return START(Gather, gather, to_root, n, type, out, n, type, c->root);
    case SCATTER:
        return START(Scatter, scatter, in, n, type, out, n, type, c->root);
    case ALLGATHER:
        return START(Allgather, allgather, from, n, type, out, n, type);
    case ALLTOALL:
        return START(Alltoall, alltoall, from, n, type, out, n, type);
    case REDUCE:
        return START(Reduce, reduce, to_root, out, n, type, c->op, c->root);
    case ALLREDUCE:
        return START(Allreduce, allreduce, from, out, n, type, c->op);
    case REDUCE_SCATTER:
        return START(Reduce_scatter_block, reduce_scatter_block, from, out, n, type, c->op);
    case SCAN:
        return START(Scan, scan, from, out, n, type, c->op);
    default:
        return START(Exscan, exscan, from, out, n, type, c->op);
    }
}

/* With `host_leads`, rank 0 starts a nonblocking call before the others do. */
static int run(const Case *c, const void *in, void *out, bool host_leads)
{
    MPI_Request request = MPI_REQUEST_NULL;
    if (host_leads && rank > 0)
        MPI_Recv(NULL, 0, MPI_BYTE, 0, 0, c->comm, MPI_STATUS_IGNORE);
    int error = start(c, in, out, &request);
    for (int other = 1; host_leads && rank == 0 && other < size; other++)
        MPI_Send(NULL, 0, MPI_BYTE, other, 0, c->comm);
    if (c->form == PERSISTENT)
        MPI_Start(&request);
    if (!error)
        error = MPI_Wait(&request, MPI_STATUS_IGNORE);
    if (c->form == PERSISTENT)
        MPI_Request_free(&request);
    return error;
}

static size_t bytes_of(const Case *c)
{
    return sizeof(double) * (size_t)c->count * (size_t)size;
}

/* Gets the host's result from the world, whose arena no GPU buffer ever closes. */
static void prepare(const Case *c, Kind in, Kind out)
{
    static uint64_t state;
    const int shift = (int)(++state % 1000);
    Case on_host = *c;
    on_host.comm = MPI_COMM_WORLD;
    on_host.form = BLOCKING;
    memcpy(wanted, operands + shift + 1, bytes_of(c));
    gpu_copy(ins[in].start, operands + shift, bytes_of(c));
    gpu_copy(outs[out].start, wanted, bytes_of(c));
    CHECK_EQ(run(&on_host, operands + shift, wanted, false), MPI_SUCCESS);
}

static void check_result(const Case *c, Kind in, Kind out)
{
    gpu_copy(got, outs[out].start, bytes_of(c));
    if (memcmp(got, wanted, bytes_of(c)) != 0)
        FAIL("rank %d: call %d in form %d on %d doubles%s, from %s to %s memory: other bits", rank,
             c->call, c->form, c->count, c->is_in_place ? " in place" : "", KIND_NAMES[in],
             KIND_NAMES[out]);
}

static void try_case(const Case *c, Kind in, Kind out, bool host_leads)
{
    prepare(c, in, out);
    CHECK_EQ(run(c, ins[in].start, outs[out].start, host_leads), MPI_SUCCESS);
    check_result(c, in, out);
}

static MPI_Comm comm_with_arena(void)
{
    MPI_Comm comm;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    for (int i = 0; i < 32; i++)
        MPI_Barrier(comm);
    return comm;
}

static void mixed_kinds(void)
{
    uint64_t common = 1, own = 2 + (uint64_t)rank;
    MPI_Comm comm = comm_with_arena();
    for (int i = 0; i < COUNT_OF(COUNTS); i++)
        for (Call call = 0; call < CALLS; call++)
            for (Form form = 0; form < FORMS; form++) {
                Case c = {call, form, COUNTS[i], random_below(&common, size), false, MPI_SUM, comm};
                c.is_in_place = random_below(&common, 3) == 0;
                c.op = random_below(&common, 3) == 0 ? users_op : MPI_SUM;
                const Kind in = random_below(&own, KINDS), out = random_below(&own, KINDS);
                try_case(&c, in, out, false);
            }
    MPI_Comm_free(&comm);
}

/* A rank with host memory that comes first keeps a large call in the arena. */
static void through_the_arena(void)
{
    for (Call call = 0; call < CALLS; call++) {
        const Kind kind = rank == 0 ? HOST : DEVICE;
        Case c = {call, NONBLOCKING, LARGE, size - 1, call % 2, MPI_SUM, comm_with_arena()};
        try_case(&c, kind, kind, true);
        MPI_Comm_free(&c.comm);
    }
}

/* The arena's leader is done with a call by messages, and with the communicator, before the last
 * rank has looked up which way that call takes. Only its own buffer is on the host. */
static void late_rank_finds_the_way(void)
{
    const Kind kind = rank == 2 ? HOST : DEVICE;
    Case c = {SCATTER, BLOCKING, LARGE, 1, false, MPI_SUM, comm_with_arena()};
    prepare(&c, kind, kind);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 2)
        MPI_Recv(NULL, 0, MPI_BYTE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    CHECK_EQ(run(&c, ins[kind].start, outs[kind].start, false), MPI_SUCCESS);
    MPI_Comm_free(&c.comm);
    if (rank == 0)
        MPI_Send(NULL, 0, MPI_BYTE, 2, 0, MPI_COMM_WORLD);
    check_result(&c, kind, kind);
}

/* Rank 1's copies fail from some piece on. Any rank that gets no error has the right bits.
 */
static void failures_in_the_arena(void)
{
    static const Call CALLS_TRIED[] = {BCAST, ALLREDUCE, SCAN};
    const Kind kind = rank == 0 ? HOST : DEVICE;
    for (int i = 0; i < COUNT_OF(CALLS_TRIED); i++)
        for (int spared = 0; spared < 4; spared++) {
            Case c = {CALLS_TRIED[i], NONBLOCKING, LARGE, 1, false, MPI_SUM, comm_with_arena()};
            prepare(&c, kind, kind);
            if (rank == 1)
                standin_fail("cuMemcpyAsync", spared, CUDA_ERROR_ECC_UNCORRECTABLE);
            const int error = run(&c, ins[kind].start, outs[kind].start, true);
            standin_fail(NULL, 0, CUDA_SUCCESS);
            if (rank == 1)
                CHECK_ERROR(error, MPI_ERR_OTHER, "ECC");
            else if (!error)
                check_result(&c, kind, kind);
            MPI_Comm_free(&c.comm);
        }
}

static unsigned long long exchanges_in(const Case *c, Kind kind)
{
    const meter exchanges = meter_start("coll_exchanges");
    CHECK_EQ(run(c, ins[kind].start, outs[kind].start, false), MPI_SUCCESS);
    return meter_end(exchanges);
}

static void only_large_gpu_calls_leave_the_arena(void)
{
    Case c = {ALLREDUCE, BLOCKING, LARGE, 0, false, MPI_SUM, comm_with_arena()};
    CHECK(exchanges_in(&c, HOST) > 0);
    for (c.call = 0; c.call < CALLS; c.call++)
        for (c.form = 0; c.form < FORMS; c.form++)
            CHECK_EQ(exchanges_in(&c, DEVICE), 0);

    c = (Case){ALLREDUCE, BLOCKING, 1, 0, false, MPI_SUM, c.comm};
    const long copies = standin_calls ? standin_calls("cuMemcpyAsync") : 0;
    CHECK_EQ(exchanges_in(&c, DEVICE), 1);
    CHECK(!standin_calls || standin_calls("cuMemcpyAsync") - copies == 2);
    MPI_Comm_free(&c.comm);
}

/* The operands are longer than a reduction's scratch memory may be. */
static void in_segments(void)
{
    enum { COUNT = (65 << 17) + 1, BYTES = COUNT * sizeof(uint64_t) };
    const Block block = gpu_allocate(rank == 0 ? DEVICE : HOST, BYTES);
    uint64_t *values = allocate(BYTES);
    for (uint64_t i = 0; i < COUNT; i++)
        values[i] = i + (uint64_t)rank;
    gpu_copy(block.start, values, BYTES);
    MPI_Comm comm;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    MPI_Allreduce(MPI_IN_PLACE, block.start, COUNT, MPI_UINT64_T, MPI_SUM, comm);
    MPI_Comm_free(&comm);
    gpu_copy(values, block.start, BYTES);
    for (uint64_t i = 0; i < COUNT; i++)
        CHECK_EQ(values[i], 2 * i + 1);
    gpu_free(block);
    free(values);
}

int main(int argc, char **argv)
{
    MPI_Init(NULL, NULL);
    rank = world_rank();
    size = world_size();
    MPI_Op_create(halve_and_add, false, &users_op);
    const size_t count = (size_t)LARGE * (size_t)size, bytes = count * sizeof(double);
    operands = allocate(bytes + 1001 * sizeof(double));
    wanted = allocate(bytes);
    got = allocate(bytes);
    uint64_t state = (uint64_t)rank;
    for (size_t i = 0; i < count + 1001; i++)
        operands[i] = (double)random_below(&state, 1 << 30) / 7;
    for (Kind kind = 0; kind < KINDS; kind++) {
        ins[kind] = gpu_allocate(kind, bytes);
        outs[kind] = gpu_allocate(kind, bytes);
    }

    mixed_kinds();
    if (size == 2)
        in_segments();
    if (argc > 1 && !strcmp(argv[1], "one-node")) {
        through_the_arena();
        late_rank_finds_the_way();
        only_large_gpu_calls_leave_the_arena();
        if (standin_fail)
            failures_in_the_arena();
    }
    MPI_Op_free(&users_op);
    return MPI_Finalize();
}
