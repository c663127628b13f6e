/* A short broadcast or allreduce, in which some ranks need a plan and the others go without. With
 * 24 ranks the longer reductions are shared out. */
// test: ranks=2,5,24 layouts=shm abis=mpich
// test: ranks=3 layouts=shm abis=mpich env=SLUICE_BYPASS_PERCENT=0
// test: ranks=64 layouts=shm abis=mpich env=SLUICE_PRETEND_CORES=32:16:4 timeout=240 slow
#include "support/check.h"

#define WORLD MPI_COMM_WORLD
enum { MOST_COUNT = 2064, EVERY_COUNT_TO = 20, STEP = 4, CALLS_FOR_AN_ARENA = 4, UNTOUCHED = -1 };

static int rank, size;

/* Holes in its buffer make a rank plan. */
static void broadcast(int count, int root, bool has_holes)
{
    int buffer[2 * MOST_COUNT + 1];
    const int stride = has_holes ? 2 : 1, end = count * stride;
    for (int i = 0; i <= end; i++)
        buffer[i] = rank == root && i < end && i % stride == 0 ? count + i / stride : UNTOUCHED;
    MPI_Datatype type;
    MPI_Type_vector(count, 1, stride, MPI_INT, &type);
    MPI_Type_commit(&type);
    MPI_Bcast(buffer, 1, type, root, WORLD);
    MPI_Type_free(&type);
    for (int i = 0; i <= end; i++)
        CHECK_EQ(buffer[i], i < end && i % stride == 0 ? count + i / stride : UNTOUCHED);
}

/* So does an earlier collective that it has not seen to the end. */
static void allreduce(int count, bool is_behind, bool is_in_place)
{
    int terms[MOST_COUNT], sums[MOST_COUNT + 1];
    for (int i = 0; i < count; i++)
        terms[i] = sums[i] = count * i + rank;
    sums[count] = UNTOUCHED;
    MPI_Request barrier;
    MPI_Ibarrier(WORLD, &barrier);
    if (!is_behind)
        MPI_Wait(&barrier, MPI_STATUS_IGNORE);
    MPI_Allreduce(is_in_place ? MPI_IN_PLACE : terms, sums, count, MPI_INT, MPI_SUM, WORLD);
    MPI_Wait(&barrier, MPI_STATUS_IGNORE);
    for (int i = 0; i < count; i++)
        CHECK_EQ(sums[i], size * count * i + size * (size - 1) / 2);
    CHECK_EQ(sums[count], UNTOUCHED);
}

int main(void)
{
    MPI_Init(NULL, NULL);
    rank = world_rank(), size = world_size();
    for (int call = 0; call < CALLS_FOR_AN_ARENA; call++)
        MPI_Barrier(WORLD);
    for (int count = 1; count <= MOST_COUNT; count += count < EVERY_COUNT_TO ? 1 : STEP) {
        const int round = count < EVERY_COUNT_TO ? count : count / STEP;
        for (int root = 0; root < 2; root++)
            broadcast(count, (round + root) % size, (rank + round / 2) % 2);
        allreduce(count, (rank + round) % 2, round % 3 == 0);
    }
    return MPI_Finalize();
}
