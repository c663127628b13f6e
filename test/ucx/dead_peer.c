/* Rank 1 dies while rank 0 does what the argument says. If rank 0 gets an error that names the
 * peer, it says so and ends the job.
 *
 * It dies after a round trip or before any packet, never between: see UCX in docs/tuning.md. */
#include <signal.h>

#include "support/signal_file.h"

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

/* Returns when neither rank needs the other any more, and rank 1 will send no further packet. */
static void settle(bool meets)
{
    if (meets)
        MPI_Barrier(MPI_COMM_WORLD);
    if (world_rank() == 0)
        signal_give("ready");
    for (int flag; access(world_rank() == 0 ? "silent" : "ready", F_OK) != 0; usleep(500))
        if (meets)
            MPI_Iprobe(MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &flag, MPI_STATUS_IGNORE);
    signal_give("silent");
}

int main(int argc, char **argv)
{
    const bool is_elsewhere = strcmp(argv[1], "elsewhere") == 0;
    MPI_Init_thread(&argc, &argv, is_elsewhere ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE,
                    &(int){0});
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    if (is_elsewhere)
        MPI_Comm_dup(MPI_COMM_WORLD, &unused);
    settle(strcmp(argv[2], "met") == 0);
    const bool is_early = strcmp(argv[2], "early") == 0;
    if (world_rank() == 1) {
        usleep(is_early ? 0 : 100000); /* most often, rank 0 is then in its call */
        raise(SIGKILL);
    }
    if (is_early)
        signal_await("dead");
    CHECK_ERROR(wait_for_the_dead(argv[1]), MPI_ERR_PROC_ABORTED, "rank 1");
    CHECK_ERROR(MPI_Send(NULL, 0, MPI_BYTE, 1, 0, MPI_COMM_WORLD), MPI_ERR_PROC_ABORTED, "rank 1");
    fputs("rank 0 has survived\n", stderr);
    return MPI_Abort(MPI_COMM_WORLD, 1);
}
