// test: ranks=4 abis=mpich layouts=ucx,mixed
// test: ranks=2 abis=mpich layouts=ucx env=SLUICE_NETWORK_EAGER_LIMIT=0,SLUICE_YIELD_TIME=0
/* Every rank streams messages of all sizes to every other, where wildcard receives take them from
 * both channels at once. Small ones follow rendezvous that are still being fetched. */
#include "support/check.h"

enum { ROUNDS = 6, WINDOW = 8, MOST_RANKS = 4, LONGEST = 300000 /* words */ };

static int length_of(int sender, int number)
{
    uint64_t seed = (uint64_t)sender * 1000 + (uint64_t)number;
    static const int bounds[] = {1, 200, 20000, LONGEST};
    const int bound = bounds[random_below(&seed, COUNT_OF(bounds))];
    return random_below(&seed, bound);
}

static void check_message(const int *words, const MPI_Status *status, int number)
{
    int length;
    MPI_Get_count(status, MPI_INT, &length);
    CHECK_EQ(status->MPI_TAG, number);
    CHECK_EQ(length, length_of(status->MPI_SOURCE, number));
    for (int i = 0; i < length; i++)
        CHECK_EQ(words[i], status->MPI_SOURCE * LONGEST + number + i);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    const int rank = world_rank(), size = world_size(), count = WINDOW * (size - 1);
    int *out = allocate((LONGEST + ROUNDS * WINDOW) * sizeof *out);
    int(*in)[LONGEST] = allocate((size_t)count * sizeof *in);
    for (int i = 0; i < LONGEST + ROUNDS * WINDOW; i++)
        out[i] = rank * LONGEST + i;

    int next[MOST_RANKS] = {0};
    for (int round = 0; round < ROUNDS; round++) {
        MPI_Request sends[WINDOW * MOST_RANKS], receives[WINDOW * MOST_RANKS];
        for (int i = 0; i < count; i++) {
            const int number = round * WINDOW + i % WINDOW;
            MPI_Irecv(in[i], LONGEST, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD,
                      &receives[i]);
            MPI_Isend(out + number, length_of(rank, number), MPI_INT,
                      (rank + 1 + i / WINDOW) % size, number, MPI_COMM_WORLD, &sends[i]);
        }
        for (int i = 0; i < count; i++) {
            MPI_Status status;
            MPI_Wait(&receives[i], &status);
            check_message(in[i], &status, next[status.MPI_SOURCE]++);
            MPI_Wait(&sends[i], MPI_STATUS_IGNORE);
        }
        MPI_Barrier(MPI_COMM_WORLD);
    }
    free(in);
    free(out);
    return MPI_Finalize();
}
