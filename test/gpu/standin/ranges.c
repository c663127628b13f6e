/* The table of all memory that the driver knows, and queries about pointers. A GPU's bytes really
 * lie SPACE above their addresses. */
#include "gpu/standin/inside.h"

#include <sys/mman.h>

static const size_t SPACE = (size_t)16 << 30;
enum { INACCESSIBLE = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, MOST_RANGES = 1 << 16 };

static Range *table[MOST_RANGES];
Range **ranges = table;
size_t range_count;
static CUdeviceptr space;

static bool is_on_gpu(Origin origin)
{
    return origin >= ALLOCATED;
}

/* The index of the first range that ends after the address. */
static size_t index_of(CUdeviceptr address)
{
    size_t low = 0, high = range_count;
    while (low < high) {
        const size_t middle = (low + high) / 2;
        if (ranges[middle]->start + ranges[middle]->bytes <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

Range *range_at(CUdeviceptr address)
{
    const size_t i = index_of(address);
    return i < range_count && ranges[i]->start <= address ? ranges[i] : NULL;
}

/* The lowest that is free, so that a new allocation mostly gets the address of a freed one. Ranges
 * touch each other, as real ones do. */
static CUdeviceptr free_address(size_t bytes, size_t alignment)
{
    if (!space)
        space = (CUdeviceptr)mmap(NULL, 2 * SPACE, PROT_NONE, INACCESSIBLE, -1, 0);
    if (space == (CUdeviceptr)MAP_FAILED)
        MISUSE("no room for the GPUs' addresses");
    CUdeviceptr start = (space + alignment - 1) & -alignment;
    for (size_t i = index_of(start); i < range_count && ranges[i]->start < start + bytes; i++)
        start = (ranges[i]->start + ranges[i]->bytes + alignment - 1) & -alignment;
    return bytes <= SPACE && start + bytes <= space + SPACE ? start : 0;
}

Range *range_new(Origin origin, size_t bytes, int file, off_t offset)
{
    static uint64_t last_id;
    const CUdeviceptr start =
        is_on_gpu(origin) ? free_address(bytes, origin == RESERVED ? GRANULE : PAGE) : 0;
    if (range_count == MOST_RANGES || (is_on_gpu(origin) && !start))
        return NULL;
    const int flags = (file < 0 ? INACCESSIBLE : MAP_SHARED) | (start ? MAP_FIXED : 0);
    void *memory = mmap(start ? (void *)(start + SPACE) : NULL, bytes, PROT_READ | PROT_WRITE,
                        flags, file, file < 0 ? 0 : offset + PAGE);
    if (memory == MAP_FAILED)
        return NULL;
    Range *range = zeroed(sizeof *range);
    *range = (Range){.start = start ? start : (CUdeviceptr)memory,
                     .bytes = bytes,
                     .origin = origin,
                     .id = ++last_id,
                     .context = current_context(),
                     .offset = offset};
    const size_t i = index_of(range->start);
    memmove(&ranges[i + 1], &ranges[i], (range_count++ - i) * sizeof *ranges);
    return ranges[i] = range;
}

void range_free(Range *range)
{
    const size_t i = index_of(range->start);
    memmove(&ranges[i], &ranges[i + 1], (--range_count - i) * sizeof *ranges);
    if (range->origin == ALLOCATED)
        range->header->id = 0;
    if (range->header && --range->header->users == 0)
        madvise((void *)(range->start + SPACE), range->bytes, MADV_REMOVE);
    if (range->header)
        munmap(range->header, PAGE);
    if (!is_on_gpu(range->origin))
        munmap((void *)range->start, range->bytes);
    else if (mmap((void *)(range->start + SPACE), range->bytes, PROT_NONE, INACCESSIBLE | MAP_FIXED,
                  -1, 0) == MAP_FAILED)
        MISUSE("cannot unmap a GPU's memory");
    free(range->granules);
    free(range);
}

char *reach(CUdeviceptr address, size_t bytes)
{
    const Range *range = range_at(address);
    if (!range)
        return space && address - space < SPACE ? NULL : (char *)address;
    const size_t offset = address - range->start;
    if (bytes > range->bytes - offset)
        return NULL;
    for (size_t i = offset / GRANULE; range->granules && i * GRANULE < offset + bytes; i++)
        if (!range->granules[i].is_accessible)
            return NULL;
    if (range->origin == IMPORTED && range->header->id == 0)
        MISUSE("a mapping is used after process %d freed its memory", range->owner);
    return (char *)address + (is_on_gpu(range->origin) ? SPACE : 0);
}

static uint64_t id_at(const Range *range, CUdeviceptr address)
{
    return range->granules ? range->granules[(address - range->start) / GRANULE].id : range->id;
}

static void answer(const Range *range, CUdeviceptr address, CUpointer_attribute attribute, void *to)
{
    switch (attribute) {
    case CU_POINTER_ATTRIBUTE_CONTEXT:
        *(CUcontext *)to = range && range->origin < POOLED ? range->context : NULL;
        break;
    case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
        *(unsigned *)to = !range                    ? 0
                          : range->origin == PINNED ? CU_MEMORYTYPE_HOST
                                                    : CU_MEMORYTYPE_DEVICE;
        break;
    case CU_POINTER_ATTRIBUTE_BUFFER_ID:
        *(unsigned long long *)to = range ? id_at(range, address) : 0;
        break;
    case CU_POINTER_ATTRIBUTE_IS_MANAGED:
        *(bool *)to = range && range->origin == MANAGED;
        break;
    case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL:
        *(int *)to = range ? range->context->device : CU_DEVICE_INVALID;
        break;
    case CU_POINTER_ATTRIBUTE_IS_LEGACY_CUDA_IPC_CAPABLE:
        *(bool *)to = range && range->origin == ALLOCATED;
        break;
    case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR:
        *(CUdeviceptr *)to = range ? range->start : 0;
        break;
    case CU_POINTER_ATTRIBUTE_RANGE_SIZE:
        *(size_t *)to = range ? range->bytes : 0;
        break;
    default:
        MISUSE("attribute %d of pointers is not there yet", attribute);
    }
}

CUresult cuPointerGetAttributes(unsigned numAttributes, CUpointer_attribute *attributes,
                                void **data, CUdeviceptr ptr)
{
    ENTER(STARTED);
    const Range *range = range_at(ptr);
    for (unsigned i = 0; i < numAttributes; i++)
        answer(range && id_at(range, ptr) ? range : NULL, ptr, attributes[i], data[i]);
    return CUDA_SUCCESS;
}
