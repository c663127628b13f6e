/* For apart.sh: `apart server` writes its port to a file and serves two clients in turn, which are
 * `apart client`. Each pair swaps large messages. */
#include <unistd.h>

#include "support/check.h"

enum { COUNT = 300000 };

static void swap_and_part(MPI_Comm *other)
{
    int size, *numbers = allocate(COUNT * sizeof(int));
    MPI_Comm_remote_size(*other, &size);
    for (int rank = 0; rank < size; rank++) {
        for (int i = 0; i < COUNT; i++)
            numbers[i] = i + world_rank();
        MPI_Sendrecv_replace(numbers, COUNT, MPI_INT, rank, 0, rank, 0, *other, MPI_STATUS_IGNORE);
        for (int i = 0; i < COUNT; i++)
            CHECK_EQ(numbers[i], i + rank);
    }
    free(numbers);
    MPI_Comm_disconnect(other);
}

static void serve(void)
{
    char port[MPI_MAX_PORT_NAME] = "";
    if (world_rank() == 0) {
        MPI_Open_port(MPI_INFO_NULL, port);
        CHECK_EQ(symlink(port, "port"), 0); /* which appears whole, or not at all */
    }
    for (int round = 0; round < 2; round++) {
        MPI_Comm client;
        MPI_Comm_accept(port, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &client);
        swap_and_part(&client);
    }
}

static void visit(void)
{
    char port[MPI_MAX_PORT_NAME] = "";
    while (readlink("port", port, sizeof port - 1) < 0)
        usleep(1000);
    MPI_Comm server;
    MPI_Comm_connect(port, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &server);
    swap_and_part(&server);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    if (strcmp(argv[1], "server") == 0)
        serve();
    else
        visit();
    return MPI_Finalize();
}
