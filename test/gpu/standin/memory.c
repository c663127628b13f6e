/* Memory that has no handle for IPC: pinned, managed, from a pool, and from the VMM calls. */
#include "gpu/standin/inside.h"

static CUresult make(Origin origin, size_t bytes, CUdeviceptr *start)
{
    REQUIRE(bytes > 0, INVALID_VALUE);
    const Range *range = range_new(origin, bytes, -1, 0);
    REQUIRE(range, OUT_OF_MEMORY);
    *start = range->start;
    return CUDA_SUCCESS;
}

static CUresult unmake(Origin origin, CUdeviceptr start)
{
    Range *range = range_at(start);
    REQUIRE(range && range->origin == origin && range->start == start, INVALID_VALUE);
    range_free(range);
    return CUDA_SUCCESS;
}

CUresult cuMemHostAlloc(void **pp, size_t bytesize, unsigned Flags)
{
    ENTER(CONTEXT);
    REQUIRE(Flags <= (CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP), INVALID_VALUE);
    CUdeviceptr start = 0;
    const CUresult error = make(PINNED, bytesize, &start);
    *pp = (void *)start;
    return error;
}

CUresult cuMemFreeHost(void *p)
{
    ENTER(CONTEXT);
    finish_all();
    return unmake(PINNED, (CUdeviceptr)p);
}

CUresult cuMemAllocManaged(CUdeviceptr *dptr, size_t bytesize, unsigned flags)
{
    ENTER(CONTEXT);
    REQUIRE(flags == CU_MEM_ATTACH_GLOBAL, INVALID_VALUE);
    return make(MANAGED, bytesize, dptr);
}

CUresult cuMemAllocAsync(CUdeviceptr *dptr, size_t bytesize, CUstream hStream)
{
    ENTER(CONTEXT);
    REQUIRE(live_stream(hStream), INVALID_HANDLE);
    return make(POOLED, bytesize, dptr);
}

CUresult cuMemFreeAsync(CUdeviceptr dptr, CUstream hStream)
{
    ENTER(CONTEXT);
    REQUIRE(live_stream(hStream), INVALID_HANDLE);
    finish(live_stream(hStream));
    return unmake(POOLED, dptr);
}

/* ---- The VMM calls, for handles of one granule that are mapped once ---- */

CUresult cuMemGetAllocationGranularity(size_t *granularity, const CUmemAllocationProp *prop,
                                       CUmemAllocationGranularity_flags option)
{
    ENTER(STARTED);
    REQUIRE(prop && option == CU_MEM_ALLOC_GRANULARITY_MINIMUM, INVALID_VALUE);
    *granularity = GRANULE;
    return CUDA_SUCCESS;
}

CUresult cuMemAddressReserve(CUdeviceptr *ptr, size_t size, size_t alignment, CUdeviceptr addr,
                             unsigned long long flags)
{
    ENTER(CONTEXT);
    REQUIRE(size % GRANULE == 0 && !alignment && !addr && !flags, INVALID_VALUE);
    const CUresult error = make(RESERVED, size, ptr);
    if (!error)
        range_at(*ptr)->granules = zeroed(size / GRANULE * sizeof(Granule));
    return error;
}

CUresult cuMemAddressFree(CUdeviceptr ptr, size_t size)
{
    ENTER(STARTED);
    REQUIRE(range_at(ptr) && range_at(ptr)->bytes == size, INVALID_VALUE);
    return unmake(RESERVED, ptr);
}

CUresult cuMemCreate(CUmemGenericAllocationHandle *handle, size_t size,
                     const CUmemAllocationProp *prop, unsigned long long flags)
{
    static uint64_t last = (uint64_t)1 << 40; /* it serves as a buffer's id too */
    ENTER(STARTED);
    REQUIRE(size == GRANULE && prop && !flags, INVALID_VALUE);
    *handle = ++last;
    return CUDA_SUCCESS;
}

CUresult cuMemRelease(CUmemGenericAllocationHandle handle)
{
    ENTER(STARTED);
    REQUIRE(handle, INVALID_VALUE);
    return CUDA_SUCCESS;
}

static Granule *granule_at(CUdeviceptr address)
{
    const Range *range = range_at(address);
    const bool is_one = range && range->granules && address % GRANULE == 0;
    return is_one ? &range->granules[(address - range->start) / GRANULE] : NULL;
}

CUresult cuMemMap(CUdeviceptr ptr, size_t size, size_t offset, CUmemGenericAllocationHandle handle,
                  unsigned long long flags)
{
    ENTER(STARTED);
    Granule *granule = granule_at(ptr);
    REQUIRE(granule && !granule->id && size == GRANULE && !offset && !flags, INVALID_VALUE);
    granule->id = handle;
    return CUDA_SUCCESS;
}

CUresult cuMemUnmap(CUdeviceptr ptr, size_t size)
{
    ENTER(STARTED);
    Granule *granule = granule_at(ptr);
    REQUIRE(granule && granule->id && size == GRANULE, INVALID_VALUE);
    *granule = (Granule){0};
    return CUDA_SUCCESS;
}

CUresult cuMemSetAccess(CUdeviceptr ptr, size_t size, const CUmemAccessDesc *desc, size_t count)
{
    ENTER(STARTED);
    REQUIRE(count == 1 && desc->flags == CU_MEM_ACCESS_FLAGS_PROT_READWRITE, INVALID_VALUE);
    for (size_t offset = 0; offset < size; offset += GRANULE) {
        Granule *granule = granule_at(ptr + offset);
        REQUIRE(granule && granule->id, INVALID_VALUE);
        granule->is_accessible = true;
    }
    return CUDA_SUCCESS;
}
