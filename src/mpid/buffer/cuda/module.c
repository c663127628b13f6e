/* The calls of the seam that are one call of the driver. */
#include "mpid/buffer/cuda/module.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

struct cuda_driver cuda;

int cuda_check(CUresult result, const char *call)
{
    const char *name = NULL, *reason = NULL;
    if (result == CUDA_SUCCESS)
        return MPID_SUCCESS;
    cuda.cuGetErrorName(result, &name);
    cuda.cuGetErrorString(result, &reason);
    return cuda.error(result == CUDA_ERROR_OUT_OF_MEMORY ? MPID_ERR_NO_MEM : MPID_ERR_OTHER,
                      "CUDA's %s failed: %s (%s, %d)", call, reason ? reason : "no reason given",
                      name ? name : "unknown error", result);
}

static int open_driver(void *library, int (*error)(int error_class, const char *format, ...))
{
#define ENTRY(symbol, ...) {#symbol, (void **)&cuda.symbol},
    static const struct {
        const char *symbol;
        void **function;
    } entries[] = {CUDA_FUNCTIONS(ENTRY)};
    cuda.error = error;
    for (size_t i = 0; i < COUNT_OF(entries); i++)
        if (!(*entries[i].function = dlsym(library, entries[i].symbol)))
            return error(MPID_ERR_OTHER, "NVIDIA's driver is too old: it has no %s",
                         entries[i].symbol);
    return MPID_SUCCESS;
}

static int count_gpus(int *count)
{
    TRY(CUDA(cuInit, 0));
    return CUDA(cuDeviceGetCount, count);
}

static void describe(int number, char *text, size_t size)
{
    CUdevice device;
    char name[128] = "";
    size_t bytes = 0;
    int version = 0;
    if (cuda.cuDeviceGet(&device, number) == CUDA_SUCCESS) {
        cuda.cuDeviceGetName(name, sizeof name, device);
        cuda.cuDeviceTotalMem_v2(&bytes, device);
        snprintf(text, size, "%s, %zu MiB", name, bytes / MIB);
    } else {
        cuda.cuDriverGetVersion(&version);
        snprintf(text, size, "CUDA %d.%d", version / 1000, version % 1000 / 10);
    }
}

static void enter_background(void)
{
    cuda.cuThreadExchangeStreamCaptureMode(&(CUstreamCaptureMode){CU_STREAM_CAPTURE_MODE_RELAXED});
}

/* ---- Memory ---- */

static int alloc(gpu_context *context, gpu_memory kind, size_t bytes, void **memory)
{
    CUdeviceptr address = 0;
    if (kind == GPU_PINNED)
        return CUDA_IN(context, cuMemHostAlloc, memory, bytes,
                       CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP);
    TRY(CUDA_IN(context, cuMemAlloc_v2, &address, bytes));
    *memory = (void *)(uintptr_t)address;
    return MPID_SUCCESS;
}

static void free_device(gpu_context *context, void *memory)
{
    if (cuda_is_alive(context))
        (void)CUDA_IN(context, cuMemFree_v2, (uintptr_t)memory);
}

_Static_assert(sizeof(CUipcMemHandle) == sizeof(gpu_handle), "one is passed as the other");

static int export(const gpu_allocation *allocation, gpu_handle *handle)
{
    return CUDA_IN(allocation->context, cuIpcGetMemHandle, (CUipcMemHandle *)handle,
                   allocation->start);
}

static int map(gpu_context *context, const gpu_handle *handle, uintptr_t *start)
{
    CUipcMemHandle copy;
    CUdeviceptr address = 0;
    memcpy(&copy, handle, sizeof copy);
    TRY(CUDA_IN(context, cuIpcOpenMemHandle_v2, &address, copy,
                CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS));
    *start = address;
    return MPID_SUCCESS;
}

static void unmap(gpu_context *context, uintptr_t start)
{
    if (cuda_is_alive(context))
        (void)CUDA_IN(context, cuIpcCloseMemHandle, start);
}

/* ---- Streams ---- */

/* cudaMemcpy and cudaMemset may return before their bytes are in place, and programs then call MPI
 * at once. So the stream is one that waits for the default stream. */
static int new_stream(gpu_context *context, void **stream)
{
    return CUDA_IN(context, cuStreamCreate, (CUstream *)stream, CU_STREAM_DEFAULT);
}

static int test(gpu_context *context, void *stream, bool *is_idle)
{
    TRY(cuda_enter(context));
    const CUresult result = cuda.cuStreamQuery(stream);
    *is_idle = result != CUDA_ERROR_NOT_READY;
    return cuda_leave(*is_idle ? cuda_check(result, "cuStreamQuery") : MPID_SUCCESS);
}

/* Even after a failure no copy may be left running: the program gets its buffer back. */
static int wait_for(gpu_context *context, void *stream)
{
    const int error = CUDA_IN(context, cuStreamSynchronize, stream);
    while (error && cuda.cuStreamQuery(stream) == CUDA_ERROR_NOT_READY)
        cpu_relax();
    return error;
}

static int copy(gpu_context *context, void *stream, const gpu_strip *strip)
{
    if (strip->rows == 1)
        return CUDA_IN(context, cuMemcpyAsync, strip->to, strip->from, strip->width, stream);
    const CUDA_MEMCPY2D rows = {.srcMemoryType = CU_MEMORYTYPE_UNIFIED,
                                .srcDevice = strip->from,
                                .srcPitch = (size_t)strip->from_pitch,
                                .dstMemoryType = CU_MEMORYTYPE_UNIFIED,
                                .dstDevice = strip->to,
                                .dstPitch = (size_t)strip->to_pitch,
                                .WidthInBytes = strip->width,
                                .Height = strip->rows};
    return CUDA_IN(context, cuMemcpy2DAsync_v2, &rows, stream);
}

__attribute__((visibility("default"))) const gpu_vendor sluice_gpu_1 = {
    .open = open_driver,
    .count = count_gpus,
    .describe = describe,
    .enter_background = enter_background,
    .owns = cuda_owns,
    .find = cuda_find,
    .still_exists = cuda_still_exists,
    .alloc = alloc,
    .free_device = free_device,
    .new_stream = new_stream,
    .test = test,
    .wait = wait_for,
    .copy = copy,
    .has_kernels = cuda_has_kernels,
    .copy_by_kernel = cuda_copy_by_kernel,
    .reduce = cuda_reduce,
    .export = export,
    .map = map,
    .unmap = unmap,
};
