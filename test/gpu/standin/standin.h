/* What tests can ask of the stand-in for NVIDIA's driver. With the real one these are NULL. */
#ifndef SLUICE_TEST_GPU_STANDIN_H
#define SLUICE_TEST_GPU_STANDIN_H

#include <cuda.h>

typedef struct Usage {
    long mappings;       /* of other processes' memory */
    long stale_mappings; /* those that keep freed memory alive */
    long pinned_bytes, device_bytes;
    long unfinished; /* copies and kernels that nobody has waited for */
} Usage;

__attribute__((weak)) Usage standin_usage(void);

/* Where a card would find these bytes of GPU memory. */
__attribute__((weak)) void *standin_reach(const void *address, size_t bytes);

/* How often this process has called a function, which is named without its "_v2". */
__attribute__((weak)) long standin_calls(const char *function);

/* After `spared` more calls, all calls of the function fail, until this is called with another or
 * with NULL. STANDIN_FAIL=function does the same from the start, with CUDA_ERROR_NOT_SUPPORTED. */
__attribute__((weak)) void standin_fail(const char *function, int spared, CUresult error);

#endif
