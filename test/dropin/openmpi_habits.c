/* What the standard forbids and Open MPI takes: a buffer in place of MPI_IN_PLACE, and sums of
 * bytes. */
// test: ranks=2,5 abis=openmpi layouts=shm
// test: ranks=5 abis=openmpi layouts=shm env=SLUICE_PRETEND_NODES=2
#include "support/check.h"

static int rank, size, count, *all;

static void fill(void)
{
    for (int i = 0; i < size * count; i++)
        all[i] = (rank + 1) * i;
}

/* The first `count` items are sums over that many ranks, of the items from `first` on. */
static void check_sums(int ranks, int first)
{
    for (int i = 0; i < count; i++)
        CHECK_EQ(all[i], ranks * (ranks + 1) / 2 * (first + i));
}

static void reductions(void)
{
    fill();
    MPI_Allreduce(all, all, count, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    check_sums(size, 0);
    fill();
    MPI_Reduce(all, all, count, MPI_INT, MPI_SUM, 1, MPI_COMM_WORLD);
    if (rank == 1)
        check_sums(size, 0);
    fill();
    MPI_Scan(all, all, count, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    check_sums(rank + 1, 0);
    fill();
    MPI_Exscan(all, all, count, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    if (rank > 0)
        check_sums(rank, 0);
    fill();
    MPI_Reduce_scatter_block(all, all, count, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    check_sums(size, rank * count);
}

static void check_gathered(void)
{
    for (int i = 0; i < size * count; i++)
        CHECK_EQ(all[i], (i / count + 1) * i);
}

static void blocks(void)
{
    int *mine = &all[(size_t)rank * count];
    fill();
    MPI_Allgather(mine, count, MPI_INT, all, count, MPI_INT, MPI_COMM_WORLD);
    check_gathered();
    fill();
    MPI_Gather(mine, count, MPI_INT, all, count, MPI_INT, 1, MPI_COMM_WORLD);
    if (rank == 1)
        check_gathered();
    fill();
    MPI_Scatter(all, count, MPI_INT, mine, count, MPI_INT, 1, MPI_COMM_WORLD);
    for (int i = 0; i < count; i++)
        CHECK_EQ(mine[i], 2 * (rank * count + i));
}

int main(void)
{
    MPI_Init(NULL, NULL);
    rank = world_rank(), size = world_size();
    for (count = 3; count <= 300000; count *= 10) {
        all = allocate(sizeof *all * size * count);
        reductions();
        blocks();
        free(all);
    }
    unsigned char most = rank == 0 ? 200 : 100;
    MPI_Allreduce(MPI_IN_PLACE, &most, 1, MPI_BYTE, MPI_MAX, MPI_COMM_WORLD);
    CHECK_EQ(most, 200);
    return MPI_Finalize();
}
