/* 100,000 communicators live at once, each usable, and the idle ones take no shared memory. */
// test: ranks=2 layouts=shm wrong=buffering
#include "support/check.h"

enum { COUNT = 100000, SLACK_KIB = 2048 };

static long shared_kib(void)
{
    FILE *status = fopen("/proc/self/status", "r");
    CHECK(status);
    char line[256];
    const char field[] = "RssShmem:";
    while (fgets(line, sizeof line, status) && strncmp(line, field, strlen(field)) != 0)
        ;
    fclose(status);
    CHECK(strncmp(line, field, strlen(field)) == 0);
    return strtol(line + strlen(field), NULL, 10);
}

int main(void)
{
    MPI_Init(NULL, NULL);
    MPI_Comm *comms = allocate(COUNT * sizeof *comms);
    const long before = shared_kib();
    for (int i = 0; i < COUNT; i++)
        MPI_Comm_dup(MPI_COMM_WORLD, &comms[i]);
    for (int i = 0; i < COUNT; i += 10) {
        int sum;
        MPI_Allreduce(&i, &sum, 1, MPI_INT, MPI_SUM, comms[i]);
        CHECK_EQ(sum, 2 * i);
    }
    CHECK(shared_kib() - before < SLACK_KIB);

    if (world_rank() == 0)
        for (int i = 0; i < COUNT; i += 100)
            MPI_Send(&i, 1, MPI_INT, 1, 0, comms[i]);
    else
        for (int i = COUNT - 100, got; i >= 0; i -= 100) {
            MPI_Recv(&got, 1, MPI_INT, MPI_ANY_SOURCE, 0, comms[i], MPI_STATUS_IGNORE);
            CHECK_EQ(got, i);
        }
    for (int i = 0; i < COUNT; i++)
        MPI_Comm_free(&comms[i]);
    free(comms);
    return MPI_Finalize();
}
