/* Right programs that come close to what --check forbids. None may be accused. */
// test: ranks=1,3 env=SLUICE_CHECK=1 abis=mpich,standard,openmpi
// test: ranks=4 env=SLUICE_CHECK=1,SLUICE_EAGER_CREDIT=0 abis=mpich
// test: ranks=2 env=SLUICE_CHECK=1,SLUICE_PROGRESS_THREAD=1 abis=mpich layouts=shm
#include "check/files.h"
#include "support/check.h"

#include <pthread.h>

#define WORLD MPI_COMM_WORLD
#define IGNORE MPI_STATUS_IGNORE

static int rank, size, next, previous;
/* An array of none would make compilers warn of its size. */
static MPI_Status *volatile no_statuses = MPI_STATUSES_IGNORE;

/* Messages of one length but several types, whose receives have all sorts of wildcards and are
 * completed in any order. A receive that took another's note would be accused. */
static void notes_stay_in_step(MPI_Comm comm, uint64_t seed)
{
    enum { MESSAGES = 200, LONG = 20000 };
    const MPI_Datatype types[] = {MPI_INT, MPI_FLOAT, MPI_UNSIGNED};
    int *out = allocate(LONG * sizeof *out), *in = allocate(MESSAGES * LONG * sizeof *in);
    MPI_Request requests[2 * MESSAGES];
    for (int i = 0; i < MESSAGES; i++) {
        const MPI_Datatype type = types[random_below(&seed, 3)];
        const int tag = random_below(&seed, 2), count = random_below(&seed, 4) ? 2 : LONG;
        const int wildcards = random_below(&seed, 4);
        MPI_Irecv(in + i * LONG, count, type, wildcards & 1 ? MPI_ANY_SOURCE : previous,
                  wildcards & 2 ? MPI_ANY_TAG : tag, comm, &requests[2 * i]);
        MPI_Isend(out, count, type, next, tag, comm, &requests[2 * i + 1]);
    }
    for (int i = 0; i < 4 * MESSAGES; i++)
        MPI_Wait(&requests[random_below(&seed, 2 * MESSAGES)], IGNORE);
    MPI_Waitall(2 * MESSAGES, requests, no_statuses);
    free(out), free(in);
}

static void *in_thread(void *comm)
{
    notes_stay_in_step(*(MPI_Comm *)comm, 2);
    MPI_Barrier(*(MPI_Comm *)comm);
    return NULL;
}

static void threads_have_their_own_communicators(void)
{
    MPI_Comm comm;
    pthread_t thread;
    MPI_Comm_dup(WORLD, &comm);
    CHECK(pthread_create(&thread, NULL, in_thread, &comm) == 0);
    notes_stay_in_step(WORLD, 1);
    MPI_Barrier(WORLD);
    CHECK(pthread_join(thread, NULL) == 0);
    MPI_Comm_free(&comm);
}

static void pass_on(int count, MPI_Datatype sent, int room, MPI_Datatype expected)
{
    double out[32] = {0}, in[32];
    MPI_Sendrecv(out, count, sent, next, 0, in, room, expected, previous, 0, WORLD, IGNORE);
}

static void signatures_need_only_start_alike(void)
{
    const MPI_Aint places[] = {0, 8, 16};
    const MPI_Datatype members[] = {MPI_DOUBLE, MPI_INT, MPI_DOUBLE};
    MPI_Datatype three;
    MPI_Type_create_struct(3, (int[]){1, 1, 1}, places, members, &three);
    MPI_Type_commit(&three);
    pass_on(1, three, 2, MPI_DOUBLE_INT);
    pass_on(1, MPI_DOUBLE_INT, 2, three);
    pass_on(3, MPI_INT, 2, MPI_2INT);
    pass_on(0, MPI_INT, 1, MPI_DOUBLE);
    pass_on(1, three, 100, MPI_PACKED);
    pass_on(8, MPI_BYTE, 1, MPI_DOUBLE);
    pass_on(8, MPI_UNSIGNED_CHAR, 1, MPI_DOUBLE);
    pass_on(1, MPI_LONG, 2, sizeof(long) == sizeof(long long) ? MPI_LONG_LONG : MPI_LONG);
    MPI_Type_free(&three);
}

static void buffers_may_interleave(void)
{
    int grid[8][8] = {{0}}, is_done = 0;
    MPI_Datatype column;
    MPI_Type_vector(8, 1, 8, MPI_INT, &column);
    MPI_Type_commit(&column);
    MPI_Request requests[6];
    for (int i = 0; i < 2; i++) {
        MPI_Irecv(&grid[0][i], 1, column, previous, 0, WORLD, &requests[3 * i]);
        MPI_Irecv(grid, 1000, MPI_INT, MPI_PROC_NULL, 0, WORLD, &requests[3 * i + 1]);
        MPI_Isend(&grid[0][2], 1, column, next, 0, WORLD, &requests[3 * i + 2]);
    }
    MPI_Type_free(&column);
    grid[3][3]++;
    while (!is_done)
        MPI_Request_get_status_all(6, requests, &is_done, no_statuses);
    grid[0][2]++;
    MPI_Waitall(6, requests, no_statuses);
}

static void requests_may_be_freed_or_cancelled(void)
{
    int value = 0, got;
    MPI_Request request;
    MPI_Isend(&value, 1, MPI_INT, next, 1, WORLD, &request);
    MPI_Request_free(&request);
    MPI_Recv(&got, 1, MPI_INT, previous, 1, WORLD, IGNORE);
    MPI_Barrier(WORLD);
    value++;

    MPI_Irecv(&got, 1, MPI_FLOAT, previous, 2, WORLD, &request);
    MPI_Cancel(&request);
    MPI_Wait(&request, IGNORE);
    MPI_Issend(&value, 1, MPI_FLOAT, next, 0, WORLD, &request);
    MPI_Cancel(&request);
    MPI_Wait(&request, IGNORE);
    MPI_Barrier(WORLD);
    pass_on(1, MPI_INT, 1, MPI_INT);
}

/* The receiver may be in MPI_Finalize when the message comes. */
static void the_last_send_is_cancelled(void)
{
    MPI_Request request;
    if (rank == 0) {
        MPI_Issend(&rank, 1, MPI_INT, size - 1, 9, WORLD, &request);
        for (int i = 0, is_done; i < 1000; i++)
            MPI_Test(&request, &is_done, IGNORE);
        MPI_Cancel(&request);
        MPI_Wait(&request, IGNORE);
    }
}

/* A test of a collective's request must not wait for the other ranks. */
static void tests_stay_local(void)
{
    int value = 0, is_done = 0;
    MPI_Request request;
    if (rank == 1)
        MPI_Recv(NULL, 0, MPI_INT, 0, 0, WORLD, IGNORE);
    MPI_Ibcast(&value, 1, MPI_INT, 0, WORLD, &request);
    MPI_Test(&request, &is_done, IGNORE);
    if (rank == 0 && size > 1)
        MPI_Send(NULL, 0, MPI_INT, 1, 0, WORLD);
    MPI_Wait(&request, IGNORE);
}

static void accesses_are_ordered_or_apart(void)
{
    int *memory, one = 1, got[2];
    MPI_Win win;
    MPI_Win_allocate(400, sizeof(int), MPI_INFO_NULL, WORLD, &memory, &win);
    memset(memory, 0, 400);
    MPI_Win_fence(MPI_MODE_NOPRECEDE, win);
    MPI_Put(&one, 1, MPI_INT, 0, 2 + rank, 1, MPI_INT, win);
    MPI_Put(&one, 1, MPI_INT, 0, 99, 1, MPI_INT, win);
    MPI_Get(got, 1, MPI_INT, 0, 1, 1, MPI_INT, win);
    MPI_Fetch_and_op(&one, got + 1, MPI_INT, 0, 0, MPI_SUM, win);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, win);

    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, win);
    MPI_Get(got, 1, MPI_INT, 0, 0, 1, MPI_INT, win);
    MPI_Win_flush_local(0, win);
    MPI_Put(got, 1, MPI_INT, 0, 0, 1, MPI_INT, win);
    MPI_Win_unlock(0, win);
    MPI_Barrier(WORLD);

    MPI_Win_lock_all(0, win);
    if (rank > 0)
        MPI_Recv(NULL, 0, MPI_INT, previous, 0, WORLD, IGNORE);
    MPI_Put(&rank, 1, MPI_INT, 0, 0, 1, MPI_INT, win);
    MPI_Win_flush(0, win);
    if (next > 0)
        MPI_Send(NULL, 0, MPI_INT, next, 0, WORLD);
    for (int turn = 0; turn < size; turn++) {
        MPI_Barrier(WORLD);
        if (turn == rank)
            MPI_Put(&rank, 1, MPI_INT, 0, 0, 1, MPI_INT, win);
        MPI_Win_flush_all(win);
    }
    MPI_Win_unlock_all(win);
    MPI_Win_free(&win);
}

static void add(void *in, void *inout, int *count, MPI_Datatype *type)
{
    char packed[64];
    MPI_Pack(inout, *count, *type, packed, sizeof packed, &(int){0}, MPI_COMM_SELF);
    MPI_Reduce_local(in, inout, *count, *type, MPI_SUM);
}

static void operations_may_call_mpi(void)
{
    int one = 1, sums[2];
    MPI_Op op;
    MPI_Request request;
    MPI_Op_create(add, true, &op);
    MPI_Iallreduce(&one, &sums[0], 1, MPI_INT, op, WORLD, &request);
    MPI_Allreduce(&one, &sums[1], 1, MPI_INT, op, WORLD);
    MPI_Wait(&request, IGNORE);
    CHECK(sums[0] == size && sums[1] == size);
    MPI_Op_free(&op);
}

/* Rank 0 has completed the broadcast, and makes no call until the others have too. */
static void a_completed_collective_needs_no_progress(void)
{
    int value = rank, is_done = 0;
    char name[32];
    MPI_Request request;
    MPI_Barrier(WORLD);
    if (rank > 0)
        MPI_Recv(NULL, 0, MPI_INT, 0, 0, WORLD, IGNORE);
    MPI_Ibcast(&value, 1, MPI_INT, 0, WORLD, &request);
    if (rank == 0) {
        for (int i = 0; i < 100; i++)
            MPI_Test(&request, &is_done, IGNORE);
        CHECK(size == 1 || !is_done);
        for (int other = 1; other < size; other++)
            MPI_Send(NULL, 0, MPI_INT, other, 0, WORLD);
        while (!is_done)
            MPI_Test(&request, &is_done, IGNORE);
    }
    MPI_Wait(&request, IGNORE);
    CHECK_EQ(value, 0);
    /* A network may need the sender's progress for bytes that it has already taken. */
    if (getenv("SLUICE_CHANNELS") || getenv("SLUICE_PRETEND_NODES"))
        return;
    for (int other = 1; other < size; other++) {
        snprintf(name, sizeof name, "done%d", other);
        if (rank == other)
            make_file(name);
        if (rank == 0)
            await_file(name);
    }
}

static void starts_may_come_in_any_order(MPI_Comm comm)
{
    int ones[2] = {1, 1}, sums[2];
    MPI_Request requests[2];
    for (int i = 0; i < 2; i++)
        MPI_Allreduce_init(&ones[i], &sums[i], 1, MPI_INT, i ? MPI_SUM : MPI_MAX, comm,
                           MPI_INFO_NULL, &requests[i]);
    for (int turn = 0; turn < 5; turn++) {
        MPI_Start(&requests[rank % 2]);
        MPI_Start(&requests[1 - rank % 2]);
        MPI_Waitall(2, requests, no_statuses);
        CHECK(sums[0] == 1 && sums[1] >= 1);
    }
    MPI_Request_free(&requests[0]);
    MPI_Request_free(&requests[1]);
}

static void persistent_collectives_repeat(void)
{
    MPI_Comm half, both;
    starts_may_come_in_any_order(WORLD);
    if (size == 1)
        return;
    MPI_Comm_split(WORLD, rank > 0, 0, &half);
    MPI_Intercomm_create(half, 0, WORLD, !rank, 0, &both);
    starts_may_come_in_any_order(both);
    MPI_Comm_free(&both);
    MPI_Comm_free(&half);
}

static void accesses_touch_only_what_moves(void)
{
    int *memory, got[8];
    MPI_Win win;
    MPI_Datatype spaced;
    MPI_Type_vector(4, 1, 2, MPI_INT, &spaced);
    MPI_Type_commit(&spaced);
    MPI_Win_allocate(400, sizeof(int), MPI_INFO_NULL, WORLD, &memory, &win);
    MPI_Win_fence(0, win);
    MPI_Put(&rank, 1, MPI_INT, 0, rank, 4, MPI_INT, win);
    MPI_Put(&rank, 1, MPI_INT, 0, 50 + rank, 1, spaced, win);
    MPI_Win_fence(0, win);
    MPI_Get(got, 1, spaced, 0, 50 + rank, 1, MPI_INT, win);
    MPI_Get(got + 2, 4, MPI_INT, 0, rank, 1, MPI_INT, win);
    got[4] = 7;
    MPI_Win_fence(0, win);
    CHECK(got[0] == rank && got[2] == rank);
    MPI_Win_free(&win);
    MPI_Type_free(&spaced);
}

/* Rank 1 gets the lock on its own memory only after rank 0 has completed its put. */
static void an_exclusive_lock_orders_others(void)
{
    int *memory;
    MPI_Win win;
    if (size == 1)
        return;
    MPI_Win_allocate(sizeof(int), sizeof(int), MPI_INFO_NULL, WORLD, &memory, &win);
    if (rank == 0) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 1, 0, win);
        MPI_Put(&rank, 1, MPI_INT, 1, 0, 1, MPI_INT, win);
        MPI_Win_flush(1, win);
    }
    MPI_Barrier(WORLD);
    if (rank == 1)
        MPI_Win_lock(MPI_LOCK_SHARED, 1, 0, win);
    if (rank < 2) {
        MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, win);
        MPI_Put(&rank, 1, MPI_INT, 0, 0, 1, MPI_INT, win);
        MPI_Win_unlock(0, win);
        MPI_Win_unlock(1, win);
    }
    MPI_Win_free(&win);
}

/* The receives take the cancelled send's note, and leave the last one. */
static void buffered_sends_follow_a_cancelled_one(void)
{
    static char space[1000];
    int got;
    MPI_Request request;
    MPI_Buffer_attach(space, sizeof space);
    MPI_Issend(&rank, 1, MPI_FLOAT, next, 3, WORLD, &request);
    MPI_Bsend(&rank, 1, MPI_INT, next, 3, WORLD);
    MPI_Cancel(&request);
    MPI_Wait(&request, IGNORE);
    MPI_Barrier(WORLD);
    MPI_Recv(&got, 1, MPI_INT, previous, 3, WORLD, IGNORE);
    CHECK_EQ(got, previous);
}

int main(void)
{
    int level;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &level);
    rank = world_rank(), size = world_size();
    next = (rank + 1) % size, previous = (rank + size - 1) % size;
    CHECK_EQ(level, MPI_THREAD_MULTIPLE);
    threads_have_their_own_communicators();
    signatures_need_only_start_alike();
    buffers_may_interleave();
    tests_stay_local();
    accesses_are_ordered_or_apart();
    operations_may_call_mpi();
    a_completed_collective_needs_no_progress();
    persistent_collectives_repeat();
    accesses_touch_only_what_moves();
    an_exclusive_lock_orders_others();
    buffered_sends_follow_a_cancelled_one();
    requests_may_be_freed_or_cancelled();
    the_last_send_is_cancelled();
    return MPI_Finalize();
}
