/* Children end without having sent anything, and a wait for any of them fails rather than hangs. */
// test: ranks=1 abis=mpich args=receive
// test: ranks=1 abis=mpich args=probe
// test: ranks=1 abis=mpich args=receive env=SLUICE_CHANNELS=ucx
#include <sys/stat.h>
#include <unistd.h>

#include "support/check.h"

enum { CHILDREN = 3 };

int main(int argc, char **argv)
{
    MPI_Comm other;
    MPI_Init(&argc, &argv);
    MPI_Comm_get_parent(&other);
    if (other != MPI_COMM_NULL) {
        usleep(world_rank() == 0 ? 300000 : 0);
        return MPI_Finalize();
    }
    MPI_Comm_spawn(argv[0], MPI_ARGV_NULL, CHILDREN, MPI_INFO_NULL, 0, MPI_COMM_SELF, &other,
                   MPI_ERRCODES_IGNORE);
    MPI_Comm_set_errhandler(other, MPI_ERRORS_RETURN);
    CHECK(freopen("output", "w", stdout) != NULL); /* where UCX would complain */
    CHECK_ERROR(strcmp(argv[1], "probe") == 0
                    ? MPI_Probe(MPI_ANY_SOURCE, 0, other, MPI_STATUS_IGNORE)
                    : MPI_Recv(NULL, 0, MPI_INT, MPI_ANY_SOURCE, 0, other, MPI_STATUS_IGNORE),
                MPI_ERR_PROC_ABORTED, "of another job is lost");
    struct stat output;
    CHECK(fflush(stdout) == 0 && stat("output", &output) == 0 && output.st_size == 0);
    MPI_Comm_free(&other);
    return MPI_Finalize();
}
