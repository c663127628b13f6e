/* Seeded traffic between all ranks, of every size, mode, layout and kind of memory, with pauses
 * that leave a sender or a receiver away. Every byte is checked, and so is the byte after. */
// test: ranks=2,4
// test: ranks=3 env=SLUICE_RING_SIZE=1k,SLUICE_LANE_SIZE=4k,SLUICE_EAGER_CREDIT=20k,SLUICE_EAGER_LIMIT=5000,SLUICE_NETWORK_EAGER_LIMIT=5000 abis=mpich
// test: ranks=2 env=SLUICE_EAGER_CREDIT=0,SLUICE_SPIN_TIME=0,SLUICE_YIELD_TIME=0 abis=mpich
// test: ranks=3 env=SLUICE_BYPASS_PERCENT=0 abis=mpich layouts=shm
// test: ranks=2 env=SLUICE_KERNEL_COPY=0,SLUICE_EAGER_LIMIT=0 abis=mpich layouts=shm
// test: ranks=2 env=SLUICE_PROGRESS_THREAD=1 abis=mpich
// test: ranks=12 abis=mpich layouts=shm
#include <unistd.h>

#include "support/pattern.h"

enum { ROUNDS = 25, A_ROUND = 16, LARGEST = 1 << 20, BLOCK = 3, GUARD = 0xa5 };

typedef struct end {
    unsigned char *memory;
    MPI_Datatype type;
    bool is_shared, is_scattered, is_persistent;
} end;

typedef struct message {
    int from, to, length, spare, mode;
    unsigned id;
    end out, in;
} message;

static uint64_t seed = 1;

static end plan_end(void)
{
    end side = {.is_shared = random_below(&seed, 3) == 0};
    side.is_scattered = random_below(&seed, 4) == 0;
    side.is_persistent = random_below(&seed, 4) == 0;
    return side;
}

static message plan(unsigned id)
{
    message m = {.id = id, .from = random_below(&seed, world_size())};
    m.to = random_below(&seed, world_size());
    const int bound = LARGEST >> random_below(&seed, 18);
    m.length = random_below(&seed, bound) / BLOCK * BLOCK;
    m.spare = random_below(&seed, 2) * BLOCK;
    m.mode = random_below(&seed, 3);
    m.out = plan_end();
    m.in = plan_end();
    return m;
}

/* Scattered data has a hole after each block. */
static size_t place_of(const end *side, size_t i)
{
    return side->is_scattered ? i + i / BLOCK : i;
}

static void open_end(end *side, int length)
{
    const size_t size = place_of(side, length) + 1;
    if (side->is_shared)
        MPI_Alloc_mem((MPI_Aint)size, MPI_INFO_NULL, &side->memory);
    else
        side->memory = allocate(size);
    memset(side->memory, GUARD, size);
    MPI_Type_vector(length / BLOCK, BLOCK, BLOCK + side->is_scattered, MPI_BYTE, &side->type);
    MPI_Type_commit(&side->type);
}

static void close_end(end *side, MPI_Request *request)
{
    if (side->is_persistent)
        MPI_Request_free(request);
    if (side->is_shared)
        MPI_Free_mem(side->memory);
    else
        free(side->memory);
}

static void start_send(message *m, MPI_Request *request)
{
    end *out = &m->out;
    open_end(out, m->length);
    for (int i = 0; i < m->length; i++)
        out->memory[place_of(out, i)] = pattern_byte(m->id, i);
    if (out->is_persistent) {
        (m->mode == 0 ? MPI_Send_init
         : m->mode == 1
             ? MPI_Ssend_init
             : MPI_Bsend_init)(out->memory, 1, out->type, m->to, 7, MPI_COMM_WORLD, request);
        MPI_Start(request);
    } else {
        (m->mode == 0   ? MPI_Isend
         : m->mode == 1 ? MPI_Issend
                        : MPI_Ibsend)(out->memory, 1, out->type, m->to, 7, MPI_COMM_WORLD, request);
    }
    MPI_Type_free(&out->type);
}

static void start_receive(message *m, MPI_Request *request)
{
    end *in = &m->in;
    open_end(in, m->length + m->spare);
    (in->is_persistent ? MPI_Recv_init : MPI_Irecv)(
        in->memory, 1, in->type, m->from, m->spare ? MPI_ANY_TAG : 7, MPI_COMM_WORLD, request);
    if (in->is_persistent)
        MPI_Start(request);
    MPI_Type_free(&in->type);
}

static void check_received(const message *m, const MPI_Status *status)
{
    CHECK_EQ(bytes_in(status), m->length);
    CHECK_EQ(status->MPI_SOURCE, m->from);
    for (int i = 0; i < m->length; i++) {
        CHECK_EQ(m->in.memory[place_of(&m->in, i)], pattern_byte(m->id, i));
        if (m->in.is_scattered && i % BLOCK == BLOCK - 1)
            CHECK_EQ(m->in.memory[place_of(&m->in, i) + 1], GUARD);
    }
    CHECK_EQ(m->in.memory[place_of(&m->in, m->length)], GUARD);
}

static void run_round(int round, uint64_t *own_seed)
{
    message messages[A_ROUND];
    MPI_Request sends[A_ROUND], receives[A_ROUND];
    MPI_Status statuses[A_ROUND];
    const int rank = world_rank(), sends_first = random_below(own_seed, 2);
    for (int i = 0; i < A_ROUND; i++) {
        messages[i] = plan(round * A_ROUND + i);
        sends[i] = receives[i] = MPI_REQUEST_NULL;
    }
    for (int pass = 0; pass < 2; pass++) {
        for (int i = 0; i < A_ROUND; i++)
            if (pass != sends_first && messages[i].from == rank)
                start_send(&messages[i], &sends[i]);
            else if (pass == sends_first && messages[i].to == rank)
                start_receive(&messages[i], &receives[i]);
        if (random_below(own_seed, 3) == 0)
            usleep(random_below(own_seed, 1000));
    }
    for (int index = 0; index != MPI_UNDEFINED;) {
        MPI_Waitany(A_ROUND, sends, &index, MPI_STATUS_IGNORE);
        /* A send that is complete must no longer depend on its buffer. */
        if (index != MPI_UNDEFINED) {
            memset(messages[index].out.memory, 0, messages[index].length);
            close_end(&messages[index].out, &sends[index]);
        }
    }
    MPI_Waitall(A_ROUND, receives, statuses);
    for (int i = 0; i < A_ROUND; i++)
        if (messages[i].to == rank) {
            check_received(&messages[i], &statuses[i]);
            close_end(&messages[i].in, &receives[i]);
        }
}

int main(int argc, char **argv)
{
    MPI_Init(NULL, NULL);
    const int rounds = argc > 1 ? (int)strtol(argv[1], NULL, 10) : ROUNDS;
    uint64_t own_seed = world_rank();
    MPI_Buffer_attach(MPI_BUFFER_AUTOMATIC, 0);
    for (int round = 0; round < rounds; round++)
        run_round(round, &own_seed);
    return MPI_Finalize();
}
