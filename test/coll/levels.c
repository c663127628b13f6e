// Counts what collectives cost on described machines with many cores: two packages of 96, eight
// NUMA nodes of 16, and one cache for 40. The argument is the number of levels that the node must
// get.
// test: ranks=192 layouts=shm abis=mpich env=SLUICE_PRETEND_CORES=96:96:8 args=3 timeout=180 unchecked
// test: ranks=128 layouts=shm abis=mpich env=SLUICE_PRETEND_CORES=64:16:16 args=3 timeout=180 unchecked
// test: ranks=40 layouts=shm abis=mpich env=SLUICE_PRETEND_CORES=40:40:40 args=2 unchecked
#include "forms.h"
#include "support/counter.h"

#define WORLD MPI_COMM_WORLD
enum { FAN_IN = 16, MOST_RANKS = 192, LARGE = 300 * MOST_RANKS, LOG_RANKS = 8 };
enum { BARRIER, BCAST, REDUCE, ALLREDUCE, ALLGATHER, GATHER, SCATTER, SCAN, ALLTOALL, KINDS };
static int out[LARGE], in[LARGE];

typedef struct Cost {
    int exchanges, lines, messages;
} Cost;

static void run(int kind, int n, int root, MPI_Comm comm)
{
    switch (kind) {
    case BARRIER:
        MPI_Barrier(comm);
        break;
    case BCAST:
        MPI_Bcast(in, n, MPI_INT, root, comm);
        break;
    case REDUCE:
        MPI_Reduce(out, in, n, MPI_INT, MPI_SUM, root, comm);
        break;
    case ALLREDUCE:
        MPI_Allreduce(out, in, n, MPI_INT, MPI_SUM, comm);
        break;
    case ALLGATHER:
        MPI_Allgather(out, n, MPI_INT, in, n, MPI_INT, comm);
        break;
    case GATHER:
        MPI_Gather(out, n, MPI_INT, in, n, MPI_INT, root, comm);
        break;
    case SCATTER:
        MPI_Scatter(out, n, MPI_INT, in, n, MPI_INT, root, comm);
        break;
    case SCAN:
        MPI_Scan(out, in, n, MPI_INT, MPI_SUM, comm);
        break;
    default:
        MPI_Alltoall(out, n, MPI_INT, in, n, MPI_INT, comm);
    }
}

static Cost cost_of(int kind, int count, int root, MPI_Comm comm)
{
    const meter exchanges = meter_start("coll_exchanges"), lines = meter_start("coll_lines_read");
    const meter eager = meter_start("shm_eager_messages");
    const meter rendezvous = meter_start("shm_rendezvous_messages");
    run(kind, count, root, comm);
    return (Cost){(int)meter_end(exchanges), (int)meter_end(lines),
                  (int)(meter_end(eager) + meter_end(rendezvous))};
}

static int widest_arena(void)
{
    MPI_T_pvar_session session;
    MPI_T_pvar_handle handle;
    int index, unused;
    unsigned long long value;
    MPI_T_init_thread(MPI_THREAD_SINGLE, &unused);
    CHECK_EQ(MPI_T_pvar_get_index("coll_widest_arena", MPI_T_PVAR_CLASS_LEVEL, &index),
             MPI_SUCCESS);
    MPI_T_pvar_session_create(&session);
    MPI_T_pvar_handle_alloc(session, index, NULL, &handle, &unused);
    MPI_T_pvar_read(session, handle, &value);
    MPI_T_finalize();
    return (int)value;
}

/* A barrier goes up the levels and down again, and reads about two lines for each rank. */
static void check_barrier(int levels)
{
    Cost cost = cost_of(BARRIER, 0, 0, WORLD);
    CHECK_EQ(cost.messages, 0);
    if (world_rank() == 0)
        CHECK_EQ(cost.exchanges, 2 * levels - 1);
    MPI_Allreduce(MPI_IN_PLACE, &cost.lines, 1, MPI_INT, MPI_SUM, WORLD);
    CHECK(cost.lines >= 2 * (world_size() - FAN_IN) && cost.lines < 3 * world_size());
}

/* In an exchange of one piece, a rank reads the header of each other member at most, and perhaps
 * once how far each has read. */
static void check_small(int kind, int count, int root, int levels)
{
    const Cost cost = cost_of(kind, count, root, WORLD);
    if (cost.exchanges > 2 * levels - 1 || cost.lines > 2 * (FAN_IN - 1) * cost.exchanges ||
        cost.messages > LOG_RANKS)
        FAIL("collective %d of %d took %d exchanges, %d lines and %d messages", kind, count,
             cost.exchanges, cost.lines, cost.messages);
}

static void check_large_allreduce(int levels)
{
    const Cost cost = cost_of(ALLREDUCE, LARGE, 0, WORLD);
    CHECK(cost.exchanges <= 3 * levels);
    CHECK_EQ(cost.messages, 0);
}

/* A new communicator goes by messages, as the leaders of nodes do. A rank sends a few in each round
 * of halving, and the root then gets one from each. */
static void check_large_by_messages(void)
{
    MPI_Comm fresh;
    MPI_Comm_dup(WORLD, &fresh);
    const Cost cost = cost_of(REDUCE, LARGE, 0, fresh);
    CHECK(cost.exchanges == 0 && cost.messages > 0 && cost.messages <= 3 * LOG_RANKS);
    MPI_Comm_free(&fresh);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    const int levels = (int)strtol(argv[1], NULL, 10);
    for (int i = 0; i < 4; i++) /* the last gives the world its arenas */
        MPI_Barrier(WORLD);
    CHECK(widest_arena() > 1 && widest_arena() <= FAN_IN);
    check_barrier(levels);
    for (int kind = BCAST; kind < KINDS; kind++) {
        check_small(kind, 2, 0, levels);
        check_small(kind, 18, world_size() - 1, levels);
    }
    check_large_allreduce(levels);
    check_large_by_messages();
    return MPI_Finalize();
}
