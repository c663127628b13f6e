/* Each way of src/mpid/protocol/way.h is taken and counted, and brings the right bytes to every
 * kind of buffer. The arguments are the ways that a large message must take: from malloc's memory,
 * and from MPI_Alloc_mem's. */
#include "support/counter.h"
#include "support/pattern.h"

enum { SHORT = 1000, LONG = 400003, UNTOUCHED = 0xa5 };
enum Buffer { CONTIGUOUS, SCATTERED, TOO_SHORT, EMPTY, ALLOCATED, BUFFERS };

static const char *const ways[] = {"pipelined", "kernel", "mapped", "rdma"};
static const char *const copies[] = {"bytes_pulled", "bytes_mapped", "bytes_read_by_rdma"};
static unsigned char *plain, *allocated, message[LONG];
static MPI_Datatype every_other;

typedef struct trial {
    const char *way;
    int length;
    enum Buffer from;
    bool is_synchronous;
} trial;

static unsigned char *memory_of(enum Buffer kind)
{
    return kind == ALLOCATED ? allocated : plain;
}

static MPI_Datatype type_of(enum Buffer kind)
{
    return kind == SCATTERED ? every_other : MPI_BYTE;
}

static void send_and_count(trial sent)
{
    meter meters[COUNT_OF(ways)];
    for (int i = 0; i < COUNT_OF(ways); i++) {
        char name[64];
        snprintf(name, sizeof name, "way_%s_messages", ways[i]);
        meters[i] = meter_start(name);
    }
    const meter near = meter_start("shm_eager_messages"),
                far = meter_start("network_eager_messages");
    unsigned char *buffer = memory_of(sent.from);
    for (size_t i = 0; i < (size_t)sent.length; i++)
        buffer[sent.from == SCATTERED ? 2 * i : i] = message[i];
    MPI_Recv(NULL, 0, MPI_BYTE, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    CHECK_EQ((sent.is_synchronous ? MPI_Ssend : MPI_Send)(buffer, sent.length, type_of(sent.from),
                                                          1, 0, MPI_COMM_WORLD),
             MPI_SUCCESS);
    CHECK_EQ(meter_end(near) + meter_end(far), strcmp(sent.way, "eager") == 0);
    for (int i = 0; i < COUNT_OF(ways); i++)
        CHECK_EQ(meter_end(meters[i]), strcmp(sent.way, ways[i]) == 0);
}

/* Whether the receiver must copy some of the message straight from the sender's buffer. */
static bool copies_itself(const char *way, enum Buffer into)
{
    if (strcmp(way, "mapped") == 0)
        return into != EMPTY;
    const bool is_whole = into == CONTIGUOUS || into == ALLOCATED;
    return strcmp(way, "kernel") == 0 ? is_whole || into == TOO_SHORT
                                      : is_whole && strcmp(way, "rdma") == 0;
}

static void check_buffer(enum Buffer into, size_t length, size_t extent)
{
    const unsigned char *buffer = memory_of(into);
    const size_t stride = into == SCATTERED ? 2 : 1;
    for (size_t i = 0; i < length; i++) {
        CHECK_EQ(buffer[i * stride], message[i]);
        CHECK(stride == 1 || buffer[i * stride + 1] == UNTOUCHED);
    }
    for (size_t i = length * stride; i < extent; i++)
        CHECK_EQ(buffer[i], UNTOUCHED);
}

static void receive_and_check(trial sent, enum Buffer into, bool is_expected)
{
    const int room = into == EMPTY ? 0 : into == TOO_SHORT ? sent.length / 4 * 3 : sent.length;
    const size_t extent = (size_t)sent.length * (into == SCATTERED ? 2 : 1) + 1;
    meter meters[COUNT_OF(copies)];
    for (int i = 0; i < COUNT_OF(copies); i++)
        meters[i] = meter_start(copies[i]);
    memset(memory_of(into), UNTOUCHED, extent);
    MPI_Request request;
    MPI_Status status;
    if (!is_expected) {
        MPI_Send(NULL, 0, MPI_BYTE, 0, 0, MPI_COMM_WORLD);
        MPI_Probe(0, 0, MPI_COMM_WORLD, &status);
    }
    MPI_Irecv(memory_of(into), room, type_of(into), 0, 0, MPI_COMM_WORLD, &request);
    if (is_expected)
        MPI_Send(NULL, 0, MPI_BYTE, 0, 0, MPI_COMM_WORLD);
    CHECK_ERROR(MPI_Wait(&request, &status), room < sent.length ? MPI_ERR_TRUNCATE : MPI_SUCCESS,
                "");
    CHECK_EQ(bytes_in(&status), room);
    check_buffer(into, (size_t)room, extent);
    unsigned long long copied = 0;
    for (int i = 0; i < COUNT_OF(copies); i++)
        copied += meter_end(meters[i]);
    /* It may also take a pipelined message over, if its sender is slow. */
    if (strcmp(sent.way, "pipelined") != 0)
        CHECK_EQ(copied > 0, copies_itself(sent.way, into));
}

int main(int argc, char **argv)
{
    CHECK_EQ(argc, 3);
    MPI_Init(NULL, NULL);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Type_create_resized(MPI_BYTE, 0, 2, &every_other);
    MPI_Type_commit(&every_other);
    MPI_Alloc_mem(LONG + 1, MPI_INFO_NULL, &allocated);
    plain = allocate(2 * LONG + 1);
    const trial trials[] = {{"eager", SHORT, CONTIGUOUS, false},
                            {"pipelined", SHORT, CONTIGUOUS, true},
                            {"pipelined", LONG, SCATTERED, false},
                            {argv[1], LONG, CONTIGUOUS, false},
                            {argv[2], LONG, ALLOCATED, false}};
    for (int i = 0; i < COUNT_OF(trials); i++) {
        for (int round = 0; round < 2 * BUFFERS; round++) {
            pattern_fill(message, (size_t)trials[i].length, (unsigned)(i * 2 * BUFFERS + round));
            if (world_rank() == 0)
                send_and_count(trials[i]);
            else
                receive_and_check(trials[i], round / 2, round % 2);
        }
    }
    free(plain);
    MPI_Free_mem(allocated);
    MPI_Type_free(&every_other);
    return MPI_Finalize();
}
