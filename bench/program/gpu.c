/* Kernels on buffers in the memory of GPU 0, through NVIDIA's driver, so that no toolkit is needed.
 * With BENCH_STAGED set, MPI sees only pinned memory and the program copies to and from it, as
 * people do whose MPI takes no GPU buffers. Step 0 and one after the last are checked. */
#include "trial.h"

#include <dlfcn.h>
#include <stdlib.h>

enum { MOST_BLOCKS = 16, STRIDE = 4, UNIFIED = 4, NON_BLOCKING = 1 };

/* CUDA_MEMCPY2D. */
typedef struct {
    struct {
        size_t x, y;
        int type;
        void *host, *address, *array;
        size_t pitch;
    } from, to;
    size_t width, height;
} Rows;

#define DRIVER(F)                                          \
    F(cuInit, unsigned)                                    \
    F(cuDevicePrimaryCtxRetain, void **, int)              \
    F(cuCtxSetCurrent, void *)                             \
    F(cuStreamCreate, void **, unsigned)                   \
    F(cuStreamSynchronize, void *)                         \
    F(cuMemAlloc_v2, double **, size_t)                    \
    F(cuMemFree_v2, void *)                                \
    F(cuMemHostAlloc, double **, size_t, unsigned)         \
    F(cuMemFreeHost, void *)                               \
    F(cuMemsetD32Async, void *, unsigned, size_t, void *)  \
    F(cuMemcpyAsync, void *, const void *, size_t, void *) \
    F(cuMemcpy2DAsync_v2, const Rows *, void *)

#define DECLARE(name, ...) static int (*name)(__VA_ARGS__);
DRIVER(DECLARE)
#define CUDA(call) require((call) == 0, #call " failed")

static void *queue;
static double *out, *in, *scratch, *pinned_out, *pinned_in;
static bool is_staged, is_last;
static int stride;
static MPI_Datatype column;

void start_gpu(void)
{
    void *driver = dlopen("libcuda.so.1", RTLD_NOW), *context;
    require(driver, "NVIDIA's driver is not installed");
#define FIND(name, ...) require((name = dlsym(driver, #name)), "the driver lacks " #name);
    DRIVER(FIND)
    CUDA(cuInit(0));
    CUDA(cuDevicePrimaryCtxRetain(&context, 0));
    CUDA(cuCtxSetCurrent(context));
    CUDA(cuStreamCreate(&queue, NON_BLOCKING));
    is_staged = getenv("BENCH_STAGED");
}

static size_t bytes_of(const Trial *t, int blocks)
{
    return sizeof(double) * t->count * blocks;
}

static void copy(const Trial *t, double *to, int to_stride, double *from, int from_stride)
{
    const Rows rows = {{.type = UNIFIED, .address = from, .pitch = from_stride * sizeof *from},
                       {.type = UNIFIED, .address = to, .pitch = to_stride * sizeof *to},
                       sizeof(double),
                       t->count};
    if (to_stride == from_stride)
        CUDA(cuMemcpyAsync(to, from, bytes_of(t, 1), queue));
    else
        CUDA(cuMemcpy2DAsync_v2(&rows, queue));
    CUDA(cuStreamSynchronize(queue));
}

static bool is_checked(const Trial *t)
{
    return t->step == 0 || is_last;
}

/* What MPI is given to send block `index`, which in a checked step is written first. */
static double *outgoing(const Trial *t, int index)
{
    double *block = block_at(t, out, index), *pinned = block_at(t, pinned_out, index);
    if (is_checked(t)) {
        fill(t->out, t->count, first_of(t, t->rank + index));
        copy(t, block, stride, t->out, 1);
    }
    if (is_staged)
        copy(t, pinned, 1, block, stride);
    return is_staged ? pinned : block;
}

static double *incoming(const Trial *t, int index)
{
    return block_at(t, is_staged ? pinned_in : in, index);
}

static void arrived(const Trial *t, int index, double first, double slope)
{
    if (is_staged)
        copy(t, block_at(t, in, index), stride, incoming(t, index), 1);
    if (is_checked(t)) {
        copy(t, t->in, 1, block_at(t, in, index), stride);
        check(t->in, t->count, first, slope);
    }
}

/* `host`: rank 1 has ordinary memory. `fresh`: each message leaves a new allocation. */
static void pingpong(Trial *t)
{
    const bool is_column = stride > 1 && !is_staged, on_host = t->is.host && t->rank == 1;
    const int other = 1 - t->rank, count = is_column ? 1 : t->count;
    MPI_Datatype type = is_column ? column : MPI_DOUBLE;
    if (t->is.fresh) {
        CUDA(cuMemFree_v2(out));
        CUDA(cuMemAlloc_v2(&out, bytes_of(t, 1)));
    }
    for (int turn = 0; turn < 2; turn++)
        if (turn == t->rank) {
            MPI_Send(on_host ? t->in : outgoing(t, 0), count, type, other, t->tag, t->comm);
        } else {
            MPI_Recv(on_host ? t->in : incoming(t, 0), count, type, other, t->tag, t->comm,
                     MPI_STATUS_IGNORE);
            if (!on_host)
                arrived(t, 0, first_of(t, t->is.host ? 0 : other), 1);
        }
}

static void stream(Trial *t)
{
    MPI_Request requests[MOST_BLOCKS];
    for (int i = 0; i < t->blocks; i++)
        if (t->rank == 0)
            MPI_Isend(outgoing(t, i), t->count, MPI_DOUBLE, 1, t->tag, t->comm, &requests[i]);
        else
            MPI_Irecv(incoming(t, i), t->count, MPI_DOUBLE, 0, t->tag, t->comm, &requests[i]);
    MPI_Waitall(t->blocks, requests, no_statuses);
    for (int i = 0; t->rank == 1 && i < t->blocks; i++)
        arrived(t, i, first_of(t, i), 1);
    MPI_Barrier(t->comm);
}

/* A solver's step, in which each rank has the GPU do some work of its own. */
static void halo(Trial *t)
{
    CUDA(cuMemsetD32Async(scratch, t->stamp, bytes_of(t, 1) / sizeof(unsigned), queue));
    CUDA(cuStreamSynchronize(queue));
    MPI_Sendrecv(outgoing(t, 0), t->count, MPI_DOUBLE, t->right, t->tag, incoming(t, 0), t->count,
                 MPI_DOUBLE, t->left, t->tag, t->comm, MPI_STATUS_IGNORE);
    arrived(t, 0, first_of(t, t->left), 1);
}

static void allreduce(Trial *t)
{
    MPI_Allreduce(outgoing(t, 0), incoming(t, 0), t->count, MPI_DOUBLE, MPI_SUM, t->comm);
    arrived(t, 0, (first_of(t, 0) + first_of(t, t->size - 1)) * t->size / 2, t->size);
}

static void bcast(Trial *t)
{
    MPI_Bcast(t->rank == 0 ? outgoing(t, 0) : incoming(t, 0), t->count, MPI_DOUBLE, 0, t->comm);
    if (t->rank != 0)
        arrived(t, 0, first_of(t, 0), 1);
}

static void allocate(Trial *t)
{
    const size_t bytes = bytes_of(t, t->blocks);
    CUDA(cuMemAlloc_v2(&out, bytes));
    CUDA(cuMemAlloc_v2(&in, bytes));
    CUDA(cuMemAlloc_v2(&scratch, bytes));
    CUDA(cuMemHostAlloc(&pinned_out, bytes, 0));
    CUDA(cuMemHostAlloc(&pinned_in, bytes, 0));
    stride = t->is.column ? STRIDE : 1;
    MPI_Type_vector(t->count, 1, STRIDE, MPI_DOUBLE, &column);
    MPI_Type_commit(&column);
}

static void finish(Trial *t, void (*step)(Trial *))
{
    is_last = true;
    step(t);
    is_last = false;
    t->stamp++;
    MPI_Type_free(&column);
    CUDA(cuMemFree_v2(out));
    CUDA(cuMemFree_v2(in));
    CUDA(cuMemFree_v2(scratch));
    CUDA(cuMemFreeHost(pinned_out));
    CUDA(cuMemFreeHost(pinned_in));
}

#define KERNELS(F) F(pingpong) F(stream) F(halo) F(allreduce) F(bcast)
#define FINISH(step)                    \
    static void finish_##step(Trial *t) \
    {                                   \
        finish(t, step);                \
    }
KERNELS(FINISH)

#define ROW(step) {"gpu_" #step, step, allocate, finish_##step},
const Kernel gpu_kernels[] = {KERNELS(ROW){0}};
