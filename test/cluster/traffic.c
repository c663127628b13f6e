/* Point-to-point and collective traffic between all ranks. Rank 0 then prints what the launcher
 * decided: each rank's application number and host, and the universe's size. With the argument
 * "mpich", it leaves out what only Sluice promises. */
#include <limits.h>
#include <unistd.h>

#include "support/check.h"

enum { MAX_RANKS = 8, LARGE = 300000, UNSET = -1, NAME_SIZE = 16 };

static int rank, size;

static void exchange(int count)
{
    static int out[LARGE], in[LARGE];
    for (int distance = 1; distance < size; distance++) {
        int to = (rank + distance) % size, from = (rank + size - distance) % size;
        for (int i = 0; i < count; i++)
            out[i] = i * size + rank;
        MPI_Sendrecv(out, count, MPI_INT, to, 0, in, count, MPI_INT, from, 0, MPI_COMM_WORLD,
                     MPI_STATUS_IGNORE);
        for (int i = 0; i < count; i++)
            CHECK_EQ(in[i], i * size + from);
    }
}

static void collectives(int count)
{
    static int values[LARGE];
    for (int i = 0; i < count; i++)
        values[i] = i + rank;
    MPI_Allreduce(MPI_IN_PLACE, values, count, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    for (int i = 0; i < count; i++) {
        CHECK_EQ(values[i], i * size + size * (size - 1) / 2);
        values[i] = i - rank;
    }
    MPI_Bcast(values, count, MPI_INT, size - 1, MPI_COMM_WORLD);
    for (int i = 0; i < count; i++)
        CHECK_EQ(values[i], i - (size - 1));
    MPI_Barrier(MPI_COMM_WORLD);
}

static int attribute(int key)
{
    int *value, found;
    MPI_Comm_get_attr(MPI_COMM_WORLD, key, &value, &found);
    return found ? *value : UNSET;
}

static void report(bool is_sluice)
{
    char host[NAME_SIZE] = "", hosts[MAX_RANKS][NAME_SIZE];
    int appnum = attribute(MPI_APPNUM), appnums[MAX_RANKS];
    gethostname(host, sizeof host - 1);
    MPI_Allgather(host, NAME_SIZE, MPI_CHAR, hosts, NAME_SIZE, MPI_CHAR, MPI_COMM_WORLD);
    MPI_Gather(&appnum, 1, MPI_INT, appnums, 1, MPI_INT, 0, MPI_COMM_WORLD);
    CHECK_EQ(attribute(MPI_HOST), MPI_PROC_NULL);
    CHECK_EQ(attribute(MPI_IO), MPI_ANY_SOURCE);
    if (is_sluice) {
        CHECK_EQ(attribute(MPI_TAG_UB), INT_MAX);
        CHECK_EQ(attribute(MPI_WTIME_IS_GLOBAL), strcmp(hosts[0], hosts[size - 1]) == 0);
    }
    if (rank > 0)
        return;
    printf("appnums");
    for (int i = 0; i < size; i++)
        printf(" %d", appnums[i]);
    printf(", universe %d, hosts", attribute(MPI_UNIVERSE_SIZE));
    for (int i = 0; i < size; i++)
        printf(" %s", hosts[i]);
    putchar('\n');
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    rank = world_rank();
    size = world_size();
    CHECK(size <= MAX_RANKS);
    exchange(1);
    exchange(LARGE);
    collectives(1);
    collectives(LARGE);
    report(argc < 2);
    MPI_Finalize();
    return 0;
}
