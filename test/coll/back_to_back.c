// Collectives of unlike shapes follow each other at once, while one rank or another lags: none may
// write over shared memory that an earlier one still needs, not even after an error.
// test: ranks=2,3,5 layouts=shm abis=mpich timeout=180 wrong=collectives
// test: ranks=64 layouts=shm abis=mpich env=SLUICE_PRETEND_CORES=32:16:4 timeout=240 slow wrong=collectives
#include <sched.h>

#include "support/check.h"

#define WORLD MPI_COMM_WORLD
enum { MOST_COUNT = 150000, FEW_RANKS = 5, MOST_RANKS = 64 };

static int rank, size, round_number;
static int out[FEW_RANKS * MOST_COUNT], in[FEW_RANKS * MOST_COUNT];

/* The same on every rank. */
static unsigned draw(unsigned bound)
{
    static uint64_t state = 1;
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (unsigned)(state >> 33) % bound;
}

/* For a header, for part of a piece, or for several pieces. */
static int draw_count(void)
{
    const unsigned longest = MOST_COUNT * FEW_RANKS / (size > FEW_RANKS ? size : FEW_RANKS);
    const unsigned bounds[] = {12, 300, 3000, 3000, longest};
    return 1 + (int)draw(bounds[draw(COUNT_OF(bounds))]);
}

static int value(int writer, int index)
{
    return round_number * 7919 + writer * 100003 + index;
}

static void check_block(const int *block, int writer, int first, int count)
{
    for (int i = 0; i < count; i++)
        CHECK_EQ(block[i], value(writer, first + i));
}

static void alltoall(int count)
{
    const bool is_in_place = draw(2);
    if (is_in_place)
        memcpy(in, out, sizeof *in * count * size);
    CHECK_EQ(
        MPI_Alltoall(is_in_place ? MPI_IN_PLACE : out, count, MPI_INT, in, count, MPI_INT, WORLD),
        MPI_SUCCESS);
    for (int writer = 0; writer < size; writer++)
        check_block(&in[(size_t)writer * count], writer, rank * count, count);
}

static void allgather_unevenly(int count)
{
    int counts[MOST_RANKS], places[MOST_RANKS];
    for (int writer = 0; writer < size; writer++) {
        counts[writer] = count >> (5 * draw(3));
        places[writer] = writer * count;
    }
    CHECK_EQ(MPI_Allgatherv(out, counts[rank], MPI_INT, in, counts, places, MPI_INT, WORLD),
             MPI_SUCCESS);
    for (int writer = 0; writer < size; writer++)
        check_block(&in[places[writer]], writer, 0, counts[writer]);
}

static void allreduce(int count)
{
    const bool is_in_place = draw(2);
    if (is_in_place)
        memcpy(in, out, sizeof *in * count);
    CHECK_EQ(MPI_Allreduce(is_in_place ? MPI_IN_PLACE : out, in, count, MPI_INT, MPI_SUM, WORLD),
             MPI_SUCCESS);
    for (int i = 0; i < count; i++)
        CHECK_EQ(in[i], ((long)value(0, i) + value(size - 1, i)) * size / 2);
}

static void bcast(int count)
{
    const int root = (int)draw(size);
    int *buffer = rank == root ? out : in;
    CHECK_EQ(MPI_Bcast(buffer, count, MPI_INT, root, WORLD), MPI_SUCCESS);
    check_block(buffer, root, 0, count);
}

static void gather(int count)
{
    const int root = (int)draw(size);
    CHECK_EQ(MPI_Gather(out, count, MPI_INT, in, count, MPI_INT, root, WORLD), MPI_SUCCESS);
    for (int writer = 0; rank == root && writer < size; writer++)
        check_block(&in[(size_t)writer * count], writer, 0, count);
}

/* One rank has room for too little of a message that is not so long as to leave the arena. */
static void bcast_too_much(int count)
{
    const int root = (int)draw(size), short_rank = (root + 1) % size;
    count = 2 + (count - 1) % (size == 2 ? 10000 : MOST_COUNT - 2);
    int *buffer = rank == root ? out : in;
    const int error = MPI_Bcast(buffer, rank == short_rank ? 1 : count, MPI_INT, root, WORLD);
    /* With several levels, those who get the data through that rank fail too. */
    CHECK(rank == short_rank ? error != MPI_SUCCESS : error == MPI_SUCCESS || size > FEW_RANKS);
    if (error == MPI_SUCCESS)
        check_block(buffer, root, 0, count);
}

/* With more ranks than two, counts so unlike would choose different algorithms. */
static void disagree(int count)
{
    const int longer = (int)draw(size), shorter_count = draw(2) ? 1 : 1 + (int)draw(count);
    if (size == 2)
        CHECK(MPI_Allreduce(out, in, rank == longer ? count + 1 : shorter_count, MPI_INT, MPI_SUM,
                            WORLD) != MPI_SUCCESS);
    else
        CHECK_EQ(MPI_Barrier(WORLD), MPI_SUCCESS);
}

int main(int argc, char **argv)
{
    static void (*const steps[])(int) = {alltoall,  alltoall,       allgather_unevenly,
                                         allreduce, allreduce,      bcast,
                                         gather,    bcast_too_much, disagree};
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &size);
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    /* The world gets its arena after a few collectives. */
    for (int i = 0; i < 8; i++)
        MPI_Barrier(WORLD);
    for (; round_number < (size > FEW_RANKS ? 150 : 1500); round_number++) {
        const int count = draw_count();
        for (int i = 0; i < count * size; i++)
            out[i] = value(rank, i);
        if ((int)draw(2 * size) == rank)
            sched_yield();
        steps[draw(sizeof steps / sizeof *steps)](count);
    }
    return MPI_Finalize();
}
