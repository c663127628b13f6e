/* Many ranks all talk to each other, until their rings, lanes and arena have been used all round,
 * and then each takes up under 4 MiB. */
// test: ranks=256 abis=mpich layouts=shm timeout=300 slow alone
#include "support/pattern.h"

#define WORLD MPI_COMM_WORLD
enum { RANKS = 256, MOST_KIB = 4096, ARENA_ROUNDS = 12, RING_ROUNDS = 5 };

static long kib_in(const char *path, const char *field)
{
    FILE *file = fopen(path, "r");
    CHECK(file != NULL);
    char line[256];
    while (fgets(line, sizeof line, file))
        if (strncmp(line, field, strlen(field)) == 0) {
            fclose(file);
            return strtol(line + strlen(field), NULL, 10);
        }
    FAIL("%s has no %s", path, field);
}

/* With a count for each block, the blocks go as messages. */
static void all_to_all(int length, bool by_messages)
{
    const int rank = world_rank(), size = world_size();
    char *out = allocate((size_t)size * length), *in = allocate((size_t)size * length);
    int lengths[RANKS], places[RANKS];
    for (int to = 0; to < size; to++) {
        lengths[to] = length, places[to] = to * length;
        pattern_fill(out + places[to], length, rank * size + to);
    }
    if (by_messages)
        MPI_Alltoallv(out, lengths, places, MPI_BYTE, in, lengths, places, MPI_BYTE, WORLD);
    else
        MPI_Alltoall(out, length, MPI_BYTE, in, length, MPI_BYTE, WORLD);
    for (int from = 0; from < size; from++)
        pattern_check(in + (size_t)from * length, length, from * size + rank);
    free(out), free(in);
}

int main(void)
{
    MPI_Init(NULL, NULL);
    CHECK_EQ(world_size(), RANKS);
    for (int round = 0; round < ARENA_ROUNDS; round++)
        all_to_all(round < 3 ? 8 : 512, false);
    for (int round = 0; round < RING_ROUNDS; round++)
        all_to_all(900, true);
    all_to_all(4096, true);

    /* "Pss" divides each shared page among those who have it. */
    MPI_Barrier(WORLD);
    long kib[] = {kib_in("/proc/self/smaps_rollup", "Pss:"), kib_in("/proc/self/status", "VmPTE:")};
    MPI_Allreduce(MPI_IN_PLACE, kib, 2, MPI_LONG, MPI_SUM, WORLD);
    if (world_rank() == 0)
        printf("a rank has %ld KiB, and %ld KiB of page tables\n", kib[0] / world_size(),
               kib[1] / world_size());
    CHECK(kib[0] / world_size() < MOST_KIB);
    return MPI_Finalize();
}
