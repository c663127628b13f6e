/* Rank 0 sends every other rank 3 messages of 10 bytes and a synchronous one of 1000. */
#include "support/check.h"

int main(int argc, char **argv)
{
    static char buffer[1000];
    MPI_Init(&argc, &argv);
    for (int rank = 1; world_rank() == 0 && rank < world_size(); rank++) {
        for (int i = 0; i < 3; i++)
            MPI_Send(buffer, 10, MPI_BYTE, rank, 0, MPI_COMM_WORLD);
        MPI_Request request;
        MPI_Ssend_init(buffer, sizeof buffer, MPI_BYTE, rank, 0, MPI_COMM_WORLD, &request);
        MPI_Start(&request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        MPI_Request_free(&request);
    }
    for (int i = 0; world_rank() > 0 && i < 4; i++)
        MPI_Recv(buffer, sizeof buffer, MPI_BYTE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    return MPI_Finalize();
}
