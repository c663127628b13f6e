/* Each mode of sending, and the _c forms of the other calls. Each rank sends to the next. */
// test: ranks=2 layouts=shm
#include "support/check.h"

enum { COUNT = 6, TAG = 5 };

static int out[COUNT], in[COUNT], next, previous;
static char space[COUNT * sizeof(int) + MPI_BSEND_OVERHEAD];

#define OUTGOING out, COUNT, MPI_INT, next, TAG, MPI_COMM_WORLD
#define INCOMING in, COUNT, MPI_INT, previous, TAG, MPI_COMM_WORLD

/* Checks what has come from the previous rank, and makes the next message. */
static void check_and_renew(void)
{
    for (int i = 0; i < COUNT; i++) {
        CHECK_EQ(in[i], out[i] - world_rank() + previous);
        out[i] += 100;
    }
}

/* These two go round a send of any mode, which leaves its request, if it has one, in `sent`. */
static MPI_Request expected, sent;

static void expect_message(void)
{
    sent = MPI_REQUEST_NULL;
    MPI_Recv_init_c(INCOMING, &expected);
    MPI_Start(&expected);
    MPI_Barrier(MPI_COMM_WORLD);
}

static void finish_message(void)
{
    MPI_Wait(&sent, MPI_STATUS_IGNORE);
    MPI_Wait(&expected, MPI_STATUS_IGNORE);
    check_and_renew();
    MPI_Request_free(&expected);
    if (sent != MPI_REQUEST_NULL)
        MPI_Request_free(&sent);
}

/* A macro, because calls through pointers escape abi/called.py. */
#define TEST_MODE(blocking, nonblocking, persistent)                           \
    (expect_message(), blocking(OUTGOING), finish_message(), expect_message(), \
     nonblocking(OUTGOING, &sent), finish_message(), expect_message(),         \
     persistent(OUTGOING, &sent), MPI_Start(&sent), finish_message())

static void check_detached(const void *buffer, MPI_Count size)
{
    CHECK(buffer == space);
    CHECK_EQ(size, sizeof space);
}

static void test_buffers(void)
{
    void *buffer;
    MPI_Count size;
    MPI_Buffer_attach_c(space, sizeof space);
    TEST_MODE(MPI_Bsend, MPI_Ibsend, MPI_Bsend_init);
    MPI_Buffer_detach_c(&buffer, &size);
    check_detached(buffer, size);

    MPI_Comm_attach_buffer_c(MPI_COMM_WORLD, space, sizeof space);
    TEST_MODE(MPI_Bsend_c, MPI_Ibsend_c, MPI_Bsend_init_c);
    MPI_Comm_detach_buffer_c(MPI_COMM_WORLD, &buffer, &size);
    check_detached(buffer, size);

    MPI_Session session;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    MPI_Session_attach_buffer_c(session, space, sizeof space);
    MPI_Session_detach_buffer_c(session, &buffer, &size);
    check_detached(buffer, size);
    MPI_Session_finalize(&session);
}

static void test_exchanges(void)
{
    MPI_Request request;
    MPI_Sendrecv_c(out, COUNT, MPI_INT, next, TAG, INCOMING, MPI_STATUS_IGNORE);
    check_and_renew();
    MPI_Isend_c(OUTGOING, &request);
    MPI_Recv_c(INCOMING, MPI_STATUS_IGNORE);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    check_and_renew();
    MPI_Irecv_c(INCOMING, &request);
    MPI_Send_c(OUTGOING);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    check_and_renew();
    MPI_Isendrecv_c(out, COUNT, MPI_INT, next, TAG, INCOMING, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    check_and_renew();

    memcpy(in, out, sizeof in);
    MPI_Sendrecv_replace_c(in, COUNT, MPI_INT, next, TAG, previous, TAG, MPI_COMM_WORLD,
                           MPI_STATUS_IGNORE);
    check_and_renew();
    memcpy(in, out, sizeof in);
    MPI_Isendrecv_replace_c(in, COUNT, MPI_INT, next, TAG, previous, TAG, MPI_COMM_WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    check_and_renew();
}

static void test_matched(bool blocks)
{
    MPI_Request send, receive = MPI_REQUEST_NULL;
    MPI_Message message;
    MPI_Isend_c(OUTGOING, &send);
    MPI_Mprobe(previous, TAG, MPI_COMM_WORLD, &message, MPI_STATUS_IGNORE);
    if (blocks)
        MPI_Mrecv_c(in, COUNT, MPI_INT, &message, MPI_STATUS_IGNORE);
    else
        MPI_Imrecv_c(in, COUNT, MPI_INT, &message, &receive);
    MPI_Wait(&receive, MPI_STATUS_IGNORE);
    MPI_Wait(&send, MPI_STATUS_IGNORE);
    check_and_renew();
}

static void test_partitioned(void)
{
    MPI_Request send, receive;
    MPI_Psend_init_c(out, 1, COUNT, MPI_INT, next, TAG, MPI_COMM_WORLD, MPI_INFO_NULL, &send);
    MPI_Precv_init_c(in, 1, COUNT, MPI_INT, previous, TAG, MPI_COMM_WORLD, MPI_INFO_NULL, &receive);
    MPI_Start(&receive);
    MPI_Start(&send);
    MPI_Pready(0, send);
    MPI_Wait(&send, MPI_STATUS_IGNORE);
    MPI_Wait(&receive, MPI_STATUS_IGNORE);
    check_and_renew();
    MPI_Request_free(&send);
    MPI_Request_free(&receive);
}

int main(void)
{
    MPI_Init(NULL, NULL);
    next = (world_rank() + 1) % world_size();
    previous = (world_rank() + world_size() - 1) % world_size();
    for (int i = 0; i < COUNT; i++)
        out[i] = 10 * (i + 1) + world_rank();
    TEST_MODE(MPI_Send_c, MPI_Isend_c, MPI_Send_init_c);
    TEST_MODE(MPI_Ssend_c, MPI_Issend_c, MPI_Ssend_init_c);
    TEST_MODE(MPI_Rsend_c, MPI_Irsend_c, MPI_Rsend_init_c);
    TEST_MODE(MPI_Ssend, MPI_Issend, MPI_Ssend_init);
    TEST_MODE(MPI_Rsend, MPI_Irsend, MPI_Rsend_init);
    test_buffers();
    test_exchanges();
    test_matched(true);
    test_matched(false);
    test_partitioned();
    MPI_Finalize();
}
