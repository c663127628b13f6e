// What collectives send between nodes, by the library's own counters: small ones go by the leaders,
// and large ones send no byte more often than they must. The nodes have 3, 2 and 2 ranks.
// test: ranks=7 layouts=shm abis=mpich env=SLUICE_PRETEND_NODES=3 unchecked
#include "forms.h"

enum { RANKS = 7, NODES = 3, LARGE = RANKS * 20000, LARGE_BYTES = LARGE * sizeof(int) };
static int out[LARGE], in[LARGE];

static MPI_T_pvar_session session;
static MPI_T_pvar_handle messages[2], bytes[2];

static void watch(const char *unit, MPI_T_pvar_handle handles[2])
{
    for (int i = 0; i < 2; i++) {
        char name[64];
        int index, count;
        snprintf(name, sizeof name, "network_%s_%s", i ? "rendezvous" : "eager", unit);
        CHECK_EQ(MPI_T_pvar_get_index(name, MPI_T_PVAR_CLASS_COUNTER, &index), MPI_SUCCESS);
        MPI_T_pvar_handle_alloc(session, index, NULL, &handles[i], &count);
        MPI_T_pvar_start(session, handles[i]);
    }
}

/* What all ranks together have sent since the last time. */
static long long sent(MPI_T_pvar_handle handles[2])
{
    unsigned long long eager, rendezvous, sum;
    MPI_T_pvar_read(session, handles[0], &eager);
    MPI_T_pvar_read(session, handles[1], &rendezvous);
    eager += rendezvous;
    MPI_Allreduce(&eager, &sum, 1, MPI_UNSIGNED_LONG_LONG, MPI_SUM, MPI_COMM_WORLD);
    MPI_T_pvar_reset(session, MPI_T_PVAR_ALL_HANDLES);
    return (long long)sum;
}

static void check_small(MPI_Comm comm)
{
    for (int root = 0; root < RANKS; root++) {
        MPI_Gather(out, 2, MPI_INT, in, 2, MPI_INT, root, comm);
        CHECK_EQ(sent(messages), NODES - 1);
        MPI_Scatter(out, 2, MPI_INT, in, 2, MPI_INT, root, comm);
        CHECK_EQ(sent(messages), NODES - 1);
    }
    MPI_Alltoall(out, 2, MPI_INT, in, 2, MPI_INT, comm);
    CHECK_EQ(sent(messages), NODES * (NODES - 1));
}

static void check_in_rank_order(void)
{
    MPI_Scan(out, in, 2, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    CHECK_EQ(sent(messages), NODES);
    MPI_Scan(out, in, LARGE, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    CHECK_EQ(sent(bytes), (NODES - 1) * LARGE_BYTES);
    MPI_Exscan(out, in, LARGE, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    CHECK_EQ(sent(bytes), (NODES - 1) * LARGE_BYTES);
    MPI_Reduce_scatter_block(out, in, LARGE / RANKS, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    CHECK_EQ(sent(bytes), (NODES - 1) * LARGE_BYTES);
}

int main(void)
{
    int provided;
    MPI_Init(NULL, NULL);
    MPI_T_init_thread(MPI_THREAD_SINGLE, &provided);
    MPI_Comm interleaved;
    MPI_Comm_split(MPI_COMM_WORLD, 0, world_rank() % 2, &interleaved);
    MPI_T_pvar_session_create(&session);
    watch("messages", messages);
    watch("bytes", bytes);

    check_small(MPI_COMM_WORLD);
    check_small(interleaved);
    check_in_rank_order();
    /* A block enters each other node once, and its own at most once more. */
    MPI_Allgather(out, LARGE / RANKS, MPI_INT, in, LARGE / RANKS, MPI_INT, interleaved);
    CHECK(sent(bytes) <= NODES * (long long)LARGE_BYTES);

    MPI_Comm_free(&interleaved);
    MPI_T_finalize();
    return MPI_Finalize();
}
