// test: ranks=2 abis=mpich layouts=ucx env=SLUICE_EAGER_CREDIT=1G
/* A completed send arrives though its sender never calls MPI again: the first to a peer, and the
 * last of a flood that has filled the socket. The two ranks signal through files. */
#include "support/signal_file.h"

static char buffer[400000];

/* Sends until one does not complete at once. Returns how many did. */
static int flood(int count, MPI_Datatype type, MPI_Request *stuck)
{
    for (int sent = 0, is_done;; sent++) {
        MPI_Isend(buffer, count, type, 1, 0, MPI_COMM_WORLD, stuck);
        MPI_Test(stuck, &is_done, MPI_STATUS_IGNORE);
        if (!is_done)
            return sent;
    }
}

static void completed_sends_arrive(int count, MPI_Datatype type)
{
    static int round;
    char flooded[32], received[32];
    snprintf(flooded, sizeof flooded, "flooded-%d", round);
    snprintf(received, sizeof received, "received-%d", round++);
    if (world_rank() == 0) {
        MPI_Request stuck;
        const int sent = flood(count, type, &stuck);
        FILE *note = fopen("count", "w");
        CHECK(note && fwrite(&sent, sizeof sent, 1, note) == 1 && fclose(note) == 0);
        CHECK_EQ(rename("count", flooded), 0);
        signal_await(received);
        MPI_Wait(&stuck, MPI_STATUS_IGNORE);
    } else {
        int sent;
        signal_await(flooded);
        FILE *note = fopen(flooded, "r");
        CHECK(note && fread(&sent, sizeof sent, 1, note) == 1 && fclose(note) == 0);
        for (int i = 0; i <= sent; i++) {
            if (i == sent)
                signal_give(received);
            MPI_Recv(buffer, count, type, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        }
    }
    MPI_Barrier(MPI_COMM_WORLD);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Datatype scattered;
    MPI_Type_vector(5000, 1, 2, MPI_DOUBLE, &scattered);
    MPI_Type_commit(&scattered);
    if (world_rank() == 0) {
        MPI_Send(NULL, 0, MPI_BYTE, 1, 0, MPI_COMM_WORLD);
        signal_await("first");
    } else {
        MPI_Recv(NULL, 0, MPI_BYTE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        signal_give("first");
    }
    completed_sends_arrive(301, MPI_BYTE);
    completed_sends_arrive(7001, MPI_BYTE);
    completed_sends_arrive(200001, MPI_BYTE);
    completed_sends_arrive(1, scattered);
    MPI_Type_free(&scattered);
    return MPI_Finalize();
}
