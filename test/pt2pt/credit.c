/* Credit bounds what a sender can pile up at a busy receiver, never holds up a matched message, and
 * comes back. It grows for a receiver that waits or polls behind the sender, and shrinks again.
 * Freed requests are still delivered at the end. */
// test: ranks=2,3 env=SLUICE_EAGER_CREDIT=64k wrong=buffering
#include "support/pattern.h"
#include "support/signal_file.h"

#define WORLD MPI_COMM_WORLD
enum { COUNT = 2000, LENGTH = 1000, CREDIT = 64 * 1024, LARGE = 1 << 20 };

static char out[COUNT][LENGTH], in[LARGE];
static MPI_Request requests[COUNT];
static int rank, last;

static void start_flood(int dest)
{
    for (int i = 0; i < COUNT; i++)
        MPI_Isend(out[i], LENGTH, MPI_BYTE, dest, 1, WORLD, &requests[i]);
}

static void receive_flood(int source)
{
    for (int i = 0; i < COUNT; i++) {
        MPI_Recv(in, LENGTH, MPI_BYTE, source, 1, WORLD, MPI_STATUS_IGNORE);
        pattern_check(in, LENGTH, i);
    }
}

/* The receiver stays out of MPI, so it grants nothing. */
static void is_bounded(const char *signal)
{
    static int indices[COUNT];
    int complete = 0, total = 0;
    MPI_Barrier(WORLD);
    if (rank == 0) {
        signal_await(signal);
        start_flood(last);
        for (int i = 0; i < 100; i++, total += complete)
            MPI_Testsome(COUNT, requests, &complete, indices, MPI_STATUSES_IGNORE);
        CHECK(total <= CREDIT / LENGTH);
        CHECK(remove(signal) == 0);
        MPI_Waitall(COUNT, requests, MPI_STATUSES_IGNORE);
    } else if (rank == last) {
        signal_give(signal);
        while (access(signal, F_OK) == 0)
            usleep(500);
        receive_flood(0);
    }
}

static void grows_behind_a_barrier(bool is_blocking)
{
    for (int i = 0; rank != last && is_blocking && i < COUNT; i++)
        MPI_Send(out[i], LENGTH, MPI_BYTE, last, 1, WORLD);
    if (rank != last && !is_blocking) {
        start_flood(last);
        MPI_Waitall(COUNT, requests, MPI_STATUSES_IGNORE);
    }
    MPI_Barrier(WORLD);
    for (int source = 0; rank == last && source < last; source++)
        receive_flood(source);
}

static void grows_behind_a_probing_loop(void)
{
    if (rank == 0) {
        for (int i = 0; i < COUNT / 4; i++)
            MPI_Send(out[i], LENGTH, MPI_BYTE, last, 1, WORLD);
        MPI_Send(NULL, 0, MPI_BYTE, last, 2, WORLD);
    } else if (rank == last) {
        for (int found = 0; !found; usleep(20000))
            MPI_Iprobe(0, 2, WORLD, &found, MPI_STATUS_IGNORE);
        MPI_Recv(NULL, 0, MPI_BYTE, 0, 2, WORLD, MPI_STATUS_IGNORE);
        /* Buffered messages are truncated as any others are. */
        for (int i = 0; i < COUNT / 4; i++) {
            CHECK_ERROR(MPI_Recv(in, LENGTH / 2, MPI_BYTE, 0, 1, WORLD, MPI_STATUS_IGNORE),
                        MPI_ERR_TRUNCATE, "too long");
            pattern_check(in, LENGTH / 2, i);
        }
    }
}

static void grows_for_a_rank_that_sends_to_itself(void)
{
    for (int i = 0; i < COUNT; i++)
        MPI_Send(out[i], LENGTH, MPI_BYTE, rank, 1, WORLD);
    receive_flood(rank);
}

/* However long its receiver waits for something else. */
static void a_synchronous_send_is_never_buffered(void)
{
    MPI_Request synchronous = MPI_REQUEST_NULL;
    int is_done = 0;
    if (rank == 0) {
        start_flood(last);
        MPI_Issend(out[0], LENGTH, MPI_BYTE, last, 3, WORLD, &synchronous);
        MPI_Waitall(COUNT, requests, MPI_STATUSES_IGNORE);
        MPI_Test(&synchronous, &is_done, MPI_STATUS_IGNORE);
    }
    CHECK(!is_done);
    MPI_Barrier(WORLD);
    if (rank == last) {
        receive_flood(0);
        MPI_Recv(in, LENGTH, MPI_BYTE, 0, 3, WORLD, MPI_STATUS_IGNORE);
    }
    MPI_Wait(&synchronous, MPI_STATUS_IGNORE);
}

int main(void)
{
    MPI_Init(NULL, NULL);
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    rank = world_rank();
    last = world_size() - 1;
    for (int i = 0; i < COUNT; i++)
        pattern_fill(out[i], LENGTH, i);
    is_bounded("first");
    grows_behind_a_barrier(true);
    grows_behind_a_barrier(false);
    grows_behind_a_probing_loop();
    grows_for_a_rank_that_sends_to_itself();
    a_synchronous_send_is_never_buffered();
    /* These use up whatever was granted and never needed. */
    for (int i = 0; i < 2 * COUNT && (rank == 0 || rank == last); i++)
        MPI_Sendrecv(out[0], LENGTH, MPI_BYTE, last - rank, 4, in, LENGTH, MPI_BYTE, last - rank, 4,
                     WORLD, MPI_STATUS_IGNORE);
    is_bounded("again");

    MPI_Request freed = MPI_REQUEST_NULL;
    if (rank == 0) {
        pattern_fill(in, LARGE, 7);
        MPI_Isend(in, LARGE, MPI_BYTE, last, 5, WORLD, &freed);
    } else if (rank == last) {
        MPI_Irecv(in, LARGE, MPI_BYTE, 0, 5, WORLD, &freed);
    }
    if (freed != MPI_REQUEST_NULL)
        MPI_Request_free(&freed);
    MPI_Finalize();
    if (rank == last)
        pattern_check(in, LARGE, 7);
    return 0;
}
