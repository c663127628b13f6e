/* A wrong program, which runs as if it were right until `mpiexec --check` is used. */
#include <mpi.h>

int main(void)
{
    int rank, counts[4] = {1, 2, 3, 4};
    float weights[4];
    MPI_Init(0, 0);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 0)
        MPI_Send(counts, 4, MPI_INT, 1, 7, MPI_COMM_WORLD);
    if (rank == 1)
        MPI_Recv(weights, 4, MPI_FLOAT, 0, 7, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    return MPI_Finalize();
}
