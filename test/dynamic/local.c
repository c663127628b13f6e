/* Messages between two jobs on one machine, which go through shared memory and need no UCX. Each
 * rank of the parents has the child of the same rank as its partner. */
// test: ranks=2 layouts=shm wrong=buffering
// test: ranks=1 abis=mpich env=SLUICE_CHANNELS=shm,SLUICE_SPIN_TIME=0,SLUICE_YIELD_TIME=0 wrong=buffering
// test: ranks=1 abis=mpich env=SLUICE_PROGRESS_THREAD=1 wrong=buffering
#include <dlfcn.h>

#include "support/pattern.h"
#include "support/signal_file.h"

enum { LONGEST = 7000000, OVER_A_RING = 24 << 20 };

static MPI_Comm other;
static int partner;
static bool is_child;
static char *out, *in;

static const char *file_of(const char *event)
{
    static char name[64];
    snprintf(name, sizeof name, "%s-%d", event, partner);
    return name;
}

/* Each makes the first call to the other while that one is outside MPI. */
static void both_call_at_once(void)
{
    int number = is_child;
    signal_give(file_of(is_child ? "child is here" : "parent is here"));
    signal_await(file_of(is_child ? "parent is here" : "child is here"));
    MPI_Sendrecv_replace(&number, 1, MPI_INT, partner, 0, partner, 0, other, MPI_STATUS_IGNORE);
    CHECK_EQ(number, !is_child);
}

static void all_lengths_both_ways(void)
{
    for (int length = 0; length <= LONGEST; length = 3 * length + 1) {
        MPI_Status status;
        pattern_fill(out, length, length + is_child);
        MPI_Sendrecv(out, length, MPI_BYTE, partner, 0, in, LONGEST, MPI_BYTE, MPI_ANY_SOURCE, 0,
                     other, &status);
        CHECK_EQ(bytes_in(&status), length);
        pattern_check(in, length, length + !is_child);
    }
}

static void scattered(void)
{
    enum { COUNT = 1000000 };
    MPI_Datatype every_third;
    MPI_Type_vector(COUNT, 1, 3, MPI_BYTE, &every_third);
    MPI_Type_commit(&every_third);
    pattern_fill(out, LONGEST, is_child);
    MPI_Sendrecv(out, 1, every_third, partner, 0, in, COUNT, MPI_BYTE, partner, 0, other,
                 MPI_STATUS_IGNORE);
    for (size_t i = 0; i < COUNT; i++)
        CHECK_EQ((unsigned char)in[i], pattern_byte(!is_child, 3 * i));
    MPI_Type_free(&every_third);
}

/* They complete while the receiver is outside MPI, and arrive while the sender is. */
static void short_sends_need_no_help(void)
{
    enum { MESSAGES = 20000 };
    if (is_child) {
        for (int i = 0; i < MESSAGES; i++)
            MPI_Send(&i, 1, MPI_INT, partner, 0, other);
        signal_give(file_of("sent"));
        signal_await(file_of("received"));
        return;
    }
    signal_await(file_of("sent"));
    for (int i = 0, number; i < MESSAGES; i++) {
        MPI_Recv(&number, 1, MPI_INT, partner, 0, other, MPI_STATUS_IGNORE);
        CHECK_EQ(number, i);
    }
    signal_give(file_of("received"));
}

/* Nearly all that the default credit allows arrives, though the sender tests no request. */
static void nonblocking_sends_need_no_help(int count, int length)
{
    char sent[32], received[32];
    snprintf(sent, sizeof sent, "sent %d", length);
    snprintf(received, sizeof received, "received %d", length);
    if (is_child) {
        MPI_Request *requests = allocate(count * sizeof *requests);
        for (size_t i = 0; i < (size_t)count; i++) {
            pattern_fill(out + i * length, length, i);
            MPI_Isend(out + i * length, length, MPI_BYTE, partner, 0, other, &requests[i]);
        }
        signal_give(file_of(sent));
        signal_await(file_of(received));
        MPI_Waitall(count, requests, MPI_STATUSES_IGNORE);
        free(requests);
        return;
    }
    signal_await(file_of(sent));
    for (int i = 0; i < count; i++) {
        MPI_Recv(in, length, MPI_BYTE, partner, 0, other, MPI_STATUS_IGNORE);
        pattern_check(in, length, i);
    }
    signal_give(file_of(received));
}

/* The long message has been matched, and fills its part of the ring when the short ones start. */
static void short_sends_overtake_a_long_one(void)
{
    char *buffer = allocate(OVER_A_RING);
    MPI_Request request;
    if (is_child) {
        pattern_fill(buffer, OVER_A_RING, 1);
        MPI_Isend(buffer, OVER_A_RING, MPI_BYTE, partner, 1, other, &request);
        MPI_Recv(NULL, 0, MPI_BYTE, partner, 2, other, MPI_STATUS_IGNORE);
    } else {
        MPI_Probe(partner, 1, other, MPI_STATUS_IGNORE);
        MPI_Irecv(buffer, OVER_A_RING, MPI_BYTE, partner, 1, other, &request);
        MPI_Send(NULL, 0, MPI_BYTE, partner, 2, other);
    }
    nonblocking_sends_need_no_help(600, 8000);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    pattern_check(buffer, OVER_A_RING, 1);
    free(buffer);
}

/* Messages of several pieces, to a receiver that comes late. */
static void receiver_comes_late(void)
{
    enum { MESSAGES = 60, LENGTH = 100001 };
    MPI_Request requests[MESSAGES];
    if (is_child) {
        for (size_t i = 0; i < MESSAGES; i++) {
            pattern_fill(out + i * LENGTH, LENGTH, i);
            MPI_Isend(out + i * LENGTH, LENGTH, MPI_BYTE, partner, 0, other, &requests[i]);
        }
        signal_give(file_of("full"));
        MPI_Waitall(MESSAGES, requests, MPI_STATUSES_IGNORE);
        return;
    }
    signal_await(file_of("full"));
    usleep(30000);
    for (int i = 0; i < MESSAGES; i++) {
        MPI_Recv(in, LENGTH, MPI_BYTE, partner, 0, other, MPI_STATUS_IGNORE);
        pattern_check(in, LENGTH, i);
    }
}

static void window_of_both_jobs(void)
{
    MPI_Comm all;
    MPI_Win window;
    int rank, size, cells[2] = {-1, 0};
    MPI_Intercomm_merge(other, is_child, &all);
    MPI_Comm_rank(all, &rank);
    MPI_Comm_size(all, &size);
    MPI_Win_create(cells, sizeof cells, sizeof *cells, MPI_INFO_NULL, all, &window);
    MPI_Win_fence(0, window);
    MPI_Put(&rank, 1, MPI_INT, (rank + 1) % size, 0, 1, MPI_INT, window);
    for (int target = 0, one = 1; target < size; target++) {
        MPI_Accumulate(&one, 1, MPI_INT, target, 1, 1, MPI_INT, MPI_SUM, window);
        MPI_Win_fence(0, window);
    }
    CHECK_EQ(cells[0], (rank + size - 1) % size);
    CHECK_EQ(cells[1], size);
    MPI_Win_free(&window);
    MPI_Comm_free(&all);
}

/* The parent first hears that the child has gone, and still gets what that had sent. */
static void last_words_outlive_their_sender(void)
{
    int word = 42;
    if (is_child) {
        MPI_Send(&word, 1, MPI_INT, partner, 1, other);
        return;
    }
    MPI_Comm_set_errhandler(other, MPI_ERRORS_RETURN);
    CHECK_ERROR(MPI_Recv(&word, 1, MPI_INT, partner, 2, other, MPI_STATUS_IGNORE),
                MPI_ERR_PROC_ABORTED, "of another job is lost");
    word = 0;
    CHECK_EQ(MPI_Recv(&word, 1, MPI_INT, partner, 1, other, MPI_STATUS_IGNORE), MPI_SUCCESS);
    CHECK_EQ(word, 42);
    CHECK_ERROR(MPI_Send(&word, 1, MPI_INT, partner, 0, other), MPI_ERR_PROC_ABORTED, "is lost");
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_get_parent(&other);
    is_child = other != MPI_COMM_NULL;
    partner = world_rank();
    if (!is_child)
        MPI_Comm_spawn(argv[0], MPI_ARGV_NULL, world_size(), MPI_INFO_NULL, 0, MPI_COMM_WORLD,
                       &other, MPI_ERRCODES_IGNORE);
    out = allocate(LONGEST);
    in = allocate(LONGEST);
    /* Either can be the first use of a link. */
    if (partner == 0)
        nonblocking_sends_need_no_help(850, 8192);
    both_call_at_once();
    all_lengths_both_ways();
    scattered();
    short_sends_need_no_help();
    nonblocking_sends_need_no_help(50, 100000);
    short_sends_overtake_a_long_one();
    receiver_comes_late();
    window_of_both_jobs();
    last_words_outlive_their_sender();
    CHECK(!dlopen("libucs.so.0", RTLD_NOW | RTLD_NOLOAD));
    free(out);
    free(in);
    MPI_Comm_free(&other);
    return MPI_Finalize();
}
