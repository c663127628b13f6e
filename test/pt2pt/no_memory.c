/* Rank 0 has no memory for unexpected messages. If it can still note them, only their receives
 * fail. Otherwise it gives the link up. Rank 1 never takes it for dead. */
// test: ranks=2 abis=mpich layouts=shm,ucx env=SLUICE_ONE_COPY_PERCENT=0 timeout=30 unsanitized unchecked
// test: ranks=2 abis=mpich layouts=shm,ucx env=SLUICE_ONE_COPY_PERCENT=1000 args=none timeout=30 unsanitized unchecked
#include <dlfcn.h>
#include <errno.h>

#include "support/pattern.h"
#include "support/signal_file.h"

enum { LONG = 1 << 20, UNTOUCHED = 0xa5, SMALL_MESSAGES = 20 };

static const int lengths[] = {4000, 30000, LONG};
static MPI_Comm comm;
static size_t least_refused = SIZE_MAX;
static unsigned char buffer[LONG];

void *__libc_malloc(size_t size); /* NOLINT(bugprone-reserved-identifier,cert-dcl*) */

/* Refuses only the library itself, and not UCX. */
void *malloc(size_t size)
{
    Dl_info caller;
    if (size < least_refused || !dladdr(__builtin_return_address(0), &caller) ||
        !strstr(caller.dli_fname, "/libmpi"))
        return __libc_malloc(size);
    errno = ENOMEM;
    return NULL;
}

static int receive(int length, int tag)
{
    return MPI_Recv(buffer, length, MPI_BYTE, !world_rank(), tag, comm, MPI_STATUS_IGNORE);
}

static int send(int length, int tag)
{
    return MPI_Send(buffer, length, MPI_BYTE, !world_rank(), tag, comm);
}

static void check_untouched(void)
{
    for (int i = 0; i < LONG; i++)
        CHECK_EQ(buffer[i], UNTOUCHED);
}

/* ---- No memory for the bytes ---- */

static void lose_messages(void)
{
    memset(buffer, UNTOUCHED, LONG);
    least_refused = 2000;
    send(0, 0);
    MPI_Probe(1, COUNT_OF(lengths), comm, MPI_STATUS_IGNORE);
    least_refused = SIZE_MAX;
    for (int tag = 0; tag < COUNT_OF(lengths); tag++)
        CHECK_ERROR(receive(lengths[tag], tag), MPI_ERR_NO_MEM, "a message that is lost");
    check_untouched();
    CHECK_EQ(receive(8, COUNT_OF(lengths)), MPI_SUCCESS);
    pattern_check(buffer, 8, 1);
    for (int tag = 0; tag < COUNT_OF(lengths); tag++) {
        CHECK_EQ(receive(lengths[tag], tag), MPI_SUCCESS);
        pattern_check(buffer, (size_t)lengths[tag], 1);
    }
}

static void send_messages_to_lose(void)
{
    MPI_Request requests[COUNT_OF(lengths)];
    receive(0, 0);
    pattern_fill(buffer, LONG, 1);
    for (int tag = 0; tag < COUNT_OF(lengths); tag++)
        MPI_Isend(buffer, lengths[tag], MPI_BYTE, 0, tag, comm, &requests[tag]);
    CHECK_EQ(send(8, COUNT_OF(lengths)), MPI_SUCCESS);
    CHECK_EQ(MPI_Waitall(COUNT_OF(requests), requests, MPI_STATUSES_IGNORE), MPI_SUCCESS);
    for (int tag = 0; tag < COUNT_OF(lengths); tag++)
        CHECK_EQ(send(lengths[tag], tag), MPI_SUCCESS);
}

/* ---- No memory at all ----
 * A large message is under way in each direction. On a node rank 1 could copy both by itself, and
 * it comes to that only when rank 0 has its buffers back. */

static bool shares_memory(void)
{
    const char *channels = getenv("SLUICE_CHANNELS");
    return !channels || strstr(channels, "shm");
}

static void give_link_up(void)
{
    MPI_Request sending, receiving;
    unsigned char *shared;
    MPI_Alloc_mem(LONG, MPI_INFO_NULL, &shared);
    MPI_Irecv(buffer, LONG, MPI_BYTE, 1, 0, comm, &receiving);
    MPI_Isend(shared, LONG, MPI_BYTE, 1, 0, comm, &sending);
    least_refused = 0;
    if (shares_memory())
        signal_await("sent");
    const int error = MPI_Wait(&sending, MPI_STATUS_IGNORE);
    least_refused = SIZE_MAX;
    CHECK_ERROR(error, MPI_ERR_NO_MEM, "out of memory for messages");
    MPI_Wait(&receiving, MPI_STATUS_IGNORE);
    memset(buffer, UNTOUCHED, LONG);
    signal_give("given up");
    signal_await("heard");
    check_untouched();
    MPI_Free_mem(shared);
}

static void hear_of_it(void)
{
    static unsigned char outgoing[LONG];
    MPI_Request sending;
    MPI_Probe(0, 0, comm, MPI_STATUS_IGNORE);
    MPI_Isend(outgoing, LONG, MPI_BYTE, 0, 0, comm, &sending);
    for (int i = 0; i < SMALL_MESSAGES; i++)
        send(8, 1);
    signal_give("sent");
    if (shares_memory())
        signal_await("given up");
    CHECK_ERROR(shares_memory() ? receive(LONG, 0) : receive(0, 1), MPI_ERR_OTHER,
                "rank 0 has closed the link");
    MPI_Wait(&sending, MPI_STATUS_IGNORE);
    CHECK_ERROR(send(8, 1), MPI_ERR_OTHER, "rank 0 has closed the link");
    signal_give("heard");
}

int main(int argc, char **argv)
{
    /* With threads the duplicate has links of its own, so MPI_Finalize still has the world's. */
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &(int){0});
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    MPI_Barrier(comm);
    if (argc == 1)
        (world_rank() == 0 ? lose_messages : send_messages_to_lose)();
    else
        (world_rank() == 0 ? give_link_up : hear_of_it)();
    MPI_Comm_free(&comm);
    return MPI_Finalize();
}
