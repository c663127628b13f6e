/* Rank 1 fails in the way that the argument names, while the others wait for it. With "spin", all
 * go on until they are killed. */
#include <signal.h>
#include <unistd.h>

#include "support/check.h"

static void fail_by(const char *way)
{
    printf("last words\n");
    signal(SIGSEGV, SIG_DFL); /* a sanitizer would catch it */
    if (strcmp(way, "crash") == 0)
        raise(SIGSEGV);
    if (strcmp(way, "kill") == 0)
        raise(SIGKILL);
    if (strcmp(way, "abort") == 0)
        MPI_Abort(MPI_COMM_WORLD, 9);
    if (strcmp(way, "abort0") == 0)
        MPI_Abort(MPI_COMM_WORLD, 0);
    if (strcmp(way, "exit") == 0)
        exit(0);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int rank = world_rank();
    while (strcmp(argv[1], "spin") == 0)
        MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 1)
        fail_by(argv[1]);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
    if (rank == 0) {
        usleep(200000);
        printf("results\n");
    }
    return rank == 1 ? 3 : 0;
}
