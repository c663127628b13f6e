/* Rank 1 dies while rank 0 does what the argument says. If rank 0 gets an error that names the
 * peer, it says so and ends the job.
 *
 * It dies after a round trip or before any packet, never between: see UCX in docs/tuning.md. */
#include <signal.h>
#include <unistd.h>

#include "support/check.h"

enum { BYTES = 4 << 20 };

/* It has an endpoint of its own, where no link to rank 1 is ever made. */
static MPI_Comm unused;

static int wait_for_the_dead(const char *how)
{
    static char buffer[BYTES];
    if (strcmp(how, "send") == 0)
        return MPI_Send(buffer, BYTES, MPI_BYTE, 1, 0, MPI_COMM_WORLD);
    if (strcmp(how, "buffered") == 0) {
        void *attached;
        MPI_Buffer_attach(MPI_BUFFER_AUTOMATIC, 0);
        const int error = MPI_Bsend(buffer, BYTES, MPI_BYTE, 1, 0, MPI_COMM_WORLD);
        return error ? error : MPI_Buffer_detach(&attached, &(int){0});
    }
    if (strcmp(how, "probe") == 0)
        return MPI_Probe(1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (strcmp(how, "elsewhere") == 0)
        return MPI_Recv(buffer, BYTES, MPI_BYTE, MPI_ANY_SOURCE, 0, unused, MPI_STATUS_IGNORE);
    const int source = strcmp(how, "any") == 0 ? MPI_ANY_SOURCE : 1;
    return MPI_Recv(buffer, BYTES, MPI_BYTE, source, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

int main(int argc, char **argv)
{
    const bool is_elsewhere = strcmp(argv[1], "elsewhere") == 0;
    MPI_Init_thread(&argc, &argv, is_elsewhere ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE,
                    &(int){0});
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    if (is_elsewhere)
        MPI_Comm_dup(MPI_COMM_WORLD, &unused);
    const bool have_met = strcmp(argv[2], "met") == 0;
    if (have_met)
        MPI_Barrier(MPI_COMM_WORLD);
    if (world_rank() == 1) {
        usleep(strcmp(argv[2], "early") == 0 ? 0 : 100000);
        raise(SIGKILL);
    }
    if (strcmp(argv[2], "early") == 0)
        usleep(100000);
    CHECK_ERROR(wait_for_the_dead(argv[1]), MPI_ERR_PROC_ABORTED, "rank 1");
    CHECK_ERROR(MPI_Send(NULL, 0, MPI_BYTE, 1, 0, MPI_COMM_WORLD), MPI_ERR_PROC_ABORTED, "rank 1");
    fputs("rank 0 has survived\n", stderr);
    return MPI_Abort(MPI_COMM_WORLD, 1);
}
