#include "gpu/memory.h"

#include <pthread.h>

static CUcontext context;
static CUstream stream;
static CUmemAllocationProp on_the_gpu = {.type = CU_MEM_ALLOCATION_TYPE_PINNED,
                                         .location.type = CU_MEM_LOCATION_TYPE_DEVICE};

void gpu_choose(int number)
{
    on_the_gpu.location.id = number;
}

static void start_driver(void)
{
    int count;
    CUDA(cuInit(0));
    CUDA(cuDeviceGetCount(&count));
    on_the_gpu.location.id %= count;
    CUDA(cuDevicePrimaryCtxRetain(&context, on_the_gpu.location.id));
    CUDA(cuCtxPushCurrent(context));
    CUDA(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
    CUDA(cuCtxPopCurrent(NULL));
}

CUcontext gpu_context(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_driver);
    return context;
}

void gpu_reset(void)
{
    CUDA(cuDevicePrimaryCtxReset(on_the_gpu.location.id));
    start_driver();
}

static size_t granule(void)
{
    size_t bytes;
    CUDA(cuMemGetAllocationGranularity(&bytes, &on_the_gpu, CU_MEM_ALLOC_GRANULARITY_MINIMUM));
    return bytes;
}

static size_t in_whole_granules(size_t bytes)
{
    return (bytes + granule() - 1) / granule() * granule();
}

/* One range with a handle for each granule, like PyTorch's expandable segments. */
static CUdeviceptr map_granules(size_t bytes)
{
    const CUmemAccessDesc access = {on_the_gpu.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    CUdeviceptr start;
    CUDA(cuMemAddressReserve(&start, bytes, 0, 0, 0));
    for (size_t offset = 0; offset < bytes; offset += granule()) {
        CUmemGenericAllocationHandle handle;
        CUDA(cuMemCreate(&handle, granule(), &on_the_gpu, 0));
        CUDA(cuMemMap(start + offset, granule(), 0, handle, 0));
        CUDA(cuMemRelease(handle));
    }
    CUDA(cuMemSetAccess(start, bytes, &access, 1));
    return start;
}

static void unmap_granules(CUdeviceptr start, size_t bytes)
{
    for (size_t offset = 0; offset < bytes; offset += granule())
        CUDA(cuMemUnmap(start + offset, granule()));
    CUDA(cuMemAddressFree(start, bytes));
}

Block gpu_allocate(Kind kind, size_t bytes)
{
    CUdeviceptr start = 0;
    void *host = NULL;
    CUDA(cuCtxPushCurrent(gpu_context()));
    if (kind == HOST) {
        host = allocate(bytes);
    } else if (kind == PINNED) {
        CUDA(cuMemHostAlloc(&host, bytes, 0));
    } else if (kind == MANAGED) {
        CUDA(cuMemAllocManaged(&start, bytes, CU_MEM_ATTACH_GLOBAL));
    } else if (kind == DEVICE) {
        CUDA(cuMemAlloc(&start, bytes));
    } else if (kind == POOL) {
        CUDA(cuMemAllocAsync(&start, bytes, stream));
        CUDA(cuStreamSynchronize(stream));
    } else {
        start = map_granules(in_whole_granules(bytes));
    }
    CUDA(cuCtxPopCurrent(NULL));
    return (Block){host ? host : (char *)start, bytes, kind};
}

void gpu_free(Block block)
{
    const CUdeviceptr start = (CUdeviceptr)block.start;
    CUDA(cuCtxPushCurrent(gpu_context()));
    if (block.kind == HOST) {
        free(block.start);
    } else if (block.kind == PINNED) {
        CUDA(cuMemFreeHost(block.start));
    } else if (block.kind == POOL) {
        CUDA(cuMemFreeAsync(start, stream));
        CUDA(cuStreamSynchronize(stream));
    } else if (block.kind == VMM) {
        unmap_granules(start, in_whole_granules(block.bytes));
    } else {
        CUDA(cuMemFree(start));
    }
    CUDA(cuCtxPopCurrent(NULL));
}

void gpu_begin_copy(void *to, const void *from, size_t bytes)
{
    CUDA(cuCtxPushCurrent(gpu_context()));
    CUDA(cuMemcpyAsync((CUdeviceptr)to, (CUdeviceptr)from, bytes, stream));
    CUDA(cuCtxPopCurrent(NULL));
}

void gpu_end_copies(void)
{
    CUDA(cuCtxPushCurrent(gpu_context()));
    CUDA(cuStreamSynchronize(stream));
    CUDA(cuCtxPopCurrent(NULL));
}

void gpu_copy(void *to, const void *from, size_t bytes)
{
    gpu_begin_copy(to, from, bytes);
    gpu_end_copies();
}
