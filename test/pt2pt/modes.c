/* What each mode of sending promises, and the calls that send and receive at once. */
// test: ranks=2
#include "support/pattern.h"

#define WORLD MPI_COMM_WORLD
enum { LARGE = 700001 };

static const int lengths[] = {0, 1, 40, 41, 1064, 1065, 4097, 65536, 65537, LARGE};
static char out[LARGE], in[LARGE];
static int rank, other;

static void receive_and_check(int length, unsigned id)
{
    MPI_Status status;
    memset(in, 0, length);
    MPI_Recv(in, LARGE, MPI_BYTE, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &status);
    CHECK(status.MPI_SOURCE == other && status.MPI_TAG == 3 && bytes_in(&status) == length);
    pattern_check(in, length, id);
}

static void blocking_modes(int length)
{
    int (*const sends[])(const void *, int, MPI_Datatype, int, int,
                         MPI_Comm) = {MPI_Send, MPI_Ssend, MPI_Bsend};
    for (int mode = 0; mode < COUNT_OF(sends); mode++) {
        pattern_fill(out, length, mode);
        if (rank == 0)
            sends[mode](out, length, MPI_BYTE, other, 3, WORLD);
        else
            receive_and_check(length, mode);
    }
}

static void ready_mode(int length)
{
    for (int form = 0; form < 3; form++) {
        MPI_Request receive, send = MPI_REQUEST_NULL;
        MPI_Irecv(in, length, MPI_BYTE, other, 4, WORLD, &receive);
        MPI_Barrier(WORLD);
        pattern_fill(out, length, rank + form);
        if (form == 0)
            MPI_Rsend(out, length, MPI_BYTE, other, 4, WORLD);
        else
            (form == 1 ? MPI_Irsend : MPI_Rsend_init)(out, length, MPI_BYTE, other, 4, WORLD,
                                                      &send);
        if (form == 2)
            MPI_Start(&send);
        MPI_Wait(&send, MPI_STATUS_IGNORE);
        MPI_Wait(&receive, MPI_STATUS_IGNORE);
        pattern_check(in, length, other + form);
        if (form == 2)
            MPI_Request_free(&send);
    }
}

static void synchronous_waits_for_its_receive(int length)
{
    MPI_Request request;
    int done;
    pattern_fill(out, length, rank);
    MPI_Issend(out, length, MPI_BYTE, other, 3, WORLD, &request);
    MPI_Probe(other, 3, WORLD, MPI_STATUS_IGNORE);
    MPI_Barrier(WORLD);
    MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    CHECK(!done);
    MPI_Barrier(WORLD);
    receive_and_check(length, other);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void exchanges(int length)
{
    MPI_Status status;
    MPI_Request request;
    pattern_fill(out, length, rank);
    MPI_Sendrecv(out, length, MPI_BYTE, other, 5, in, LARGE, MPI_BYTE, other, 5, WORLD, &status);
    pattern_check(in, bytes_in(&status), other);
    MPI_Sendrecv_replace(in, length, MPI_BYTE, other, 5, other, 5, WORLD, &status);
    pattern_check(in, length, rank);
    MPI_Isendrecv_replace(in, length, MPI_BYTE, other, 5, other, 5, WORLD, &request);
    MPI_Wait(&request, &status);
    pattern_check(in, length, other);
    MPI_Isendrecv(out, length, MPI_BYTE, rank, 6, in, LARGE, MPI_BYTE, rank, 6, WORLD, &request);
    MPI_Wait(&request, &status);
    CHECK(status.MPI_SOURCE == rank && status.MPI_TAG == 6 && bytes_in(&status) == length);
    pattern_check(in, length, rank);
}

static void check_null_status(const MPI_Status *status)
{
    CHECK(status->MPI_SOURCE == MPI_PROC_NULL && status->MPI_TAG == MPI_ANY_TAG);
    CHECK_EQ(bytes_in(status), 0);
}

static void null_process(void)
{
    MPI_Status status;
    MPI_Message message;
    MPI_Request request;
    int found;
    MPI_Ssend(out, 9, MPI_BYTE, MPI_PROC_NULL, 0, WORLD);
    MPI_Recv(NULL, 0, MPI_DATATYPE_NULL, MPI_PROC_NULL, 0, WORLD, &status);
    check_null_status(&status);
    MPI_Improbe(MPI_PROC_NULL, 0, WORLD, &found, &message, &status);
    CHECK(found && message == MPI_MESSAGE_NO_PROC);
    MPI_Mrecv(in, 9, MPI_BYTE, &message, &status);
    CHECK(message == MPI_MESSAGE_NULL);
    check_null_status(&status);
    MPI_Recv_init(in, 9, MPI_BYTE, MPI_PROC_NULL, 0, WORLD, &request);
    for (int i = 0; i < 2; i++) {
        MPI_Start(&request);
        MPI_Wait(&request, &status);
        check_null_status(&status);
    }
    MPI_Request_free(&request);
}

/* A communicator's own buffer comes before the process's, and bounds what may be under way. */
static void buffers(void)
{
    static char space[LARGE + MPI_BSEND_OVERHEAD];
    MPI_Request flush;
    void *address;
    int size, done;
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_attach_buffer(WORLD, space, sizeof space);
    CHECK_ERROR(MPI_Comm_attach_buffer(WORLD, space, 1), MPI_ERR_BUFFER, "already attached");
    pattern_fill(out, LARGE, 9);
    CHECK_EQ(MPI_Bsend(out, LARGE, MPI_BYTE, rank, 3, WORLD), MPI_SUCCESS);
    CHECK_ERROR(MPI_Bsend(out, LARGE, MPI_BYTE, rank, 3, WORLD), MPI_ERR_BUFFER, "700001 bytes");
    memset(out, 0, LARGE);
    MPI_Comm_iflush_buffer(WORLD, &flush);
    MPI_Test(&flush, &done, MPI_STATUS_IGNORE);
    CHECK(!done);
    MPI_Recv(in, LARGE, MPI_BYTE, rank, 3, WORLD, MPI_STATUS_IGNORE);
    pattern_check(in, LARGE, 9);
    MPI_Wait(&flush, MPI_STATUS_IGNORE);
    MPI_Comm_flush_buffer(WORLD);
    MPI_Comm_detach_buffer(WORLD, &address, &size);
    CHECK(address == space && size == sizeof space);
    MPI_Buffer_iflush(&flush);
    MPI_Wait(&flush, MPI_STATUS_IGNORE);
    MPI_Buffer_flush();
    MPI_Buffer_detach(&address, &size);
    CHECK(address == MPI_BUFFER_AUTOMATIC);
    CHECK_ERROR(MPI_Bsend(out, 1, MPI_BYTE, rank, 3, WORLD), MPI_ERR_BUFFER, "no buffer");
}

int main(void)
{
    MPI_Init(NULL, NULL);
    rank = world_rank();
    other = 1 - rank;
    MPI_Buffer_attach(MPI_BUFFER_AUTOMATIC, 0);
    for (int i = 0; i < COUNT_OF(lengths); i++) {
        blocking_modes(lengths[i]);
        ready_mode(lengths[i]);
        synchronous_waits_for_its_receive(lengths[i]);
        exchanges(lengths[i]);
    }
    null_process();
    buffers();
    return MPI_Finalize();
}
