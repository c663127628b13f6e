/* The profile can tell whom a receive waits for while the device is still buffering its message. */
// test: ranks=2 abis=mpich layouts=shm,ucx env=SLUICE_PROFILE=1,SLUICE_EAGER_CREDIT=16k unchecked
#include "support/pattern.h"
#include "support/signal_file.h"

enum { COUNT = 40, LENGTH = 1000, POLLS = 40, NAP_US = 10000 };

static char data[COUNT][LENGTH];

/* The messages beyond the credit cannot be fetched while their sender is out of MPI. */
static void send_and_stay_away(void)
{
    MPI_Request requests[COUNT];
    for (int i = 0; i < COUNT; i++) {
        pattern_fill(data[i], LENGTH, i);
        MPI_Isend(data[i], LENGTH, MPI_BYTE, 1, 0, MPI_COMM_WORLD, &requests[i]);
    }
    signal_give("sent");
    signal_await("polled");
    usleep(POLLS * NAP_US);
    MPI_Waitall(COUNT, requests, MPI_STATUSES_IGNORE);
}

/* Polling in vain for a quarter of a second has the device begin to buffer them. */
static void poll_and_receive(void)
{
    signal_await("sent");
    for (int i = 0, found; i < POLLS; i++, usleep(NAP_US))
        MPI_Iprobe(0, 1, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
    signal_give("polled");
    for (int i = 0; i < COUNT; i++) {
        MPI_Recv(data[i], LENGTH, MPI_BYTE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        pattern_check(data[i], LENGTH, i);
    }
}

int main(void)
{
    MPI_Init(NULL, NULL);
    MPI_Barrier(MPI_COMM_WORLD);
    (world_rank() == 0 ? send_and_stay_away : poll_and_receive)();
    return MPI_Finalize();
}
