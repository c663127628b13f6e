/* Random sends, receives, probes and cancellations must match as they do in a model of two lists.
 * All ranks follow one script, and rank 0 receives. Senders take turns, so the order is known. */
// test: ranks=1,3
// test: ranks=3 env=SLUICE_EAGER_CREDIT=2k,SLUICE_RING_SIZE=1k abis=mpich
#include "support/check.h"

enum { STEPS = 60, MOST_EVENTS = STEPS * 200, COMMS = 2, NONE = -1 };

typedef struct event {
    int comm, source, tag;
    bool is_waiting; /* in the model's queue */
    int partner;     /* for a receive: the message that the model gives it */
    int value;
    MPI_Request request;
} event;

static event messages[MOST_EVENTS], receives[MOST_EVENTS];
static int message_count, receive_count, tag_range, rank;
static MPI_Comm comms[COMMS], turns;
static uint64_t seed;

static bool takes(const event *receive, const event *message)
{
    return receive->comm == message->comm &&
           (receive->source == MPI_ANY_SOURCE || receive->source == message->source) &&
           (receive->tag == MPI_ANY_TAG || receive->tag == message->tag);
}

static int oldest_message_for(const event *receive)
{
    for (int i = 0; i < message_count; i++)
        if (messages[i].is_waiting && takes(receive, &messages[i]))
            return i;
    return NONE;
}

static void send_one(int source)
{
    const int id = message_count++;
    event *message = &messages[id];
    *message = (event){random_below(&seed, COMMS), source, 0, true, NONE, id, MPI_REQUEST_NULL};
    message->tag = random_below(&seed, tag_range);
    for (int i = 0; i < receive_count && message->is_waiting; i++)
        if (receives[i].is_waiting && takes(&receives[i], message)) {
            receives[i].is_waiting = message->is_waiting = false;
            receives[i].partner = id;
        }
    const bool is_synchronous = random_below(&seed, 4) == 0;
    if (rank == source)
        (is_synchronous ? MPI_Issend : MPI_Isend)(&message->value, 1, MPI_INT, 0, message->tag,
                                                  comms[message->comm], &message->request);
}

/* The device keeps one peer's envelopes in order, so the last message shows that all have come. */
static void send_some(int count)
{
    const int source = random_below(&seed, world_size());
    if (source != 0 && rank == 0)
        MPI_Send(NULL, 0, MPI_INT, source, 0, turns);
    if (source != 0 && rank == source)
        MPI_Recv(NULL, 0, MPI_INT, 0, 0, turns, MPI_STATUS_IGNORE);
    while (count-- > 0)
        send_one(source);
    if (source != 0 && rank == source)
        MPI_Send(NULL, 0, MPI_INT, 0, 0, turns);
    if (source != 0 && rank == 0)
        MPI_Recv(NULL, 0, MPI_INT, source, 0, turns, MPI_STATUS_IGNORE);
}

static void check_probe(const event *receive)
{
    MPI_Status status;
    int found;
    MPI_Iprobe(receive->source, receive->tag, comms[receive->comm], &found, &status);
    CHECK_EQ(found, receive->partner != NONE);
    if (found) {
        CHECK_EQ(status.MPI_SOURCE, messages[receive->partner].source);
        CHECK_EQ(status.MPI_TAG, messages[receive->partner].tag);
    }
}

static void post(event pattern)
{
    event *receive = &receives[receive_count++];
    *receive = pattern;
    receive->partner = oldest_message_for(receive);
    receive->is_waiting = receive->partner == NONE;
    if (!receive->is_waiting)
        messages[receive->partner].is_waiting = false;
    const bool claims = random_below(&seed, 3) == 0 && !receive->is_waiting;
    if (rank != 0)
        return;
    check_probe(receive);
    if (claims) {
        MPI_Message message;
        MPI_Mprobe(receive->source, receive->tag, comms[receive->comm], &message,
                   MPI_STATUS_IGNORE);
        MPI_Imrecv(&receive->value, 1, MPI_INT, &message, &receive->request);
    } else {
        MPI_Irecv(&receive->value, 1, MPI_INT, receive->source, receive->tag, comms[receive->comm],
                  &receive->request);
    }
}

static void receive_some(int count)
{
    while (count-- > 0) {
        event pattern = {.comm = random_below(&seed, COMMS)};
        pattern.source =
            random_below(&seed, 6) ? random_below(&seed, world_size()) : MPI_ANY_SOURCE;
        pattern.tag = random_below(&seed, 6) ? random_below(&seed, tag_range) : MPI_ANY_TAG;
        post(pattern);
    }
}

static void cancel(event *receive)
{
    receive->is_waiting = false;
    if (rank == 0)
        MPI_Cancel(&receive->request);
}

static void settle(void)
{
    for (int i = 0; i < receive_count; i++)
        cancel(&receives[i]);
    for (int i = 0; i < message_count; i++)
        if (messages[i].is_waiting)
            post((event){messages[i].comm, MPI_ANY_SOURCE, .tag = MPI_ANY_TAG});
    for (int i = 0; rank == 0 && i < receive_count; i++) {
        MPI_Status status;
        int cancelled;
        MPI_Wait(&receives[i].request, &status);
        MPI_Test_cancelled(&status, &cancelled);
        CHECK_EQ(cancelled ? NONE : receives[i].value, receives[i].partner);
    }
    for (int i = 0; i < message_count; i++)
        MPI_Wait(&messages[i].request, MPI_STATUS_IGNORE);
    MPI_Barrier(turns);
}

int main(void)
{
    MPI_Init(NULL, NULL);
    rank = world_rank();
    MPI_Comm_dup(MPI_COMM_WORLD, &turns);
    for (int i = 0; i < COMMS; i++)
        MPI_Comm_dup(MPI_COMM_WORLD, &comms[i]);
    for (tag_range = 1; tag_range <= 1000; tag_range *= 4) {
        seed = tag_range;
        message_count = receive_count = 0;
        for (int step = 0; step < STEPS; step++) {
            const int count = 1 + random_below(&seed, step % 4 ? 8 : 100);
            (random_below(&seed, 2) ? send_some : receive_some)(count);
            if (receive_count > 0)
                cancel(&receives[random_below(&seed, receive_count)]);
        }
        settle();
    }
    for (int i = 0; i < COMMS; i++)
        MPI_Comm_free(&comms[i]);
    MPI_Comm_free(&turns);
    return MPI_Finalize();
}
