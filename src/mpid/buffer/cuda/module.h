/* The module for NVIDIA's GPUs: see gpu/vendor.h. */
#ifndef SLUICE_CUDA_MODULE_H
#define SLUICE_CUDA_MODULE_H

#include <stdatomic.h>

#include "include/mpid_types.h"
#include "mpid/buffer/cuda/driver.h"
#include "mpid/buffer/gpu/vendor.h"
#include "util/basics.h"

#define CUDA_MEMBER(symbol, ...) CUresult (*symbol)(__VA_ARGS__);
extern struct cuda_driver {
    CUDA_FUNCTIONS(CUDA_MEMBER)
    int (*error)(int error_class, const char *format, ...);
} cuda;

struct gpu_context {
    CUcontext handle;
    int primary_of; /* the number of its GPU, once it is known to be the primary context there */
    /* A little pinned memory. A reset keeps the context's handle, but frees this. */
    gpu_allocation witness;
    _Atomic bool has_tried_kernels; /* publishes the two below */
    CUfunction copy, reduce;
    gpu_context *next;
};

/* Turns a result into 0, or a code with CUDA's reason. */
int cuda_check(CUresult result, const char *call);
#define CUDA(call, ...) cuda_check(cuda.call(__VA_ARGS__), #call)

/* These enclose calls that need the context to be current. `cuda_leave` returns `error`. */
int cuda_enter(const gpu_context *context);
int cuda_leave(int error);
#define CUDA_IN(context, ...) (cuda_enter(context) ?: cuda_leave(CUDA(__VA_ARGS__)))

/* context.c */
bool cuda_owns(uintptr_t address);
int cuda_find(uintptr_t address, gpu_allocation *allocation);
bool cuda_still_exists(const gpu_allocation *allocation);
bool cuda_is_alive(const gpu_context *context);

/* launch.c */
bool cuda_has_kernels(gpu_context *context);
int cuda_copy_by_kernel(gpu_context *context, void *stream, const gpu_strip *strips, size_t count);
int cuda_reduce(gpu_context *context, void *stream, const gpu_reduce_job *job);

#endif
