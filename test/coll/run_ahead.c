// A rank that needs nothing from the others does not wait for them, and what it leaves in shared
// memory stays there until they have read it, however far ahead it gets.
// test: ranks=2,3,9 layouts=shm abis=mpich env=SLUICE_PROCESSOR=zen4 wrong=buffering
// test: ranks=2,5 layouts=shm abis=mpich env=SLUICE_PROCESSOR=intel wrong=buffering
// test: ranks=64 layouts=shm abis=mpich env=SLUICE_PRETEND_CORES=32:16:4 timeout=240 slow wrong=buffering
#include <unistd.h>

#include "forms.h"

#define WORLD MPI_COMM_WORLD
enum { AHEAD = 100, LONGEST = 50000, ROUNDS = 6, CALLS = 400 };
enum { BCAST, SCATTER, GATHER, REDUCE, SCAN, ALLREDUCE, ALLTOALL, KINDS };

static int rank, size;

typedef struct Operation {
    Call call;
    int kind, root, count, seed;
    int *out, *in;
} Operation;

static int value(const Operation *o, int writer, int index)
{
    return o->seed * 7919 + writer * 100003 + index;
}

static int call_it(Operation *o)
{
    Call *call = &o->call;
    const int n = o->count, root = o->root;
    switch (o->kind) {
    case BCAST:
        return CALL(call, Bcast, Ibcast, rank == root ? o->out : o->in, n, MPI_INT, root, WORLD);
    case SCATTER:
        return CALL(call, Scatter, Iscatter, o->out, n, MPI_INT, o->in, n, MPI_INT, root, WORLD);
    case GATHER:
        return CALL(call, Gather, Igather, o->out, n, MPI_INT, o->in, n, MPI_INT, root, WORLD);
    case REDUCE:
        return CALL(call, Reduce, Ireduce, o->out, o->in, n, MPI_INT, MPI_SUM, root, WORLD);
    case SCAN:
        return CALL(call, Scan, Iscan, o->out, o->in, n, MPI_INT, MPI_SUM, WORLD);
    case ALLREDUCE:
        return CALL(call, Allreduce, Iallreduce, o->out, o->in, n, MPI_INT, MPI_SUM, WORLD);
    default:
        return CALL(call, Alltoall, Ialltoall, o->out, n, MPI_INT, o->in, n, MPI_INT, WORLD);
    }
}

static void start(Operation *o)
{
    const int sent = o->kind == SCATTER || o->kind == ALLTOALL ? o->count * size : o->count;
    o->call.request = MPI_REQUEST_NULL;
    o->out = allocate(sent * sizeof(int));
    o->in = allocate((size_t)o->count * size * sizeof(int));
    for (int i = 0; i < sent; i++)
        o->out[i] = value(o, rank, i);
    CHECK_EQ(call_it(o), MPI_SUCCESS);
}

static int expected(const Operation *o, int index)
{
    const int writer = index / o->count, last = o->kind == SCAN ? rank : size - 1;
    switch (o->kind) {
    case BCAST:
        return value(o, o->root, index);
    case SCATTER:
        return value(o, o->root, rank * o->count + index);
    case GATHER:
        return value(o, writer, index % o->count);
    case ALLTOALL:
        return value(o, writer, rank * o->count + index % o->count);
    default:
        return (int)(((long)value(o, 0, index) + value(o, last, index)) * (last + 1) / 2);
    }
}

static void finish(Operation *o)
{
    MPI_Wait(&o->call.request, MPI_STATUS_IGNORE);
    const bool goes_to_root = o->kind == GATHER || o->kind == REDUCE;
    const bool receives = o->kind == BCAST ? rank != o->root : !goes_to_root || rank == o->root;
    const int count = o->kind == GATHER || o->kind == ALLTOALL ? o->count * size : o->count;
    for (int i = 0; receives && i < count; i++)
        CHECK_EQ(o->in[i], expected(o, i));
    free(o->out);
    free(o->in);
}

/* Outside MPI, so that a rank which waits here does nothing for the others. */
static void signal_or_await(bool signals)
{
    static int number;
    char name[32];
    snprintf(name, sizeof name, "signal%d", number++);
    if (signals)
        CHECK(symlink("sent", name) == 0);
    while (readlink(name, (char[8]){0}, 8) < 0)
        usleep(200);
}

/* Rank 0 only sends. The others come when it is done. */
static void sender_goes_first(int kind, int count, int calls)
{
    MPI_Barrier(WORLD);
    if (rank > 0)
        signal_or_await(false);
    for (int i = 0; i < calls; i++) {
        Operation o = {.kind = kind, .root = kind == GATHER || kind == REDUCE, .count = count};
        o.seed = i;
        start(&o);
        finish(&o);
    }
    if (rank == 0)
        signal_or_await(true);
}

/* Rank 0 starts all of its calls before any other rank has begun, and then stays outside MPI. */
static void starting_is_enough(int kind, int count)
{
    static Operation all[AHEAD];
    MPI_Barrier(WORLD);
    if (rank > 0)
        signal_or_await(false);
    for (int i = 0; i < AHEAD; i++) {
        all[i] = (Operation){.kind = kind, .count = count, .seed = i};
        all[i].call.form = NONBLOCKING;
        start(&all[i]);
    }
    if (rank == 0) {
        signal_or_await(true);
        signal_or_await(false);
    }
    for (int i = 0; i < AHEAD; i++)
        finish(&all[i]);
    if (rank > 0)
        signal_or_await(rank == 1);
}

/* Runs of one kind and root fill the rings, and the lengths make them wrap anywhere. */
static void run_far_ahead(uint64_t *random, int longest)
{
    static Operation all[CALLS];
    const int bounds[] = {12, 12, 200, 200, 2000, 2000, 6000, longest};
    Operation next = {.kind = BCAST};
    for (int i = 0, bound = bounds[0]; i < CALLS; i++) {
        if (random_below(random, 40) == 0) {
            next.kind = random_below(random, KINDS);
            next.root = random_below(random, size);
            next.call.form = random_below(random, 2) ? BLOCKING : NONBLOCKING;
            bound = bounds[random_below(random, COUNT_OF(bounds))];
        }
        all[i] = next;
        all[i].seed = i;
        all[i].count = 1 + random_below(random, next.kind == ALLTOALL ? 1 + bound / size : bound);
        if (random_below(random, 50 * size) == rank)
            usleep(500);
        start(&all[i]);
    }
    for (int i = CALLS - 1; i >= 0; i--)
        finish(&all[i]);
}

static void wait_for_nobody(void)
{
    for (int kind = BCAST; kind <= SCAN; kind++) {
        sender_goes_first(kind, 1, AHEAD);
        sender_goes_first(kind, 128, AHEAD);
    }
    sender_goes_first(GATHER, LONGEST, 3);
    for (int kind = ALLREDUCE; kind <= ALLTOALL; kind++) {
        starting_is_enough(kind, 1);
        starting_is_enough(kind, 100);
    }
}

int main(void)
{
    MPI_Init(NULL, NULL);
    rank = world_rank(), size = world_size();
    make_busy(WORLD);
    /* With several levels rank 0 is a leader, and others need it to pass their data on. */
    const bool has_levels = getenv("SLUICE_PRETEND_CORES") != NULL;
    if (has_levels)
        sender_goes_first(BCAST, 128, AHEAD);
    else
        wait_for_nobody();
    uint64_t random = (uint64_t)size;
    for (int round = 0; round < (has_levels ? 1 : ROUNDS); round++)
        run_far_ahead(&random, has_levels ? 200 : LONGEST);
    return MPI_Finalize();
}
