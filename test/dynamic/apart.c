/* For apart.sh: `apart server` writes its port to a file and serves four clients in turn. One is
 * `apart client`, and `apart sessions` is two. Each pair swaps large messages. */
#include <unistd.h>

#include "support/check.h"

enum { COUNT = 300000 };

static void swap_and_part(MPI_Comm *other)
{
    int size, own_rank, *numbers = allocate(COUNT * sizeof(int));
    MPI_Comm_remote_size(*other, &size);
    MPI_Comm_rank(*other, &own_rank);
    for (int rank = 0; rank < size; rank++) {
        for (int i = 0; i < COUNT; i++)
            numbers[i] = i + own_rank;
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
    for (int round = 0; round < 4; round++) {
        MPI_Comm client;
        MPI_Comm_accept(port, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &client);
        swap_and_part(&client);
    }
}

static void visit(MPI_Comm comm)
{
    char port[MPI_MAX_PORT_NAME] = "";
    while (readlink("port", port, sizeof port - 1) < 0)
        usleep(1000);
    MPI_Comm server;
    MPI_Comm_connect(port, MPI_INFO_NULL, 0, comm, &server);
    swap_and_part(&server);
}

static void visit_in_a_session(void)
{
    MPI_Session session;
    MPI_Group group;
    MPI_Comm comm;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
    MPI_Comm_create_from_group(group, "client", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    visit(comm);
    MPI_Comm_free(&comm);
    MPI_Group_free(&group);
    MPI_Session_finalize(&session);
}

int main(int argc, char **argv)
{
    if (strcmp(argv[1], "sessions") == 0) {
        visit_in_a_session();
        visit_in_a_session();
        return 0;
    }
    MPI_Init(&argc, &argv);
    if (strcmp(argv[1], "server") == 0)
        serve();
    else
        visit(MPI_COMM_WORLD);
    return MPI_Finalize();
}
