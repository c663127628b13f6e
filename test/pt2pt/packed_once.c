/* Scattered data is packed once, however long the channel is full and however little it takes at a
 * time. What was packed for a cancelled send never goes with a later one. */
// test: ranks=2 abis=mpich layouts=shm,ucx
// test: ranks=2 abis=mpich layouts=shm env=SLUICE_RING_SIZE=1k,SLUICE_LANE_SIZE=4k
#include "support/counter.h"
#include "support/signal_file.h"

enum { COUNT = 7000, MESSAGES = 200, LONG_COUNT = COUNT * 100 };

static double values[2 * LONG_COUNT];

static MPI_Datatype every_other(int count)
{
    MPI_Datatype type;
    MPI_Type_vector(count, 1, 2, MPI_DOUBLE, &type);
    MPI_Type_commit(&type);
    return type;
}

static void fill(double offset)
{
    for (int i = 0; i < LONG_COUNT; i++)
        values[2 * i] = i + offset;
}

static void receive(int count, int tag, double offset)
{
    MPI_Recv(values, count, MPI_DOUBLE, 0, tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    for (int i = 0; i < count; i++)
        CHECK(values[i] == i + offset);
}

static void send_to_a_late_receiver(MPI_Datatype shorter, MPI_Datatype longer)
{
    static MPI_Request requests[MESSAGES + 1];
    const meter packed = meter_start("bytes_packed");
    fill(0);
    for (int i = 0; i <= MESSAGES; i++)
        MPI_Isend(values, 1, i < MESSAGES ? shorter : longer, 1, 0, MPI_COMM_WORLD, &requests[i]);
    for (int i = 0, is_done; i < 1000; i++)
        MPI_Testall(MESSAGES + 1, requests, &is_done, MPI_STATUSES_IGNORE);
    signal_give("started");
    MPI_Waitall(MESSAGES + 1, requests, MPI_STATUSES_IGNORE);
    CHECK_EQ(meter_end(packed), (MESSAGES * COUNT + LONG_COUNT) * sizeof(double));
}

/* Returns whether the first start was withdrawn. */
static int cancel_and_start_again(MPI_Datatype type)
{
    MPI_Request ahead[300], again;
    MPI_Status status;
    int is_cancelled, is_done;
    for (int i = 0; i < COUNT_OF(ahead); i++)
        MPI_Isend(NULL, 0, MPI_BYTE, 1, 1, MPI_COMM_WORLD, &ahead[i]);
    MPI_Send_init(values, 1, type, 1, 2, MPI_COMM_WORLD, &again);
    MPI_Start(&again);
    MPI_Cancel(&again);
    MPI_Test(&again, &is_done, &status);
    signal_give("cancelled");
    if (!is_done)
        MPI_Wait(&again, &status);
    MPI_Test_cancelled(&status, &is_cancelled);
    fill(0.5);
    MPI_Start(&again);
    MPI_Request_free(&again);
    MPI_Waitall(COUNT_OF(ahead), ahead, MPI_STATUSES_IGNORE);
    return is_cancelled;
}

int main(void)
{
    MPI_Init(NULL, NULL);
    MPI_Datatype shorter = every_other(COUNT), longer = every_other(LONG_COUNT);
    int is_cancelled;
    /* Until the link is made its eager limit is a guess, and a message may change its way. */
    MPI_Barrier(MPI_COMM_WORLD);
    if (world_rank() == 0) {
        send_to_a_late_receiver(shorter, longer);
        is_cancelled = cancel_and_start_again(shorter);
        MPI_Send(&is_cancelled, 1, MPI_INT, 1, 3, MPI_COMM_WORLD);
    } else {
        signal_await("started");
        for (int i = 0; i <= MESSAGES; i++)
            receive(i < MESSAGES ? COUNT : LONG_COUNT, 0, 0);
        signal_await("cancelled");
        for (int i = 0; i < 300; i++)
            MPI_Recv(NULL, 0, MPI_BYTE, 0, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        MPI_Recv(&is_cancelled, 1, MPI_INT, 0, 3, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        if (!is_cancelled)
            receive(COUNT, 2, 0);
        receive(COUNT, 2, 0.5);
    }
    MPI_Type_free(&shorter);
    MPI_Type_free(&longer);
    return MPI_Finalize();
}
