/* Large messages as between distant cores: through memory, and straight to a buffer that recurs. */
// test: ranks=2 layouts=shm abis=mpich env=SLUICE_BYPASS_PERCENT=0 timeout=120
#include "support/forbid.h"
#include "support/pattern.h"
#include "support/signal_file.h"

#define WORLD MPI_COMM_WORLD
enum { LENGTH = 300007, BUFFERS = 8, UNTIL_A_TRIAL = 33 };

/* A sender knows a receive buffer by its address, so each part of the test has one of its own. */
static char buffers[BUFFERS][LENGTH + 1];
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

/* The receiver only answers, so the sender moves all that the receive has room for. */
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

static void comes_to_a_trial(char *buffer, int room, bool can_push)
{
    const uint64_t before = bytes_pushed();
    for (int i = 1; i < UNTIL_A_TRIAL; i++)
        send_alone(buffer, room);
    CHECK_EQ(bytes_pushed(), before);
    send_alone(buffer, room);
    send_alone(buffer, room);
    CHECK_EQ(bytes_pushed() > before, rank == 0 && can_push);
}

static void both_at_work(char *buffer, int rounds)
{
    for (int round = 0; round < rounds; round++) {
        const int length = LENGTH - round * 1009;
        message++;
        if (rank == 0) {
            pattern_fill(buffer, (size_t)length, message);
            MPI_Send(buffer, length, MPI_BYTE, 1, 0, WORLD);
        } else {
            MPI_Recv(buffer, LENGTH, MPI_BYTE, 0, 0, WORLD, MPI_STATUS_IGNORE);
            pattern_check(buffer, (size_t)length, message);
        }
    }
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    open_counter();
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    comes_to_a_trial(buffers[0], LENGTH, true);
    comes_to_a_trial(buffers[1], LENGTH - 70001, true);
    for (int i = 2; i < BUFFERS - 1; i++)
        both_at_work(buffers[i], UNTIL_A_TRIAL + 10);
    forbid_system_call(SYS_process_vm_writev);
    comes_to_a_trial(buffers[BUFFERS - 1], LENGTH, false);
    MPI_T_pvar_session_free(&session);
    MPI_T_finalize();
    return MPI_Finalize();
}
