/* Small messages reach their receiver while the sender stays out of MPI and has tested none of its
 * requests: the first to a peer, more than any ring or socket holds, and those behind larger ones.
 * The ranks signal through files. */
// test: ranks=2,4 abis=mpich
// test: ranks=7 abis=mpich layouts=shm
// test: ranks=3 abis=mpich layouts=shm env=SLUICE_RING_SIZE=1k,SLUICE_LANE_SIZE=4k
#include "support/pattern.h"
#include "support/signal_file.h"

enum { MOST_MESSAGES = 12000, BYTES_A_PEER = 3 << 20, LARGER = 30000, HUGE = 48 << 20 };

static MPI_Request requests[6 * MOST_MESSAGES];
static char *buffer;

static const char *name(const char *event, int round, int rank)
{
    static char text[40];
    snprintf(text, sizeof text, "%s-%d-%d", event, round, rank);
    return text;
}

/* A `length` of -1 stands for all sorts. The last is always small. */
static int length_of(int message, int count, int length)
{
    uint64_t seed = (uint64_t)message;
    if (length >= 0 || message == count - 1)
        return length >= 0 ? length : 8;
    return random_below(&seed, message % 16 == 0 ? LARGER : 2000);
}

static void send_and_leave(int round, int count, int length)
{
    int started = 0;
    size_t offset = 0;
    for (int i = 0; i < count; i++) {
        const int bytes = length_of(i, count, length);
        pattern_fill(buffer + offset, (size_t)bytes, (unsigned)i);
        for (int rank = 1; rank < world_size(); rank++)
            MPI_Isend(buffer + offset, bytes, MPI_BYTE, rank, i, MPI_COMM_WORLD,
                      &requests[started++]);
        offset += (size_t)bytes;
    }
    CHECK(offset <= BYTES_A_PEER);
    signal_give(name("sent", round, 0));
    for (int rank = 1; rank < world_size(); rank++)
        signal_await(name("received", round, rank));
    MPI_Waitall(started, requests, MPI_STATUSES_IGNORE);
}

static void receive_all(int round, int count, int length, bool is_late)
{
    if (is_late)
        signal_await(name("sent", round, 0));
    for (int i = 0; i < count; i++) {
        MPI_Status status;
        MPI_Recv(buffer, LARGER, MPI_BYTE, 0, MPI_ANY_TAG, MPI_COMM_WORLD, &status);
        CHECK(status.MPI_TAG == i && bytes_in(&status) == length_of(i, count, length));
        pattern_check(buffer, (size_t)bytes_in(&status), (unsigned)i);
    }
    signal_give(name("received", round, world_rank()));
}

static void burst(int count, int length)
{
    static int round;
    for (int is_late = 1; is_late >= 0; is_late--, round++) {
        if (world_rank() == 0)
            send_and_leave(round, count, length);
        else
            receive_all(round, count, length, is_late);
        MPI_Barrier(MPI_COMM_WORLD);
    }
}

/* The sender never stays away for long, but it only ever starts sends, here on a new link. */
static void keep_starting_sends(void)
{
    const int last = world_size() - 1;
    int count = 0;
    if (world_rank() == 1) {
        for (; count < MOST_MESSAGES && access("heard", F_OK) != 0; count++, usleep(200))
            MPI_Isend(NULL, 0, MPI_BYTE, last, 0, MPI_COMM_WORLD, &requests[count]);
        CHECK(count < MOST_MESSAGES);
        MPI_Waitall(count, requests, MPI_STATUSES_IGNORE);
        MPI_Send(NULL, 0, MPI_BYTE, last, 1, MPI_COMM_WORLD);
    }
    for (MPI_Status status = {0}; world_rank() == last && status.MPI_TAG == 0; signal_give("heard"))
        MPI_Recv(NULL, 0, MPI_BYTE, 1, MPI_ANY_TAG, MPI_COMM_WORLD, &status);
}

/* The long message has been matched, and so is under way when the small one starts. */
static void overtake_a_long_transfer(void)
{
    MPI_Request both[2] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL};
    int small = 0;
    if (world_rank() == 0) {
        pattern_fill(buffer, HUGE, 1);
        MPI_Isend(buffer, HUGE, MPI_BYTE, world_size() - 1, 1, MPI_COMM_WORLD, &both[0]);
        MPI_Recv(&small, 1, MPI_INT, world_size() - 1, 2, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        MPI_Isend(&small, 1, MPI_INT, world_size() - 1, 3, MPI_COMM_WORLD, &both[1]);
        signal_await("overtaken");
    } else if (world_rank() == world_size() - 1) {
        MPI_Probe(0, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        MPI_Irecv(buffer, HUGE, MPI_BYTE, 0, 1, MPI_COMM_WORLD, &both[0]);
        MPI_Send(&small, 1, MPI_INT, 0, 2, MPI_COMM_WORLD);
        MPI_Recv(&small, 1, MPI_INT, 0, 3, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        signal_give("overtaken");
    }
    MPI_Waitall(2, both, MPI_STATUSES_IGNORE);
    if (world_rank() == world_size() - 1)
        pattern_check(buffer, HUGE, 1);
}

int main(void)
{
    MPI_Init(NULL, NULL);
    buffer = allocate(HUGE);
    if (world_size() > 2)
        keep_starting_sends();
    burst(1, 8);
    burst(21, 8);
    burst(16, 1000);
    burst(MOST_MESSAGES, 8);
    burst(300, 0);
    burst(350, 8192);
    burst(1000, -1);
    overtake_a_long_transfer();
    free(buffer);
    return MPI_Finalize();
}
