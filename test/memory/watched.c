/* The rules of registration, as UCX sees them. Of the three ranks, 0 and 1 share a pretend node;
 * 0 and 2 exchange the messages. Needs SLUICE_NETWORK_EAGER_LIMIT=64k. pinning.c has the rest. */
#include <sys/mman.h>
#include <unistd.h>

#include "memory/spy.h"
#include "ucx/card.h"

enum { EAGER = 64 << 10, BYTES = 1 << 20 };

static MPI_Comm pair;
static bool is_sender;
static int other;

static MPI_Request prepare(char *buffer, int bytes, MPI_Comm comm)
{
    MPI_Request request;
    if (is_sender)
        MPI_Send_init(buffer, bytes, MPI_BYTE, other, 0, comm, &request);
    else
        MPI_Recv_init(buffer, bytes, MPI_BYTE, other, 0, comm, &request);
    return request;
}

/* Runs the request once and checks the data. Returns how many bytes went with a handle. */
static size_t transfer(MPI_Request request, char *buffer, int bytes)
{
    static char stamp;
    const size_t before = spy.bytes_sent + spy.bytes_received;
    memset(buffer, is_sender ? stamp + 1 : 0, (size_t)bytes);
    stamp++;
    MPI_Start(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    for (int i = 0; i < bytes; i++)
        CHECK_EQ(buffer[i], stamp);
    return spy.bytes_sent + spy.bytes_received - before;
}

/* What is sent eagerly reaches the receiver in UCX's own buffers. With RDMA that is the first page,
 * and with a card that has none it is everything. */
static void check_whole_transfer(MPI_Request request, char *buffer)
{
    const char *transports = getenv("UCX_TLS");
    const int with_card = transports && strstr(transports, "rc") ? BYTES - 4096 : 0;
    const int with_tcp = is_sender ? BYTES : BYTES - EAGER;
    CHECK_EQ(transfer(request, buffer, BYTES), card_is_real() ? with_card : with_tcp);
}

static void the_rank_chooses_the_method(char *buffer)
{
    static const struct {
        int rank, count, maps;
    } cases[] = {
        {0, 8, 0}, {1, 8, 0}, {2, 8, 1}, {2, 0, 0}, {MPI_PROC_NULL, 8, 0}, {MPI_ANY_SOURCE, 8, 1}};
    MPI_Request request;
    for (int i = 0; i < COUNT_OF(cases); i++) {
        const int before = spy.maps;
        MPI_Recv_init(buffer, cases[i].count, MPI_BYTE, cases[i].rank, 0, MPI_COMM_WORLD, &request);
        CHECK_EQ(spy.maps - before, cases[i].maps);
        MPI_Request_free(&request);
    }
    MPI_Recv_init(buffer, 8, MPI_BYTE, MPI_ANY_SOURCE, 0, MPI_COMM_SELF, &request);
    CHECK(!spy_is_mapped(buffer));
    MPI_Request_free(&request);
}

static void every_mode_registers(char *buffer)
{
    __typeof__(&MPI_Send_init)
        const modes[] = {MPI_Send_init, MPI_Ssend_init, MPI_Rsend_init, MPI_Bsend_init};
    for (int i = 0; i < COUNT_OF(modes); i++) {
        MPI_Request request;
        modes[i](buffer, 100, MPI_BYTE, other, 0, pair, &request);
        CHECK_EQ(spy.mapped_bytes, 100);
        MPI_Request_free(&request);
        CHECK_EQ(spy.mapped_bytes, 0);
    }
}

static void partitions_collectives_and_windows_register(char *buffer)
{
    MPI_Request request;
    if (is_sender)
        MPI_Psend_init(buffer, 4, 100, MPI_BYTE, other, 0, pair, MPI_INFO_NULL, &request);
    else
        MPI_Precv_init(buffer, 4, 100, MPI_BYTE, other, 0, pair, MPI_INFO_NULL, &request);
    CHECK(spy_is_mapped(buffer) && spy_is_mapped(buffer + 399));
    MPI_Start(&request);
    if (is_sender)
        MPI_Pready_range(0, 3, request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Request_free(&request);
    CHECK(!spy_is_mapped(buffer));

    MPI_Bcast_init(buffer, BYTES, MPI_BYTE, 0, pair, MPI_INFO_NULL, &request);
    CHECK(spy_is_mapped(buffer));
    MPI_Request_free(&request);
    CHECK(!spy_is_mapped(buffer));

    MPI_Win window;
    MPI_Win_create(buffer, BYTES, 1, MPI_INFO_NULL, pair, &window);
    CHECK(spy_is_mapped(buffer));
    MPI_Win_free(&window);
}

static void the_handle_goes_with_each_transfer(char *buffer)
{
    MPI_Request large = prepare(buffer, BYTES, pair), small = prepare(buffer, 8, pair);
    const int maps = spy.maps;
    for (int round = 0; round < 3; round++) {
        check_whole_transfer(large, buffer);
        CHECK_EQ(transfer(small, buffer, 8), is_sender && !card_is_real() ? 8 : 0);
    }
    CHECK_EQ(spy.maps, maps);
    MPI_Request_free(&large);
    MPI_Request_free(&small);
}

static void the_last_user_releases(char *buffer)
{
    MPI_Comm comm;
    MPI_Comm_dup(pair, &comm);
    MPI_Request first = prepare(buffer, BYTES, comm), second = prepare(buffer, BYTES, comm);
    MPI_Request overlapping = prepare(buffer + 100, 100, comm);
    MPI_Request_free(&first);
    MPI_Request_free(&overlapping);
    MPI_Comm_free(&comm);
    check_whole_transfer(second, buffer);
    MPI_Request_free(&second);
}

static void a_freed_active_request_keeps_its_memory(char *buffer)
{
    MPI_Request request = prepare(buffer, BYTES, pair);
    if (is_sender) {
        MPI_Start(&request);
        MPI_Request_free(&request);
        CHECK(spy_is_mapped(buffer));
    }
    MPI_Barrier(pair);
    if (!is_sender) {
        MPI_Start(&request);
        MPI_Request_free(&request);
    }
    for (int flag; spy_is_mapped(buffer);)
        MPI_Iprobe(other, 1, pair, &flag, MPI_STATUS_IGNORE);
    MPI_Barrier(pair);
}

static void holes_are_left_out(char *buffer)
{
    enum { STRIDE = BYTES / 4 };
    MPI_Datatype sparse;
    MPI_Request request;
    MPI_Type_vector(4, 100, STRIDE, MPI_BYTE, &sparse);
    MPI_Type_commit(&sparse);
    MPI_Recv_init(buffer, 1, sparse, other, 0, pair, &request);
    CHECK_EQ(spy.mapped_bytes, 400);
    CHECK(spy_is_mapped(buffer + 3 * STRIDE) && !spy_is_mapped(buffer + STRIDE / 2));
    MPI_Request_free(&request);
    MPI_Type_free(&sparse);
}

static void a_refused_request_works_unregistered(char *buffer)
{
    spy_refuses = true;
    MPI_Request request = prepare(buffer, BYTES, pair);
    CHECK_EQ(transfer(request, buffer, BYTES), 0);
    spy_refuses = false;
    MPI_Request_free(&request);
}

/* Here rank 0 is this process in its own group, and far away in the other. */
static void an_intercommunicator_means_the_remote_rank(char *buffer)
{
    MPI_Comm inter;
    MPI_Request request;
    MPI_Intercomm_create(MPI_COMM_SELF, 0, pair, other, 2, &inter);
    MPI_Recv_init(buffer, 8, MPI_BYTE, 0, 0, inter, &request);
    CHECK(spy_is_mapped(buffer));
    MPI_Request_free(&request);
    MPI_Comm_free(&inter);
}

int main(int argc, char **argv)
{
    void (*const rules[])(char *) = {every_mode_registers,
                                     partitions_collectives_and_windows_register,
                                     the_handle_goes_with_each_transfer,
                                     the_last_user_releases,
                                     a_freed_active_request_keeps_its_memory,
                                     holes_are_left_out,
                                     a_refused_request_works_unregistered,
                                     an_intercommunicator_means_the_remote_rank};
    MPI_Init(&argc, &argv);
    char *buffer = mmap(NULL, BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(buffer != MAP_FAILED);
    is_sender = world_rank() == 0;
    other = is_sender;
    MPI_Comm_split(MPI_COMM_WORLD, world_rank() == 1 ? MPI_UNDEFINED : 0, 0, &pair);
    if (is_sender)
        the_rank_chooses_the_method(buffer);
    for (int i = 0; pair != MPI_COMM_NULL && i < COUNT_OF(rules); i++) {
        rules[i](buffer);
        CHECK_EQ(spy.unmaps, spy.maps);
    }
    if (pair != MPI_COMM_NULL)
        prepare(buffer, BYTES, pair); /* and never freed */
    MPI_Finalize();
    CHECK_EQ(spy.unmaps, spy.maps);
    return 0;
}
