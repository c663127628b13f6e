/* A program with a mistake, to show the report of a deadlock: the two ranks disagree on a tag.
 *
 *     mpicc -g examples/deadlock.c -o deadlock && mpiexec -n 2 ./deadlock
 */
#include <mpi.h>

static void exchange(int rank)
{
    int value = rank;
    if (rank == 0)
        MPI_Recv(&value, 1, MPI_INT, 1, 7, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (rank == 1)
        MPI_Send(&value, 1, MPI_INT, 0, 8, MPI_COMM_WORLD);
}

int main(int argc, char **argv)
{
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    exchange(rank);
    MPI_Barrier(MPI_COMM_WORLD);
    return MPI_Finalize();
}
