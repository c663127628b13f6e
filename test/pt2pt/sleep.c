/* A rank that waits long sleeps, and is woken by a message and by room in a full ring. */
// test: ranks=2 abis=mpich
#include <unistd.h>

#include "support/asleep.h"

enum { MANY = 20000 };

int main(void)
{
    MPI_Init(NULL, NULL);
    MPI_Barrier(MPI_COMM_WORLD);
    const long before = voluntary_switches();
    int value = 0, pid = getpid();
    if (world_rank() == 0) {
        MPI_Send(&pid, 1, MPI_INT, 1, 0, MPI_COMM_WORLD);
        MPI_Recv(&value, 1, MPI_INT, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        CHECK(value == 42 && voluntary_switches() > before);
        for (int i = 0; i < MANY; i++)
            MPI_Send(&i, 1, MPI_INT, 1, 0, MPI_COMM_WORLD);
    } else {
        MPI_Recv(&pid, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        do
            usleep(50000);
        while (!is_asleep(pid));
        MPI_Send(&(int){42}, 1, MPI_INT, 0, 0, MPI_COMM_WORLD);
        usleep(100000);
        for (int i = 0; i < MANY; i++) {
            MPI_Recv(&value, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
            CHECK_EQ(value, i);
        }
    }
    return MPI_Finalize();
}
