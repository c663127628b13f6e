/* The seam between Sluice and a GPU's driver. A module, sluice/NAME.so, exports a gpu_vendor as
 * `sluice_gpu_1`, and detect.c has a row for it. All else is the same for every vendor.
 *
 * Any thread may make any call, and its current GPU is left as it was. An int result is 0 or a code
 * from `error`, with the driver's reason. */
#ifndef SLUICE_GPU_VENDOR_H
#define SLUICE_GPU_VENDOR_H

#include <stdbool.h>
#include <stddef.h>

#include "mpid/buffer/gpu/jobs.h"

/* One GPU as this process uses it. If the program resets the GPU, the context is dead with all that
 * was made in it, and later allocations have another. */
typedef struct gpu_context gpu_context;

typedef struct gpu_allocation {
    gpu_context *context;
    uintptr_t start;
    size_t size;
    uint64_t id; /* no other allocation of this process ever has it */
    bool can_export;
} gpu_allocation;

typedef struct gpu_handle {
    char bytes[64];
} gpu_handle;

/* GPU_PINNED is host memory that the GPU reaches at the same address. */
typedef enum gpu_memory { GPU_DEVICE, GPU_PINNED } gpu_memory;

typedef struct gpu_vendor {
    /* `library` is the driver, from dlopen. It is not started. */
    int (*open)(void *library, int (*error)(int error_class, const char *format, ...));
    /* These two start it. */
    int (*count)(int *count);
    void (*describe)(int number, char *text, size_t size);
    /* For a thread of our own: its calls must not disturb what the program's threads record. */
    void (*enter_background)(void);

    /* Whether the address is in a GPU's memory. This is all that a host buffer costs. */
    bool (*owns)(uintptr_t address);
    int (*find)(uintptr_t address, gpu_allocation *allocation);
    bool (*still_exists)(const gpu_allocation *allocation);

    int (*alloc)(gpu_context *context, gpu_memory kind, size_t bytes, void **memory);
    void (*free_device)(gpu_context *context, void *memory);

    /* A stream does its work in order, and after what the program has given its default stream.
     * `test` also takes NULL, for that one. */
    int (*new_stream)(gpu_context *context, void **stream);
    int (*test)(gpu_context *context, void *stream, bool *is_idle);
    int (*wait)(gpu_context *context, void *stream);
    /* Starts the driver's own copy, in any memory. With several rows, each side must be within one
     * allocation, and have a pitch from `width` to INT32_MAX. */
    int (*copy)(gpu_context *context, void *stream, const gpu_strip *strip);

    /* Loads the kernels if need be. They take memory of that context, and pinned memory. */
    bool (*has_kernels)(gpu_context *context);
    /* `strips` is pinned, and stays as it is until the stream is idle. */
    int (*copy_by_kernel)(gpu_context *context, void *stream, const gpu_strip *strips,
                          size_t count);
    int (*reduce)(gpu_context *context, void *stream, const gpu_reduce_job *job);

    /* Another process on the node maps a whole allocation by its handle. */
    int (*export)(const gpu_allocation *allocation, gpu_handle *handle);
    int (*map)(gpu_context *context, const gpu_handle *handle, uintptr_t *start);
    void (*unmap)(gpu_context *context, uintptr_t start);
} gpu_vendor;

#endif
