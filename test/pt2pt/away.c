/* A rank that stays out of MPI holds up nobody who does not need it. */
// test: ranks=35 layouts=shm abis=mpich
#include "support/forbid.h"
#include "support/pattern.h"
#include "support/signal_file.h"

#define WORLD MPI_COMM_WORLD
enum { LARGE = 5000003, MEDIUM = 50000 };

static char buffer[LARGE];
static int rank;

/* The sender does not come back until the receiver has the whole message. */
static void receiver_helps_itself(char *memory, const char *sent, const char *received)
{
    if (rank == 0) {
        MPI_Request request;
        pattern_fill(memory, LARGE, 1);
        MPI_Isend(memory, LARGE, MPI_BYTE, 1, 0, WORLD, &request);
        signal_give(sent);
        signal_await(received);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    } else if (rank == 1) {
        memset(memory, 0, LARGE);
        signal_await(sent);
        MPI_Recv(memory, LARGE, MPI_BYTE, 0, 0, WORLD, MPI_STATUS_IGNORE);
        signal_give(received);
        pattern_check(memory, LARGE, 1);
    }
    MPI_Barrier(WORLD);
}

/* The receiver claims a range, as it could before, and then finds that it may not read it. */
static void kernel_refuses_midway(void)
{
    MPI_Request request = MPI_REQUEST_NULL;
    if (rank == 0) {
        pattern_fill(buffer, LARGE, 2);
        MPI_Isend(buffer, LARGE, MPI_BYTE, 1, 0, WORLD, &request);
        signal_give("offered");
        signal_await("refused");
    } else if (rank == 1) {
        forbid_system_call(SYS_process_vm_readv);
        signal_await("offered");
        MPI_Irecv(buffer, LARGE, MPI_BYTE, 0, 0, WORLD, &request);
        for (int i = 0, done; i < 20; i++, usleep(100)) {
            MPI_Test(&request, &done, MPI_STATUS_IGNORE);
            CHECK(!done);
        }
        signal_give("refused");
    }
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    if (rank == 1)
        pattern_check(buffer, LARGE, 2);
    MPI_Barrier(WORLD);
}

/* More receivers are away, with messages in their lanes, than rank 0 has lanes. */
static void absent_receivers_hold_nothing_that_others_need(void)
{
    MPI_Request requests[40];
    const int last = world_size() - 1;
    if (rank == 0) {
        signal_await("all_away");
        pattern_fill(buffer, LARGE, 3);
        for (int i = 1; i < last; i++)
            MPI_Isend(buffer, MEDIUM, MPI_BYTE, i, 0, WORLD, &requests[i]);
        MPI_Send(buffer, MEDIUM, MPI_BYTE, last, 0, WORLD);
        MPI_Waitall(last - 1, requests + 1, MPI_STATUSES_IGNORE);
        return;
    }
    char own[32], next[32];
    snprintf(own, sizeof own, "away_%d", rank);
    snprintf(next, sizeof next, "away_%d", rank + 1);
    if (rank > 1)
        signal_await(own);
    signal_give(rank == last ? "all_away" : next);
    if (rank != last)
        signal_await("last_has_it");
    MPI_Recv(buffer, MEDIUM, MPI_BYTE, 0, 0, WORLD, MPI_STATUS_IGNORE);
    pattern_check(buffer, MEDIUM, 3);
    signal_give("last_has_it");
}

int main(void)
{
    char *shared;
    MPI_Init(NULL, NULL);
    rank = world_rank();
    MPI_Alloc_mem(LARGE, MPI_INFO_NULL, &shared);
    receiver_helps_itself(buffer, "sent", "received");
    receiver_helps_itself(shared, "shared_sent", "shared_received");
    MPI_Free_mem(shared);
    kernel_refuses_midway();
    absent_receivers_hold_nothing_that_others_need();
    return MPI_Finalize();
}
