/* An operation is either withdrawn or carried out, and its status says which. */
// test: ranks=2 wrong=buffering
#include "support/pattern.h"

#define WORLD MPI_COMM_WORLD
enum { LARGE = 9 << 20 };

static char out[LARGE], in[LARGE];

static bool cancel(MPI_Request *request)
{
    MPI_Status status;
    int cancelled;
    MPI_Cancel(request);
    MPI_Wait(request, &status);
    MPI_Test_cancelled(&status, &cancelled);
    return cancelled;
}

static bool has_message(int tag)
{
    int found;
    MPI_Barrier(WORLD);
    MPI_Iprobe(MPI_ANY_SOURCE, tag, WORLD, &found, MPI_STATUS_IGNORE);
    MPI_Barrier(WORLD);
    return found;
}

static void unmatched_sends_are_withdrawn(int dest)
{
    MPI_Request large, synchronous, persistent;
    MPI_Isend(out, LARGE, MPI_BYTE, dest, 1, WORLD, &large);
    MPI_Issend(out, 1, MPI_BYTE, dest, 1, WORLD, &synchronous);
    CHECK(cancel(&synchronous) && cancel(&large));
    MPI_Ssend_init(out, 5000, MPI_BYTE, dest, 1, WORLD, &persistent);
    for (int i = 0; i < 3; i++) {
        MPI_Start(&persistent);
        CHECK(cancel(&persistent));
    }
    MPI_Request_free(&persistent);
    CHECK(!has_message(1));
}

static void matched_operations_go_on(int other)
{
    MPI_Request send, receive;
    pattern_fill(out, LARGE, 2);
    MPI_Irecv(in, LARGE, MPI_BYTE, other, 2, WORLD, &receive);
    MPI_Barrier(WORLD);
    MPI_Isend(out, LARGE, MPI_BYTE, other, 2, WORLD, &send);
    MPI_Barrier(WORLD);
    CHECK(!cancel(&send) && !cancel(&receive));
    pattern_check(in, LARGE, 2);
    MPI_Isend(out, 8, MPI_BYTE, other, 3, WORLD, &send);
    MPI_Barrier(WORLD);
    CHECK(!cancel(&send) && has_message(3));
    MPI_Recv(in, 8, MPI_BYTE, other, 3, WORLD, MPI_STATUS_IGNORE);
}

/* A receive is posted while the cancellation travels: both sides must see the same outcome. */
static void races(int rank)
{
    for (int i = 0; i < 200; i++) {
        MPI_Request request;
        int outcome[2];
        if (rank == 0)
            MPI_Issend(out, i * 1000, MPI_BYTE, 1, 4, WORLD, &request);
        else if (i % 2)
            MPI_Iprobe(0, 4, WORLD, outcome, MPI_STATUS_IGNORE);
        if (rank == 1)
            MPI_Irecv(in, LARGE, MPI_BYTE, 0, 4, WORLD, &request);
        outcome[0] = rank == 0 && cancel(&request);
        MPI_Bcast(outcome, 1, MPI_INT, 0, WORLD);
        if (rank == 1)
            CHECK_EQ(cancel(&request), outcome[0]);
        MPI_Barrier(WORLD);
    }
}

int main(void)
{
    MPI_Init(NULL, NULL);
    const int rank = world_rank();
    unmatched_sends_are_withdrawn(rank);
    unmatched_sends_are_withdrawn(1 - rank);
    matched_operations_go_on(1 - rank);
    races(rank);
    return MPI_Finalize();
}
