/* GPU memory of each kind for tests, through the driver's API alone, so that a test runs the same
 * on the stand-in and on a real GPU. Any thread may call these, and its current context stays. */
#ifndef SLUICE_TEST_GPU_MEMORY_H
#define SLUICE_TEST_GPU_MEMORY_H

#include "support/check.h"

#include <cuda.h>

#define CUDA(call) CHECK_EQ(call, CUDA_SUCCESS)

typedef enum Kind { HOST, PINNED, MANAGED, DEVICE, POOL, VMM, KINDS } Kind;

static const char *const KIND_NAMES[KINDS] = {"host", "pinned", "managed", "device", "pool", "vmm"};

typedef struct Block {
    char *start;
    size_t bytes;
    Kind kind;
} Block;

/* Counting round the GPUs that there are. It is 0 unless this comes before all other calls. */
void gpu_choose(int number);
/* That GPU's primary context. The first call starts the driver. */
CUcontext gpu_context(void);

/* As cudaDeviceReset: the context loses its memory, streams and kernels. */
void gpu_reset(void);

Block gpu_allocate(Kind kind, size_t bytes);
void gpu_free(Block block);

/* These wait for a stream of their own, so they hide no copy that the library left unfinished. */
void gpu_copy(void *to, const void *from, size_t bytes);
void gpu_begin_copy(void *to, const void *from, size_t bytes);
void gpu_end_copies(void);

#endif
