/* A parent that has no descriptor left for a child's connection gets an error that names the limit,
 * whichever of the two calls the other. */
// test: ranks=1 abis=mpich args=send wrong=buffering
// test: ranks=1 abis=mpich args=receive wrong=buffering
#include <sys/resource.h>

#include "support/signal_file.h"

int main(int argc, char **argv)
{
    MPI_Comm other;
    MPI_Init(&argc, &argv);
    MPI_Comm_get_parent(&other);
    const bool parent_sends = strcmp(argv[1], "send") == 0;
    if (other != MPI_COMM_NULL) {
        if (!parent_sends)
            MPI_Send(NULL, 0, MPI_INT, 0, 0, other);
        signal_give("ready");
        signal_await("failed");
        return MPI_Finalize();
    }
    MPI_Comm_spawn(argv[0], argv + 1, 1, MPI_INFO_NULL, 0, MPI_COMM_SELF, &other,
                   MPI_ERRCODES_IGNORE);
    MPI_Comm_set_errhandler(other, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    signal_await("ready");

    struct rlimit given;
    getrlimit(RLIMIT_NOFILE, &given);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){3, given.rlim_max});
    CHECK_ERROR(parent_sends
                    ? MPI_Send(NULL, 0, MPI_INT, 0, 0, other)
                    : MPI_Recv(NULL, 0, MPI_INT, MPI_ANY_SOURCE, 0, other, MPI_STATUS_IGNORE),
                MPI_ERR_OTHER, "ulimit -n");
    setrlimit(RLIMIT_NOFILE, &given);
    signal_give("failed");
    MPI_Finalize();
    return 0;
}
