/* For promises.sh, and not linked with the driver. MPI neither loads nor starts it for a host
 * program, and takes GPU buffers from a program that loads it and chooses a GPU after MPI_Init. */
#include <dlfcn.h>

#include "gpu/memory.h"
#include "support/pattern.h"

enum { BYTES = 300000 };

static void *library;
#define LOADED(function) ((__typeof__(function) *)dlsym(library, #function))

static void use_host_memory(void)
{
    char *out = allocate(BYTES), *in = allocate(BYTES);
    const int other = 1 - world_rank();
    MPI_Win win;
    pattern_fill(out, BYTES, 1);
    MPI_Sendrecv(out, BYTES, MPI_BYTE, other, 0, in, BYTES, MPI_BYTE, other, 0, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
    MPI_Allreduce(MPI_IN_PLACE, in, BYTES, MPI_BYTE, MPI_BAND, MPI_COMM_WORLD);
    MPI_Win_create(in, BYTES, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    MPI_Win_fence(0, win);
    MPI_Get(out, BYTES, MPI_BYTE, other, 0, BYTES, MPI_BYTE, win);
    MPI_Win_fence(0, win);
    MPI_Win_free(&win);
    pattern_check(out, BYTES, 1);
    free(out);
    free(in);
}

static void use_gpu_memory(void)
{
    char *host = allocate(BYTES);
    LOADED(gpu_choose)(1 - world_rank());
    const Block block = LOADED(gpu_allocate)(DEVICE, BYTES);
    pattern_fill(host, BYTES, 2 + world_rank());
    LOADED(gpu_copy)(block.start, host, BYTES);
    MPI_Sendrecv_replace(block.start, BYTES, MPI_BYTE, 1 - world_rank(), 0, 1 - world_rank(), 0,
                         MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    LOADED(gpu_copy)(host, block.start, BYTES);
    pattern_check(host, BYTES, 3 - world_rank());
    free(host);
}

int main(void)
{
    MPI_Init(NULL, NULL);
    use_host_memory();
    CHECK(dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD) == NULL);

    library = dlopen("./libgpu.so", RTLD_NOW | RTLD_LOCAL);
    CHECK(library != NULL);
    use_host_memory();
    int count;
    CHECK_EQ(LOADED(cuDeviceGetCount)(&count), CUDA_ERROR_NOT_INITIALIZED);

    use_gpu_memory();
    use_host_memory();
    return MPI_Finalize();
}
