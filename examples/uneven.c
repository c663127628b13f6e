/* Ranks in a ring trade a number with their neighbours, work, and add up the results. Rank 2 has
 * been given three times the work of the others, which `mpiexec --profile` finds. */
#include <mpi.h>
#include <time.h>

enum { STEPS = 100 };

/* It sleeps, so that the example behaves alike on any number of cores. */
static void work(int shares)
{
    nanosleep(&(struct timespec){.tv_nsec = shares * 1000000L}, NULL);
}

int main(void)
{
    int rank, size;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    double own = rank, left, sum;
    for (int step = 0; step < STEPS; step++) {
        work(rank == 2 ? 3 : 1);
        MPI_Sendrecv(&own, 1, MPI_DOUBLE, (rank + 1) % size, 0, &left, 1, MPI_DOUBLE,
                     (rank + size - 1) % size, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        work(1);
        MPI_Allreduce(&left, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
        own = sum / size;
    }
    return MPI_Finalize();
}
