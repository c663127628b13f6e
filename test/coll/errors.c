// Bad arguments are refused with their cause. Ranks whose counts differ get an error and no hang,
// and the communicator works afterwards.
// test: ranks=2,5 wrong
// test: ranks=64 layouts=shm abis=mpich env=SLUICE_PRETEND_CORES=32:16:4 timeout=240 slow wrong
#include "forms.h"

enum { MOST_RANKS = 64, EXPECTED = 30000, ROOM = 200000 };
static int out[ROOM], in[MOST_RANKS * EXPECTED];

static void check_still_works(MPI_Comm comm)
{
    int ranks = 1;
    CHECK_EQ(MPI_Allreduce(MPI_IN_PLACE, &ranks, 1, MPI_INT, MPI_SUM, comm), MPI_SUCCESS);
    CHECK_EQ(ranks, world_size());
}

static void refuse_arguments(MPI_Comm comm)
{
    float real = 0;
    CHECK_ERROR(MPI_Bcast(out, 1, MPI_INT, world_size(), comm), MPI_ERR_ROOT, "root");
    CHECK_ERROR(MPI_Bcast(out, -1, MPI_INT, 0, comm), MPI_ERR_COUNT, "count");
    CHECK_ERROR(MPI_Alltoall(out, 1, MPI_INT, out, 1, MPI_INT, comm), MPI_ERR_BUFFER,
                "MPI_IN_PLACE");
    CHECK_ERROR(MPI_Allreduce(out, &real, 1, MPI_FLOAT, MPI_BXOR, comm), MPI_ERR_OP, "MPI_BXOR");
    int ones[MOST_RANKS];
    for (int rank = 0; rank < MOST_RANKS; rank++)
        ones[rank] = 1;
    CHECK_ERROR(MPI_Reduce_scatter(out, NULL, ones, MPI_INT, MPI_SUM, comm), MPI_ERR_BUFFER,
                "recvbuf");
#if MPI_VERSION >= 4
    const MPI_Count half = (MPI_Count)1 << 62, halves[MOST_RANKS] = {half, half};
    CHECK_ERROR(MPI_Reduce_scatter_block_c(out, in, half, MPI_BYTE, MPI_BOR, comm), MPI_ERR_COUNT,
                "add up");
    CHECK_ERROR(MPI_Reduce_scatter_c(out, in, halves, MPI_BYTE, MPI_BOR, comm), MPI_ERR_COUNT,
                "add up");
    CHECK_ERROR(MPI_Reduce_scatter_block_c(out, in, half / world_size(), MPI_INT, MPI_BOR, comm),
                MPI_ERR_COUNT, "sendbuf");
#endif
#ifndef OPEN_MPI /* whose programs may do both */
    CHECK_ERROR(MPI_Allreduce(out, out, 1, MPI_INT, MPI_SUM, comm), MPI_ERR_BUFFER, "MPI_IN_PLACE");
    /* A rank that alone is refused can call again. */
    if (world_rank() == 0)
        CHECK_ERROR(MPI_Gather(in, 1, MPI_INT, in, 1, MPI_INT, 0, comm), MPI_ERR_BUFFER, "same");
#endif
    CHECK_EQ(MPI_Gather(out, 1, MPI_INT, in, 1, MPI_INT, 0, comm), MPI_SUCCESS);
    check_still_works(comm);
}

/* The first rank gets no result, so nothing is wrong with any recvbuf that it passes. */
static void exscan_ignores_first_recvbuf(MPI_Comm comm)
{
    int one = 1, before = 0;
    CHECK_EQ(MPI_Exscan(&one, world_rank() == 0 ? &one : &before, 1, MPI_INT, MPI_SUM, comm),
             MPI_SUCCESS);
    CHECK(one == 1 && before == world_rank());
}

static int class_of(int error)
{
    MPI_Error_class(error, &error);
    return error;
}

/* Nobody may write past the count, nor report success for data that did not come. */
static void bcast_unequal(MPI_Comm comm, Call *call, int at_root, int elsewhere)
{
    const int count = world_rank() == 0 ? at_root : elsewhere;
    in[count] = world_rank() + 1;
    const int error = complete(call, CALL(call, Bcast, Ibcast, in, count, MPI_INT, 0, comm));
    CHECK_EQ(in[count], world_rank() + 1);
    CHECK_EQ(error == MPI_SUCCESS, world_rank() == 0);
    if (world_rank() == 1)
        CHECK_EQ(class_of(error), at_root > elsewhere ? MPI_ERR_TRUNCATE : MPI_ERR_COUNT);
}

static void allreduce_unequal(MPI_Comm comm, Call *call)
{
    const int count = world_rank() == 1 ? 3 : 20;
    CHECK(complete(call, CALL(call, Allreduce, Iallreduce, out, in, count, MPI_INT, MPI_SUM,
                              comm)) != MPI_SUCCESS);
}

/* One rank's blocks are shorter. Somebody must notice, and nobody may hang. */
static void blocks_unequal(MPI_Comm comm, Call *call)
{
    const int n = world_rank() == 1 ? 3 : 4, large = 30000 + 1000 * n;
    int failed[5];
    failed[0] =
        complete(call, CALL(call, Gather, Igather, out, n, MPI_INT, in, n, MPI_INT, 0, comm));
    failed[1] =
        complete(call, CALL(call, Scatter, Iscatter, out, n, MPI_INT, in, n, MPI_INT, 0, comm));
    failed[2] =
        complete(call, CALL(call, Alltoall, Ialltoall, out, n, MPI_INT, in, n, MPI_INT, comm));
    failed[3] = complete(call, CALL(call, Scan, Iscan, out, in, n, MPI_INT, MPI_SUM, comm));
    failed[4] = complete(call, CALL(call, Scan, Iscan, out, in, large, MPI_INT, MPI_SUM, comm));
    MPI_Allreduce(MPI_IN_PLACE, failed, COUNT_OF(failed), MPI_INT, MPI_LOR, comm);
    for (int i = 0; i < COUNT_OF(failed); i++)
        CHECK(failed[i]);
}

/* As between two ranks, a short block is no error here, and a long one harms only its receiver. */
static void gatherv_unequal(MPI_Comm comm, Call *call, int sent)
{
    int counts[MOST_RANKS], displs[MOST_RANKS];
    for (int rank = 0; rank < COUNT_OF(counts); rank++)
        counts[rank] = EXPECTED, displs[rank] = rank * EXPECTED;
    out[0] = sent + world_rank();
    const int error = complete(call, CALL_WITH(call, Gatherv, Igatherv, , out,
                                               world_rank() == 1 ? sent : EXPECTED, MPI_INT, in,
                                               counts, displs, MPI_INT, 0, comm));
    CHECK_EQ(class_of(error),
             world_rank() == 0 && sent > EXPECTED ? MPI_ERR_TRUNCATE : MPI_SUCCESS);
    for (int rank = 0; world_rank() == 0 && rank < world_size(); rank++)
        CHECK_EQ(in[displs[rank]], sent + rank);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    refuse_arguments(MPI_COMM_WORLD);
    for (int variant = 0; variant < 2 * FORMS; variant++) {
        Call call = {.form = variant % FORMS};
        MPI_Comm comm;
        MPI_Comm_dup(MPI_COMM_WORLD, &comm);
        if (variant >= FORMS)
            make_busy(comm);
        exscan_ignores_first_recvbuf(comm);
        bcast_unequal(comm, &call, 10, 1);
        bcast_unequal(comm, &call, 1, 10);
        bcast_unequal(comm, &call, 12000, 7);
        allreduce_unequal(comm, &call);
        blocks_unequal(comm, &call);
        gatherv_unequal(comm, &call, 1);
        gatherv_unequal(comm, &call, ROOM);
        check_still_works(comm);
        MPI_Comm_free(&comm);
    }
    return MPI_Finalize();
}
