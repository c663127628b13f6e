/* Children send and end while the parent is outside MPI, which has never sent to them or named
 * them. It gets every message, though it finds them gone when it first links to them. */
// test: ranks=1 abis=mpich args=any
// test: ranks=1 abis=mpich args=named
// test: ranks=1 abis=mpich args=any env=SLUICE_CHANNELS=ucx
// test: ranks=1 abis=mpich args=named env=SLUICE_CHANNELS=ucx
#include "support/signal_file.h"

enum { CHILDREN = 3, MESSAGES = 30 };

int main(int argc, char **argv)
{
    MPI_Comm other;
    MPI_Init(&argc, &argv);
    MPI_Comm_get_parent(&other);
    if (other != MPI_COMM_NULL) {
        MPI_Send(NULL, 0, MPI_INT, 0, 0, other);
        signal_await("parent is away");
        for (int i = 0; i < MESSAGES; i++)
            MPI_Send(&i, 1, MPI_INT, 0, 1, other);
        return MPI_Finalize();
    }
    MPI_Comm_spawn(argv[0], argv + 1, CHILDREN, MPI_INFO_NULL, 0, MPI_COMM_SELF, &other,
                   MPI_ERRCODES_IGNORE);
    for (int i = 0; i < CHILDREN; i++)
        MPI_Recv(NULL, 0, MPI_INT, MPI_ANY_SOURCE, 0, other, MPI_STATUS_IGNORE);
    signal_give("parent is away");
    usleep(500000);
    MPI_Request requests[CHILDREN * MESSAGES];
    MPI_Status statuses[CHILDREN * MESSAGES];
    int numbers[CHILDREN * MESSAGES], next[CHILDREN] = {0};
    for (int i = 0; i < CHILDREN * MESSAGES; i++) {
        const int source = strcmp(argv[1], "any") == 0 ? MPI_ANY_SOURCE : i % CHILDREN;
        MPI_Irecv(&numbers[i], 1, MPI_INT, source, 1, other, &requests[i]);
    }
    MPI_Waitall(CHILDREN * MESSAGES, requests, statuses);
    for (int i = 0; i < CHILDREN * MESSAGES; i++)
        CHECK_EQ(numbers[i], next[statuses[i].MPI_SOURCE]++);
    MPI_Comm_free(&other);
    return MPI_Finalize();
}
