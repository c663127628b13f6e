/* Children send their results and end without disconnecting, long before the parent looks. */
// test: ranks=1
// test: ranks=1 env=SLUICE_CHANNELS=ucx
#include <unistd.h>

#include "support/check.h"

enum { CHILDREN = 2 };

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm other;
    MPI_Comm_get_parent(&other);
    if (other != MPI_COMM_NULL) {
        usleep(world_rank() * 400000);
        MPI_Send((int[]){world_rank() + 1}, 1, MPI_INT, 0, 0, other);
        return MPI_Finalize();
    }
    MPI_Comm_spawn(argv[0], MPI_ARGV_NULL, CHILDREN, MPI_INFO_NULL, 0, MPI_COMM_SELF, &other,
                   MPI_ERRCODES_IGNORE);
    usleep(200000);
    int sum = 0;
    for (int i = 0, result; i < CHILDREN; i++) {
        MPI_Recv(&result, 1, MPI_INT, MPI_ANY_SOURCE, 0, other, MPI_STATUS_IGNORE);
        sum += result;
    }
    CHECK_EQ(sum, 3);
    MPI_Comm_free(&other);
    return MPI_Finalize();
}
