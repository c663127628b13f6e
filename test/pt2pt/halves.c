/* Large messages of which each side copies half through the kernel. */
// test: ranks=2 layouts=shm abis=mpich env=SLUICE_ONE_COPY_PERCENT=1000,SLUICE_BYPASS_PERCENT=0 wrong=buffering
// test: ranks=2 layouts=shm abis=mpich env=SLUICE_ONE_COPY_PERCENT=1000 wrong=buffering
#include "support/forbid.h"
#include "support/pattern.h"
#include "support/signal_file.h"

#define WORLD MPI_COMM_WORLD
enum { LENGTH = 300007, LONGEST = 2500009, FEW_ROUNDS = 4, MANY_ROUNDS = 64, WINDOW = 6 };

static char buffers[WINDOW][LONGEST + 1];
static int rank;
static unsigned message;
static MPI_T_pvar_session session;
static MPI_T_pvar_handle counter;

static void open_counter(void)
{
    int provided, index, count;
    MPI_T_init_thread(MPI_THREAD_SINGLE, &provided);
    CHECK_EQ(MPI_T_pvar_get_index("bytes_pushed", MPI_T_PVAR_CLASS_COUNTER, &index), MPI_SUCCESS);
    MPI_T_pvar_session_create(&session);
    MPI_T_pvar_handle_alloc(session, index, NULL, &counter, &count);
    MPI_T_pvar_start(session, MPI_T_PVAR_ALL_HANDLES);
}

static uint64_t bytes_pushed(void)
{
    uint64_t bytes;
    CHECK_EQ(MPI_T_pvar_read(session, counter, &bytes), MPI_SUCCESS);
    return bytes;
}

static const char *signal_name(const char *event)
{
    static char name[32];
    snprintf(name, sizeof name, "%s_%u", event, message);
    return name;
}

/* The receiver only answers, so the sender moves the rest of what the receive has room for. */
static void send_alone(char *buffer, int room)
{
    MPI_Request request;
    message++;
    if (rank == 0) {
        pattern_fill(buffer, LENGTH, message);
        signal_await(signal_name("away"));
        MPI_Isend(buffer, LENGTH, MPI_BYTE, 1, 0, WORLD, &request);
        MPI_Send(NULL, 0, MPI_BYTE, 1, 1, WORLD);
        signal_give(signal_name("offered"));
        signal_await(signal_name("answered"));
        CHECK_EQ(MPI_Wait(&request, MPI_STATUS_IGNORE), MPI_SUCCESS);
        signal_give(signal_name("sent"));
        return;
    }
    buffer[room] = 0;
    MPI_Irecv(buffer, room, MPI_BYTE, 0, 0, WORLD, &request);
    signal_give(signal_name("away"));
    signal_await(signal_name("offered"));
    MPI_Recv(NULL, 0, MPI_BYTE, 0, 1, WORLD, MPI_STATUS_IGNORE);
    signal_give(signal_name("answered"));
    signal_await(signal_name("sent"));
    CHECK_EQ(MPI_Wait(&request, MPI_STATUS_IGNORE) == MPI_SUCCESS, room >= LENGTH);
    pattern_check(buffer, (size_t)room, message);
    CHECK_EQ(buffer[room], 0);
}

static void sender_pushes(int room)
{
    const uint64_t before = bytes_pushed();
    send_alone(buffers[0], room);
    CHECK_EQ(bytes_pushed() > before, rank == 0);
}

/* The sender only offers, so the receiver reads its own half and then the sender's. */
static void receive_alone(int length)
{
    MPI_Request request;
    message++;
    if (rank == 0) {
        pattern_fill(buffers[0], (size_t)length, message);
        signal_await(signal_name("away"));
        MPI_Isend(buffers[0], length, MPI_BYTE, 1, 0, WORLD, &request);
        signal_give(signal_name("offered"));
        signal_await(signal_name("received"));
        CHECK_EQ(MPI_Wait(&request, MPI_STATUS_IGNORE), MPI_SUCCESS);
        return;
    }
    signal_give(signal_name("away"));
    signal_await(signal_name("offered"));
    MPI_Recv(buffers[0], length, MPI_BYTE, 0, 0, WORLD, MPI_STATUS_IGNORE);
    pattern_check(buffers[0], (size_t)length, message);
    signal_give(signal_name("received"));
}

/* Messages go both ways, several at a time. */
static void both_at_work(int longest, int rounds)
{
    for (int round = 0; round < rounds; round++, message += WINDOW) {
        const int length = longest - round * 101;
        MPI_Request requests[WINDOW];
        for (int i = 0; i < WINDOW; i++)
            if (i % 2 == rank) {
                pattern_fill(buffers[i], (size_t)length, message + i);
                MPI_Isend(buffers[i], length, MPI_BYTE, !rank, 0, WORLD, &requests[i]);
            } else {
                MPI_Irecv(buffers[i], longest, MPI_BYTE, !rank, 0, WORLD, &requests[i]);
            }
        CHECK_EQ(MPI_Waitall(WINDOW, requests, MPI_STATUSES_IGNORE), MPI_SUCCESS);
        for (int i = 0; i < WINDOW; i++)
            pattern_check(buffers[i], (size_t)length, message + i);
    }
}

/* Each rank has offered its message before it looks at the other's. */
static void exchange(int room)
{
    MPI_Request requests[2];
    message += 2;
    pattern_fill(buffers[0], LENGTH, message - (unsigned)rank);
    buffers[1][room] = 0;
    signal_give(signal_name(rank ? "ready_1" : "ready_0"));
    signal_await(signal_name(rank ? "ready_0" : "ready_1"));
    MPI_Irecv(buffers[1], room, MPI_BYTE, !rank, 0, WORLD, &requests[0]);
    MPI_Isend(buffers[0], LENGTH, MPI_BYTE, !rank, 0, WORLD, &requests[1]);
    CHECK_EQ(MPI_Wait(&requests[0], MPI_STATUS_IGNORE) == MPI_SUCCESS, room >= LENGTH);
    CHECK_EQ(MPI_Wait(&requests[1], MPI_STATUS_IGNORE), MPI_SUCCESS);
    pattern_check(buffers[1], (size_t)room, message - !rank);
    CHECK_EQ(buffers[1][room], 0);
}

/* A receiver whose buffer has holes cannot take part, so all goes through the lane after all. */
static void receiver_declines(void)
{
    MPI_Datatype halves;
    MPI_Type_vector(2, LENGTH, LONGEST + 1, MPI_BYTE, &halves);
    MPI_Type_commit(&halves);
    message += 2;
    if (rank == 0) {
        pattern_fill(buffers[0], LENGTH, message - 1);
        pattern_fill(buffers[0] + LENGTH, LENGTH, message);
        MPI_Send(buffers[0], 2 * LENGTH, MPI_BYTE, 1, 0, WORLD);
    } else {
        MPI_Recv(buffers, 1, halves, 0, 0, WORLD, MPI_STATUS_IGNORE);
        pattern_check(buffers[0], LENGTH, message - 1);
        pattern_check(buffers[1], LENGTH, message);
    }
    MPI_Type_free(&halves);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    open_counter();
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    /* A sender can reach only into a rank that has started. */
    MPI_Barrier(WORLD);
    sender_pushes(LENGTH);
    sender_pushes(LENGTH - 70001);
    receive_alone(LENGTH);
    receiver_declines();
    both_at_work(LENGTH / 3, MANY_ROUNDS);
    both_at_work(LONGEST, FEW_ROUNDS);
    receive_alone(LONGEST);
    exchange(LENGTH);
    exchange(LENGTH - 70001);
    forbid_system_call(SYS_process_vm_writev);
    both_at_work(LENGTH, FEW_ROUNDS);
    forbid_system_call(SYS_process_vm_readv);
    exchange(LENGTH);
    MPI_T_pvar_session_free(&session);
    MPI_T_finalize();
    return MPI_Finalize();
}
