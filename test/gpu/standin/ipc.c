/* cuMemAlloc's memory, and its sharing. It lies in one file for each process, at offsets that are
 * never used again, so a handle names one allocation for good. */
#include "gpu/standin/inside.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

typedef struct Handle {
    uint64_t seal, id;
    int owner, file, board;
    off_t offset;
    size_t bytes;
    CUdeviceptr start;
} Handle;

_Static_assert(sizeof(Handle) <= sizeof(CUipcMemHandle), "it must fit");

static const uint64_t SEAL = 0x5374616e642d696e;
static int own_file = -1;
static off_t own_size;

static Header *map_header(int file, off_t offset)
{
    Header *header = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, file, offset);
    if (header == MAP_FAILED)
        MISUSE("cannot map an allocation's header");
    return header;
}

CUresult cuMemAlloc(CUdeviceptr *dptr, size_t bytesize)
{
    ENTER(CONTEXT);
    REQUIRE(bytesize > 0, INVALID_VALUE);
    if (own_file < 0)
        own_file = memfd_create("stand-in GPU", MFD_CLOEXEC);
    Range *range = range_new(ALLOCATED, bytesize, own_file, own_size);
    REQUIRE(range, OUT_OF_MEMORY);
    own_size += PAGE + (bytesize + PAGE - 1) / PAGE * PAGE;
    if (ftruncate(own_file, own_size) != 0)
        MISUSE("cannot grow the GPU's file");
    range->header = map_header(own_file, range->offset);
    range->header->id = range->id;
    range->header->users = 1;
    *dptr = range->start;
    return CUDA_SUCCESS;
}

CUresult cuMemFree(CUdeviceptr dptr)
{
    ENTER(CONTEXT);
    Range *range = range_at(dptr);
    REQUIRE(range && range->start == dptr, INVALID_VALUE);
    REQUIRE(range->origin == ALLOCATED || range->origin == MANAGED, INVALID_VALUE);
    finish_all();
    range_free(range);
    return CUDA_SUCCESS;
}

/* Like the real one, it takes any address in an allocation, and names the whole. */
CUresult cuIpcGetMemHandle(CUipcMemHandle *pHandle, CUdeviceptr dptr)
{
    ENTER(CONTEXT);
    const Range *range = range_at(dptr);
    REQUIRE(range && range->origin == ALLOCATED, INVALID_VALUE);
    *pHandle = (CUipcMemHandle){{0}};
    Handle handle;
    memset(&handle, 0, sizeof handle);
    handle.seal = SEAL;
    handle.id = range->id;
    handle.owner = getpid();
    handle.file = own_file;
    handle.board = range->context->board;
    handle.offset = range->offset;
    handle.bytes = range->bytes;
    handle.start = range->start;
    memcpy(pHandle, &handle, sizeof handle);
    return CUDA_SUCCESS;
}

/* A mapping of the same addresses of the same owner: of this allocation, or of one before it. */
static Range *overlapping(const Handle *handle)
{
    for (size_t i = 0; i < range_count; i++) {
        Range *range = ranges[i];
        if (range->origin == IMPORTED && range->owner == handle->owner &&
            range->context == current_context() &&
            range->owners_start < handle->start + handle->bytes &&
            handle->start < range->owners_start + range->bytes)
            return range;
    }
    return NULL;
}

static CUresult import(const Handle *handle, int file, Range **range)
{
    Header *header = map_header(file, handle->offset);
    const bool is_alive = header->id == handle->id;
    *range = is_alive ? range_new(IMPORTED, handle->bytes, file, handle->offset) : NULL;
    if (!*range) {
        munmap(header, PAGE);
        return is_alive ? CUDA_ERROR_OUT_OF_MEMORY : CUDA_ERROR_INVALID_HANDLE;
    }
    header->users++;
    (*range)->header = header;
    (*range)->owner = handle->owner;
    (*range)->owners_start = handle->start;
    return CUDA_SUCCESS;
}

CUresult cuIpcOpenMemHandle(CUdeviceptr *pdptr, CUipcMemHandle handle, unsigned Flags)
{
    ENTER(CONTEXT);
    Handle named;
    memcpy(&named, &handle, sizeof named);
    REQUIRE(Flags == CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS && named.seal == SEAL, INVALID_VALUE);
    REQUIRE(named.owner != getpid(), INVALID_CONTEXT);
    REQUIRE(is_visible(named.board), INVALID_DEVICE);
    Range *range = overlapping(&named);
    REQUIRE(!range || range->offset == named.offset, ALREADY_MAPPED);
    REQUIRE(!range || range->header->id == named.id, INVALID_HANDLE);
    if (!range) {
        char path[64];
        snprintf(path, sizeof path, "/proc/%d/fd/%d", named.owner, named.file);
        const int file = open(path, O_RDWR | O_CLOEXEC);
        REQUIRE(file >= 0, INVALID_HANDLE);
        const CUresult error = import(&named, file, &range);
        close(file);
        if (error)
            return error;
    }
    range->opened++;
    *pdptr = range->start;
    return CUDA_SUCCESS;
}

CUresult cuIpcCloseMemHandle(CUdeviceptr dptr)
{
    ENTER(CONTEXT);
    Range *range = range_at(dptr);
    REQUIRE(range && range->origin == IMPORTED && range->start == dptr, INVALID_VALUE);
    REQUIRE(range->context == current_context(), INVALID_CONTEXT);
    if (--range->opened == 0)
        range_free(range);
    return CUDA_SUCCESS;
}
