/* Preloaded by driver.py: a library that gives one wrong element, and one that hangs. */
#include <mpi.h>
#include <unistd.h>

int MPI_Bcast(void *buffer, int count, MPI_Datatype type, int root, MPI_Comm comm)
{
    const int error = PMPI_Bcast(buffer, count, type, root, comm);
    if (count > 2)
        ((double *)buffer)[count / 2] += 1;
    return error;
}

int MPI_Exscan(const void *terms, void *sums, int count, MPI_Datatype type, MPI_Op op,
               MPI_Comm comm)
{
    pause();
    return PMPI_Exscan(terms, sums, count, type, op, comm);
}
