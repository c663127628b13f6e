/* For promises.sh: what the mirrored tests do not reach. The argument is "early" if the GPU is
 * chosen before MPI_Init, or "reset". Where there are two GPUs, "apart" gives each rank its own. */
#include <pthread.h>

#include "gpu/pattern.h"

#define WORLD MPI_COMM_WORLD
/* The longest crosses from one handle of VMM memory into the next. */
static const int LENGTHS[] = {1, 5000, 70001, (2 << 20) + 4097};
enum { ROOM = 3 << 20, THREADS = 3 };

static int rank;

static void each_pair_of_kinds(void)
{
    Block blocks[KINDS];
    unsigned id = 0;
    for (Kind kind = 0; kind < KINDS; kind++)
        blocks[kind] = gpu_allocate(kind, ROOM);
    for (Kind from = 0; from < KINDS; from++)
        for (Kind to = 0; to < KINDS; to++)
            for (int i = 0; i < COUNT_OF(LENGTHS); i++, id++)
                pass(blocks[rank == 0 ? from : to].start + id % (3 + rank), LENGTHS[i], id, WORLD);
    for (Kind kind = 0; kind < KINDS; kind++)
        gpu_free(blocks[kind]);
}

/* One datatype from MPI_BOTTOM has a piece in each of several allocations. */
static void several_allocations(const Kind kinds[3], int length)
{
    Block blocks[3];
    MPI_Aint addresses[3];
    MPI_Datatype type;
    for (int i = 0; i < 3; i++) {
        blocks[i] = gpu_allocate(kinds[i], length);
        gpu_fill(blocks[i].start, length, i + 10 * rank);
        MPI_Get_address(blocks[i].start, &addresses[i]);
    }
    MPI_Type_create_hindexed_block(3, length, addresses, MPI_BYTE, &type);
    MPI_Type_commit(&type);
    if (rank == 0)
        MPI_Send(MPI_BOTTOM, 1, type, 1, 0, WORLD);
    else
        MPI_Recv(MPI_BOTTOM, 1, type, 0, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Type_free(&type);
    for (int i = 0; i < 3; i++) {
        gpu_check(blocks[i].start, length, i);
        gpu_free(blocks[i]);
    }
}

/* Either side frees its buffer after each message, and mostly gets the same address again. */
static void fresh_buffers(void)
{
    for (unsigned id = 0; id < 12; id++) {
        const int length = id % 3 ? ROOM : 100000;
        const Block block = gpu_allocate(DEVICE, length);
        pass(block.start, length, id, WORLD);
        gpu_free(block);
    }
}

/* cudaMemset and cudaMemcpy may return before they are done, and programs call MPI at once. */
static void after_the_default_stream(void)
{
    const Block block = gpu_allocate(DEVICE, ROOM);
    unsigned *words = allocate(ROOM);
    for (unsigned count = 1; count <= ROOM / sizeof *words; count *= 800) {
        CUDA(cuMemsetD32Async((CUdeviceptr)block.start, count + rank, count, NULL));
        if (rank == 0)
            MPI_Send(block.start, count, MPI_UNSIGNED, 1, 0, WORLD);
        else
            MPI_Recv(block.start, count, MPI_UNSIGNED, 0, 0, WORLD, MPI_STATUS_IGNORE);
        CUDA(cuStreamSynchronize(NULL));
        gpu_copy(words, block.start, count * sizeof *words);
        CHECK(words[0] == count && words[count - 1] == count);
    }
    free(words);
    gpu_free(block);
}

/* A thread that has never chosen a GPU has none afterwards either. */
static void *exchange_and_reduce(void *comm)
{
    const Block block = gpu_allocate(DEVICE, ROOM);
    for (unsigned id = 0; id < 12; id++) {
        const int length = LENGTHS[id % COUNT_OF(LENGTHS)];
        pass(block.start, length, id, *(MPI_Comm *)comm);
        MPI_Allreduce(MPI_IN_PLACE, block.start, length, MPI_BYTE, MPI_BOR, *(MPI_Comm *)comm);
        gpu_check(block.start, length, id);
    }
    gpu_free(block);
    CUcontext current;
    CUDA(cuCtxGetCurrent(&current));
    CHECK(current == NULL);
    return NULL;
}

static void threads(void)
{
    pthread_t ids[THREADS];
    MPI_Comm comms[THREADS];
    for (int i = 0; i < THREADS; i++) {
        MPI_Comm_dup(WORLD, &comms[i]);
        CHECK_EQ(pthread_create(&ids[i], NULL, exchange_and_reduce, &comms[i]), 0);
    }
    for (int i = 0; i < THREADS; i++) {
        pthread_join(ids[i], NULL);
        MPI_Comm_free(&comms[i]);
    }
}

int main(int argc, char **argv)
{
    const char *manner = argc > 1 ? argv[1] : "";
    int level;
    if (strcmp(manner, "early") == 0)
        gpu_context();
    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &level);
    rank = world_rank();
    if (strcmp(manner, "apart") == 0)
        gpu_choose(rank);
    CUDA(cuCtxSetCurrent(gpu_context()));

    each_pair_of_kinds();
    for (int length = 100; length <= 100000; length *= 1000) {
        several_allocations((Kind[]){DEVICE, DEVICE, DEVICE}, length);
        several_allocations((Kind[]){DEVICE, POOL, VMM}, length);
        several_allocations((Kind[]){DEVICE, HOST, DEVICE}, length);
    }
    fresh_buffers();
    after_the_default_stream();
    threads();
    CUcontext current;
    CUDA(cuCtxGetCurrent(&current));
    CHECK(current == gpu_context());

    /* Programs reset the GPU between their phases, and before MPI_Finalize. */
    if (strcmp(manner, "reset") == 0) {
        gpu_reset();
        fresh_buffers();
        threads();
        gpu_reset();
    }
    return MPI_Finalize();
}
