// test: ranks=1,2 abis=mpich layouts=shm,ucx
/* Spawned workers send a long eager message and finalize, while their parents stay out of MPI.
 * After a disconnection they need not wait; without one they must, and the message is not lost,
 * even if it is synchronous and its request was freed. */
#include <signal.h>
#include <unistd.h>

#include "support/check.h"

enum { WORKERS = 2, WORDS = 50000 };

static int words[WORDS];

static void work(MPI_Comm parent, const char *manner)
{
    for (int i = 0; i < WORDS; i++)
        words[i] = getpid() + i;
    MPI_Barrier(parent);
    if (strcmp(manner, "free") == 0) {
        MPI_Request request;
        MPI_Issend(words, WORDS, MPI_INT, 0, 0, parent, &request);
        MPI_Request_free(&request);
    } else {
        MPI_Send(words, WORDS, MPI_INT, 0, 0, parent);
    }
    if (strcmp(manner, "disconnect") == 0)
        MPI_Comm_disconnect(&parent);
}

static void manage(char *program, char *manner)
{
    const bool disconnects = strcmp(manner, "disconnect") == 0;
    MPI_Comm workers;
    pid_t pids[WORKERS];
    MPI_Comm_spawn(program, (char *[]){manner, NULL}, WORKERS, MPI_INFO_NULL, 0, MPI_COMM_WORLD,
                   &workers, MPI_ERRCODES_IGNORE);
    MPI_Barrier(workers);
    usleep(disconnects ? 0 : 200000);
    const int expected = world_rank() == 0 ? WORKERS : 0;
    for (int worker = 0; worker < expected; worker++) {
        MPI_Recv(words, WORDS, MPI_INT, MPI_ANY_SOURCE, 0, workers, MPI_STATUS_IGNORE);
        for (int i = 0; i < WORDS; i++)
            CHECK_EQ(words[i], words[0] + i);
        pids[worker] = words[0];
    }
    if (!disconnects) {
        MPI_Comm_free(&workers);
        return;
    }
    MPI_Comm_disconnect(&workers);
    for (int worker = 0; worker < expected; worker++)
        while (kill(pids[worker], 0) == 0)
            usleep(1000);
}

int main(int argc, char **argv)
{
    MPI_Comm parent;
    MPI_Init(&argc, &argv);
    MPI_Comm_get_parent(&parent);
    if (parent != MPI_COMM_NULL) {
        work(parent, argv[1]);
    } else {
        manage(argv[0], "disconnect");
        manage(argv[0], "stay");
        manage(argv[0], "free");
    }
    return MPI_Finalize();
}
