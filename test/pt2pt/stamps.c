/* Data that is left in a ring is never taken for a packet, even if it looks like the next one. */
// test: ranks=2 layouts=shm
// test: ranks=2 layouts=shm env=SLUICE_RING_SIZE=1k
#include <mpi.h>

#include "../support/check.h"

enum { MESSAGES = 2000, LINE = 64, MOST_WORDS = 256, PREAMBLE_WORDS = 6, LINE_WORDS = LINE / 4 };

/* Fills each line with the stamp that it would have one lap later, in rings of either size. */
static void fill(uint32_t *words, int count, uint32_t position, uint32_t lap)
{
    for (int i = 0; i < count; i++)
        words[i] = position + (uint32_t)(PREAMBLE_WORDS + i) / LINE_WORDS + lap + 1;
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    const bool is_tiny = getenv("SLUICE_RING_SIZE") != NULL;
    uint64_t seed = 1;
    uint32_t position = 0, sent[MOST_WORDS], received[MOST_WORDS];
    for (int message = 0; message < MESSAGES; message++) {
        const int count = random_below(&seed, is_tiny ? 56 : MOST_WORDS);
        fill(sent, count, position, is_tiny ? 16 : 128);
        position += (uint32_t)(PREAMBLE_WORDS + count + LINE_WORDS - 1) / LINE_WORDS;
        if (rank == 0) {
            MPI_Send(sent, count, MPI_UINT32_T, 1, message, MPI_COMM_WORLD);
            MPI_Recv(NULL, 0, MPI_BYTE, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        } else {
            MPI_Status status;
            MPI_Recv(received, count, MPI_UINT32_T, 0, MPI_ANY_TAG, MPI_COMM_WORLD, &status);
            CHECK_EQ(status.MPI_TAG, message);
            CHECK(memcmp(sent, received, (size_t)count * sizeof *sent) == 0);
            MPI_Send(NULL, 0, MPI_BYTE, 0, 0, MPI_COMM_WORLD);
        }
    }
    return MPI_Finalize();
}
