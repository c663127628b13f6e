/* For promises.sh, on the stand-in, which counts: what MPI asks of the driver, and what it holds.
 */
#include <unistd.h>

#include "gpu/pattern.h"
#include "gpu/standin/standin.h"

#define WORLD MPI_COMM_WORLD
enum {
    MIB = 1 << 20,
    MESSAGE = 100000,
    MOST_MAPPINGS = 128,
    MOST_PINNED = 35 * MIB,
    MOST_SCRATCH = 256 * MIB
};

static long queries_for(MPI_Comm comm, int messages)
{
    const int other = 1 - world_rank();
    const long before = standin_calls("cuPointerGetAttributes");
    for (int i = 0, got; i < messages; i++) {
        MPI_Request request;
        MPI_Isend(&i, 1, MPI_INT, other, 0, comm, &request);
        MPI_Recv(&got, 1, MPI_INT, other, 0, comm, MPI_STATUS_IGNORE);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        CHECK_EQ(got, i);
    }
    return standin_calls("cuPointerGetAttributes") - before;
}

static void host_buffers_cost_one_query(void)
{
    MPI_Info info;
    MPI_Comm asserted;
    MPI_Info_create(&info);
    MPI_Info_set(info, "mpi_assert_memory_alloc_kinds", "system,mpi");
    MPI_Comm_dup_with_info(WORLD, info, &asserted);
    MPI_Info_free(&info);
    queries_for(WORLD, 1);
    CHECK_EQ(queries_for(WORLD, 100), 200);
    CHECK_EQ(queries_for(asserted, 100), 0);
    CHECK_EQ(standin_calls("cuMemHostAlloc") + standin_calls("cuStreamQuery"), 0);
    MPI_Comm_free(&asserted);
}

static long both_ranks(long mine)
{
    MPI_Allreduce(MPI_IN_PLACE, &mine, 1, MPI_LONG, MPI_SUM, WORLD);
    return mine;
}

static void a_buffer_is_mapped_once(void)
{
    const Block block = gpu_allocate(DEVICE, MIB);
    pass(block.start, MESSAGE, 0, WORLD); /* a buffer's first message may go by scratch memory */
    const long before = standin_calls("cuIpcOpenMemHandle");
    for (int i = 0; i < 10; i++)
        pass(block.start + i * MESSAGE, MESSAGE, i, WORLD);
    CHECK_EQ(both_ranks(standin_calls("cuIpcOpenMemHandle") - before), 1);
    gpu_free(block);
}

/* No MPI call is needed for the freed memory to go. The test's timeout bounds the wait. */
static void mappings_are_bounded_and_follow_frees(void)
{
    Block blocks[2 * MOST_MAPPINGS];
    for (int i = 0; i < COUNT_OF(blocks); i++) {
        blocks[i] = gpu_allocate(DEVICE, MESSAGE);
        pass(blocks[i].start, MESSAGE, i, WORLD);
        pass(blocks[i].start, MESSAGE, i + 1, WORLD);
        CHECK(standin_usage().mappings <= MOST_MAPPINGS);
    }
    CHECK(both_ranks(standin_usage().mappings) > MOST_MAPPINGS / 2);
    for (int i = 0; i < COUNT_OF(blocks); i++)
        gpu_free(blocks[i]);
    MPI_Barrier(WORLD);
    while (standin_usage().stale_mappings > 0)
        usleep(1000);
}

static void persistent_requests_ask_once(void)
{
    const Block block = gpu_allocate(DEVICE, MESSAGE);
    MPI_Request request;
    long asked = 0;
    if (world_rank() == 0)
        MPI_Send_init(block.start, MESSAGE, MPI_BYTE, 1, 0, WORLD, &request);
    else
        MPI_Recv_init(block.start, MESSAGE, MPI_BYTE, 0, 0, WORLD, &request);
    for (int i = 0; i < 10; i++) {
        gpu_fill(block.start, MESSAGE, i + 100 * world_rank());
        MPI_Start(&request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        gpu_check(block.start, MESSAGE, i);
        const long now = standin_calls("cuIpcGetMemHandle") + standin_calls("cuIpcOpenMemHandle");
        CHECK(i == 0 || now == asked);
        asked = now;
    }
    MPI_Request_free(&request);
    gpu_free(block);
}

/* Memory from a pool has no handle. One long message and many short ones go through scratch memory
 * to another pool, and through pinned memory to the host. */
static void staging_is_bounded(Kind receivers)
{
    enum { PARTS = 80, BYTES = PARTS * MIB, PART = MIB };
    const Block block = gpu_allocate(world_rank() == 0 ? POOL : receivers, BYTES);
    MPI_Request requests[PARTS];
    pass(block.start, BYTES, 1, WORLD);
    gpu_fill(block.start, BYTES, 2 + world_rank());
    for (int i = 0; i < PARTS; i++)
        if (world_rank() == 0)
            MPI_Isend(block.start + i * PART, PART, MPI_BYTE, 1, i, WORLD, &requests[i]);
        else
            MPI_Irecv(block.start + i * PART, PART, MPI_BYTE, 0, i, WORLD, &requests[i]);
    for (int i = 0; i < PARTS; i++) {
        MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
        const Usage usage = standin_usage();
        CHECK(usage.pinned_bytes <= MOST_PINNED && usage.device_bytes <= MOST_SCRATCH);
    }
    gpu_check(block.start, BYTES, 2);
    gpu_free(block);
}

int main(void)
{
    CUDA(cuCtxSetCurrent(gpu_context()));
    MPI_Init(NULL, NULL);
    host_buffers_cost_one_query();
    a_buffer_is_mapped_once();
    mappings_are_bounded_and_follow_frees();
    persistent_requests_ask_once();
    staging_is_bounded(POOL);
    staging_is_bounded(HOST);
    pass(gpu_allocate(DEVICE, MESSAGE).start, MESSAGE, 0, WORLD);
    MPI_Finalize();
    CHECK_EQ(standin_usage().mappings, 0);
    CHECK_EQ(standin_usage().unfinished, 0);
    return 0;
}
