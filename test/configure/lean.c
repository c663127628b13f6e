/* For a build without threads and without error checking. */
#include "support/check.h"

int main(int argc, char **argv)
{
    int provided, sum;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    CHECK_EQ(provided, MPI_THREAD_SERIALIZED);
    CHECK_EQ(MPI_Send(NULL, 0, MPI_INT, MPI_PROC_NULL, -7, MPI_COMM_WORLD), MPI_SUCCESS);
    MPI_Allreduce(&(int){1}, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    CHECK_EQ(sum, world_size());
    return MPI_Finalize();
}
