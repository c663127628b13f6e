/* Seeded messages of every size, mode and layout, taken with wildcards and probes while collectives
 * run, through tiny rings and with little credit. Every byte is checked, and so is the order. */
// test: ranks=4 abis=mpich env=SLUICE_RING_SIZE=1k,SLUICE_LANE_SIZE=4k,SLUICE_EAGER_CREDIT=3k,SLUICE_EAGER_LIMIT=2000,SLUICE_NETWORK_EAGER_LIMIT=2000
// test: ranks=3 abis=standard layouts=mixed
#include "support/pattern.h"

enum { ROUNDS = 60, A_ROUND = 48, TAGS = 3, LARGEST = 1 << 17, BLOCK = 3, GUARD = 0xa5 };

typedef struct message {
    int from, to, tag, length;
    unsigned id;
    bool is_taken;
} message;

/* Scattered data has a hole after each block. */
typedef struct buffer {
    unsigned char *memory;
    MPI_Datatype type;
    bool is_scattered;
} buffer;

static uint64_t common_seed = 8, own_seed;
static message messages[A_ROUND];
static MPI_Comm comm;
static int rank, size;

static size_t place_of(const buffer *held, size_t i)
{
    return held->is_scattered ? i + i / BLOCK : i;
}

static buffer buffer_new(int length)
{
    buffer made = {.is_scattered = random_below(&own_seed, 3) == 0};
    made.memory = memset(allocate(place_of(&made, length) + 1), GUARD, place_of(&made, length) + 1);
    MPI_Type_vector(length / BLOCK, BLOCK, BLOCK + made.is_scattered, MPI_BYTE, &made.type);
    MPI_Type_commit(&made.type);
    return made;
}

static void buffer_free(buffer *held)
{
    MPI_Type_free(&held->type);
    free(held->memory);
}

static void plan(int round)
{
    for (int i = 0; i < A_ROUND; i++) {
        message *m = &messages[i];
        *m = (message){.id = round * A_ROUND + i, .from = random_below(&common_seed, size)};
        m->to = random_below(&common_seed, size);
        m->tag = random_below(&common_seed, TAGS);
        const int bound = LARGEST >> random_below(&common_seed, 15);
        m->length = random_below(&common_seed, bound) / BLOCK * BLOCK;
    }
}

static buffer start_send(const message *m, MPI_Request *request)
{
    const buffer out = buffer_new(m->length);
    for (int i = 0; i < m->length; i++)
        out.memory[place_of(&out, i)] = pattern_byte(m->id, i);
    const int mode = random_below(&own_seed, 4);
    (mode == 0   ? MPI_Issend
     : mode == 1 ? MPI_Ibsend
                 : MPI_Isend)(out.memory, 1, out.type, m->to, m->tag, comm, request);
    return out;
}

/* A receive must get the first message of its sender that fits it and that no earlier one got. */
static void check_received(buffer *in, int tag, const MPI_Status *status)
{
    message *m = messages;
    while (m->is_taken || m->to != rank || m->from != status->MPI_SOURCE ||
           (tag != MPI_ANY_TAG && m->tag != tag))
        CHECK(++m < messages + A_ROUND);
    m->is_taken = true;
    CHECK_EQ(status->MPI_TAG, m->tag);
    CHECK_EQ(bytes_in(status), m->length);
    for (int i = 0; i < m->length; i++) {
        CHECK_EQ(in->memory[place_of(in, i)], pattern_byte(m->id, i));
        if (in->is_scattered && i % BLOCK == BLOCK - 1)
            CHECK_EQ(in->memory[place_of(in, i) + 1], GUARD);
    }
    CHECK_EQ(in->memory[place_of(in, m->length)], GUARD);
    buffer_free(in);
}

static void receive_like(const message *m)
{
    const int source = random_below(&own_seed, 2) ? MPI_ANY_SOURCE : m->from;
    const int tag = random_below(&own_seed, 2) ? MPI_ANY_TAG : m->tag;
    const int way = random_below(&own_seed, 3);
    MPI_Status status;
    MPI_Message matched;
    if (way == 0)
        MPI_Probe(source, tag, comm, &status);
    else if (way == 1)
        MPI_Mprobe(source, tag, comm, &matched, &status);
    buffer in = buffer_new(way == 2 ? LARGEST : bytes_in(&status));
    if (way == 0)
        MPI_Recv(in.memory, 1, in.type, status.MPI_SOURCE, status.MPI_TAG, comm, &status);
    else if (way == 1)
        MPI_Mrecv(in.memory, 1, in.type, &matched, &status);
    else
        MPI_Recv(in.memory, 1, in.type, source, tag, comm, &status);
    CHECK(source == MPI_ANY_SOURCE || source == status.MPI_SOURCE);
    check_received(&in, tag, &status);
}

static void receive_the_rest(void)
{
    for (int i = A_ROUND - 1; i >= 0; i--)
        while (messages[i].to == rank && !messages[i].is_taken)
            receive_like(&messages[i]);
}

typedef struct posted {
    buffer in;
    int tag;
    MPI_Request request;
} posted;

/* The exact ones come first, so that no wildcard takes the message that one of them needs. */
static int post_receives(posted receives[A_ROUND])
{
    int count = 0, wildcards = 0;
    for (int i = A_ROUND - 1; i >= 0 || wildcards-- > 0; i--) {
        if (i >= 0 && messages[i].to != rank)
            continue;
        const int choice = i >= 0 ? random_below(&own_seed, 4) : 0;
        wildcards += choice == 1;
        if (choice != 0)
            continue;
        posted *next = &receives[count++];
        *next = (posted){.in = buffer_new(LARGEST), .tag = i >= 0 ? messages[i].tag : MPI_ANY_TAG};
        MPI_Irecv(next->in.memory, 1, next->in.type, i >= 0 ? messages[i].from : MPI_ANY_SOURCE,
                  next->tag, comm, &next->request);
    }
    return count;
}

static void exchange_messages(void)
{
    posted receives[A_ROUND];
    buffer outs[A_ROUND];
    MPI_Request sends[A_ROUND];
    const int receive_count = post_receives(receives);
    int send_count = 0;
    for (int i = 0; i < A_ROUND; i++)
        if (messages[i].from == rank) {
            outs[send_count] = start_send(&messages[i], &sends[send_count]);
            send_count++;
        }
    if (random_below(&common_seed, 2))
        MPI_Barrier(comm);
    for (int i = 0; i < receive_count; i++) {
        MPI_Status status;
        MPI_Wait(&receives[i].request, &status);
        check_received(&receives[i].in, receives[i].tag, &status);
    }
    receive_the_rest();
    for (int i = 0; i < send_count; i++) {
        MPI_Wait(&sends[i], MPI_STATUS_IGNORE);
        buffer_free(&outs[i]);
    }
}

static void run_round(int round)
{
    const int count = 1 + random_below(&common_seed, 1 << random_below(&common_seed, 14));
    int *sums = allocate(count * sizeof *sums);
    char *told = allocate(count);
    MPI_Request collectives[2];
    for (int i = 0; i < count; i++)
        sums[i] = rank + i;
    if (rank == round % size)
        pattern_fill(told, count, round);
    MPI_Iallreduce(MPI_IN_PLACE, sums, count, MPI_INT, MPI_SUM, comm, &collectives[0]);
    MPI_Ibcast(told, count, MPI_BYTE, round % size, comm, &collectives[1]);
    plan(round);
    exchange_messages();
    MPI_Waitall(2, collectives, MPI_STATUSES_IGNORE);
    for (int i = 0; i < count; i++)
        CHECK_EQ(sums[i], size * i + size * (size - 1) / 2);
    pattern_check(told, count, round);
    free(sums), free(told);
}

int main(int argc, char **argv)
{
    MPI_Init(NULL, NULL);
    const int rounds = argc > 1 ? (int)strtol(argv[1], NULL, 10) : ROUNDS;
    rank = world_rank(), size = world_size(), own_seed = rank;
    MPI_Buffer_attach(MPI_BUFFER_AUTOMATIC, 0);
    /* The sums keep all ranks within two rounds, and these keep the two rounds' messages apart. */
    MPI_Comm comms[2] = {MPI_COMM_WORLD};
    MPI_Comm_dup(MPI_COMM_WORLD, &comms[1]);
    for (int round = 0; round < rounds; round++) {
        comm = comms[round % 2];
        run_round(round);
    }
    MPI_Comm_free(&comms[1]);
    return MPI_Finalize();
}
