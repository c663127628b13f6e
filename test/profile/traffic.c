/* Rank 0 sends rank 1 a message in each way, and they end in step.
 *
 *     traffic [COUNT]    and then COUNT more
 *     traffic stall      and then rank 1 waits for ever, while rank 0 sleeps
 *
 * With LAYER, a profiling layer of its own stands before MPI_Ssend. */
#include <unistd.h>

#include "support/check.h"

static int data[256];
static MPI_Status status;

#ifdef LAYER
static volatile int layer_calls;

__attribute__((noinline)) static int
count_and_send(const void *buffer, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm)
{
    const int error = PMPI_Ssend(buffer, count, type, to, tag, comm);
    layer_calls++;
    return error;
}

__attribute__((noinline)) int MPI_Ssend(const void *buffer, int count, MPI_Datatype type, int to,
                                        int tag, MPI_Comm comm)
{
    const int error = count_and_send(buffer, count, type, to, tag, comm);
    layer_calls++;
    return error;
}
#endif

static void send_in_each_way(void)
{
    MPI_Request request;
    MPI_Ssend(data, 256, MPI_INT, 1, 0, MPI_COMM_WORLD); /* at: ssend */
    MPI_Isend(data, 1, MPI_INT, 1, 0, MPI_COMM_WORLD, &request);
    MPI_Wait(&request, &status);
    MPI_Send_init(data, 100, MPI_INT, 1, 0, MPI_COMM_WORLD, &request);
    for (int i = 0; i < 2; i++) {
        MPI_Start(&request);
        MPI_Wait(&request, &status);
    }
    MPI_Request_free(&request);
    MPI_Pcontrol(0);
    MPI_Send(data, 1, MPI_INT, 1, 0, MPI_COMM_WORLD);
    MPI_Pcontrol(1);
    MPI_Send(data, 1, MPI_INT, 1, 0, MPI_COMM_WORLD);
    MPI_Send(data, 1, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_WORLD);
}

static void receive_in_each_way(void)
{
    MPI_Request request;
    MPI_Message message;
    MPI_Recv(data, 256, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Irecv(data, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, &request);
    for (int done = 0; !done;)
        MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    MPI_Recv_init(data, 100, MPI_INT, 0, 0, MPI_COMM_WORLD, &request);
    for (int i = 0; i < 2; i++) {
        MPI_Start(&request);
        MPI_Waitall(1, &request, &status);
    }
    MPI_Request_free(&request);
    MPI_Recv(data, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, &status);
    MPI_Mprobe(0, 0, MPI_COMM_WORLD, &message, &status);
    MPI_Mrecv(data, 1, MPI_INT, &message, &status);
}

int main(int argc, char **argv)
{
    MPI_Init(NULL, NULL);
    const int rank = world_rank();
    (rank == 0 ? send_in_each_way : receive_in_each_way)();
    for (int i = 0; i <= (argc > 1 ? atoi(argv[1]) : 0); i++)
        MPI_Sendrecv_replace(data, 2, MPI_INT, !rank, 0, !rank, 0, MPI_COMM_WORLD, &status);
    if (argc > 1 && strcmp(argv[1], "stall") == 0) {
        if (rank == 0)
            pause();
        MPI_Probe(0, 1, MPI_COMM_WORLD, &status); /* at: stall */
    }
    return MPI_Finalize();
}
