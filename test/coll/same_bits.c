// A floating-point sum has the same bits on every rank, whatever the call, its length, its form,
// its root, and whether it went by messages or on shared memory.
// test: ranks=3,6,7 layouts=shm,mixed abis=mpich
// test: ranks=11 layouts=shm abis=mpich
// test: ranks=19 layouts=shm abis=mpich env=SLUICE_PRETEND_CORES=5:5:5
// test: ranks=64 layouts=shm abis=mpich env=SLUICE_PRETEND_CORES=32:16:4 timeout=240 slow
#include "forms.h"

enum { LENGTH = 21000 };
static double operand[LENGTH], first[LENGTH], result[LENGTH];

static void expect_same(int start, int count)
{
    CHECK(memcmp((void *)result, (void *)&first[start], (size_t)count * sizeof(double)) == 0);
    memset(result, 0, sizeof result);
}

static void sum_in_every_way(MPI_Comm comm, int form, int count)
{
    Call call = {.form = form};
    complete(&call,
             CALL(&call, Allreduce, Iallreduce, operand, result, count, MPI_DOUBLE, MPI_SUM, comm));
    expect_same(0, count);

    const int root = count % world_size();
    complete(&call,
             CALL(&call, Reduce, Ireduce, operand, result, count, MPI_DOUBLE, MPI_SUM, root, comm));
    expect_same(0, world_rank() == root ? count : 0);

    const int share = count / world_size();
    complete(&call, CALL(&call, Reduce_scatter_block, Ireduce_scatter_block, operand, result, share,
                         MPI_DOUBLE, MPI_SUM, comm));
    expect_same(world_rank() * share, share);
}

/* Scans bracket in their own way, which may depend on the count but on nothing else. */
static void scan_in_every_way(MPI_Comm comms[2], int count)
{
    static double inclusive[LENGTH], exclusive[LENGTH];
    const size_t bytes = (size_t)count * sizeof(double);
    MPI_Scan(operand, inclusive, count, MPI_DOUBLE, MPI_SUM, comms[0]);
    MPI_Exscan(operand, exclusive, count, MPI_DOUBLE, MPI_SUM, comms[0]);
    for (Call call = {.form = 0}; call.form < FORMS; call.form++) {
        complete(&call,
                 CALL(&call, Scan, Iscan, operand, result, count, MPI_DOUBLE, MPI_SUM, comms[1]));
        CHECK(memcmp((void *)result, (void *)inclusive, bytes) == 0);
        complete(&call, CALL(&call, Exscan, Iexscan, operand, result, count, MPI_DOUBLE, MPI_SUM,
                             comms[1]));
        CHECK(world_rank() == 0 || memcmp((void *)result, (void *)exclusive, bytes) == 0);
    }
}

/* The data must be such that another order of adding would show. */
static void check_order_matters(void)
{
    double *all = allocate((size_t)world_size() * sizeof operand);
    MPI_Allgather(operand, LENGTH, MPI_DOUBLE, all, LENGTH, MPI_DOUBLE, MPI_COMM_WORLD);
    int differences = 0;
    for (int i = 0; i < LENGTH; i++) {
        double sum = 0;
        for (int rank = world_size() - 1; rank >= 0; rank--)
            sum += all[rank * LENGTH + i];
        CHECK(sum - first[i] < 1e-9 && first[i] - sum < 1e-9);
        differences += sum != first[i];
    }
    CHECK(differences > LENGTH / 20);
    free(all);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    uint64_t random = (uint64_t)world_rank();
    for (int i = 0; i < LENGTH; i++)
        operand[i] = (random_below(&random, 2001) - 1000.0) / (1 + random_below(&random, 999));
    MPI_Allreduce(operand, first, LENGTH, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    MPI_Bcast(first, LENGTH, MPI_DOUBLE, 0, MPI_COMM_WORLD);
    check_order_matters();

    const int counts[] = {5, 60, 100, 1501, LENGTH};
    MPI_Comm comms[2];
    for (int is_busy = 0; is_busy < 2; is_busy++) {
        MPI_Comm_dup(MPI_COMM_WORLD, &comms[is_busy]);
        if (is_busy)
            make_busy(comms[is_busy]);
        for (int form = 0; form < FORMS; form++)
            for (int i = 0; i < COUNT_OF(counts); i++)
                sum_in_every_way(comms[is_busy], form, counts[i]);
    }
    for (int i = 0; i < COUNT_OF(counts); i++)
        scan_in_every_way(comms, counts[i]);
    MPI_Comm_free(&comms[0]);
    MPI_Comm_free(&comms[1]);
    return MPI_Finalize();
}
