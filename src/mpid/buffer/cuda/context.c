/* Which allocation an address is in, and which context that belongs to. */
#include <pthread.h>
#include <stdlib.h>

#include "mpid/buffer/cuda/module.h"

enum { NOT_PRIMARY = -1 };

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static gpu_context *contexts; /* newest first. Even dead ones are kept: others point at them */
static _Thread_local bool has_pushed;

int cuda_enter(const gpu_context *context)
{
    CUcontext current = NULL;
    TRY(CUDA(cuCtxGetCurrent, &current));
    has_pushed = current != context->handle;
    return has_pushed ? CUDA(cuCtxPushCurrent_v2, context->handle) : MPID_SUCCESS;
}

int cuda_leave(int error)
{
    CUcontext popped;
    if (has_pushed)
        cuda.cuCtxPopCurrent_v2(&popped);
    return error;
}

/* The plural call, unlike the singular, is quick on host memory. It fails until the program has
 * started the driver, and then leaves the answer alone. */
static void ask(uintptr_t address, CUpointer_attribute what, void *answer)
{
    cuda.cuPointerGetAttributes(1, &what, &answer, address);
}

bool cuda_owns(uintptr_t address)
{
    unsigned type = 0, is_managed = 0;
    ask(address, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, &type);
    if (type == CU_MEMORYTYPE_HOST)
        ask(address, CU_POINTER_ATTRIBUTE_IS_MANAGED, &is_managed);
    return type == CU_MEMORYTYPE_DEVICE || is_managed;
}

static uint64_t id_at(uintptr_t address)
{
    unsigned long long id = 0;
    ask(address, CU_POINTER_ATTRIBUTE_BUFFER_ID, &id);
    return id;
}

bool cuda_still_exists(const gpu_allocation *allocation)
{
    return id_at(allocation->start) == allocation->id;
}

bool cuda_is_alive(const gpu_context *context)
{
    return cuda_still_exists(&context->witness);
}

static int add_context(CUcontext handle, int primary_of, gpu_context **added)
{
    const gpu_context bare = {.handle = handle};
    void *witness;
    TRY(CUDA_IN(&bare, cuMemHostAlloc, &witness, 1, CU_MEMHOSTALLOC_PORTABLE));
    *added = malloc(sizeof **added);
    if (!*added)
        return cuda.error(MPID_ERR_NO_MEM, "out of memory for using a GPU");
    **added =
        (gpu_context){.handle = handle,
                      .primary_of = primary_of,
                      .witness = {.start = (uintptr_t)witness, .id = id_at((uintptr_t)witness)},
                      .next = contexts};
    contexts = *added;
    return MPID_SUCCESS;
}

/* By its handle; or without one, by the GPU whose primary context it is known to be. */
static gpu_context *live_context(CUcontext handle, int ordinal)
{
    for (gpu_context *each = contexts; each; each = each->next)
        if (handle ? each->handle == handle : each->primary_of == ordinal)
            return cuda_is_alive(each) ? each : NULL;
    return NULL;
}

/* Memory from pools and the VMM calls has no context, and is used from its GPU's primary one. */
static int context_for(CUcontext handle, int ordinal, gpu_context **found)
{
    CUdevice device;
    if ((*found = live_context(handle, ordinal)))
        return MPID_SUCCESS;
    if (handle)
        return add_context(handle, NOT_PRIMARY, found);
    TRY(CUDA(cuDeviceGet, &device, ordinal));
    TRY(CUDA(cuDevicePrimaryCtxRetain, &handle, device));
    if (!(*found = live_context(handle, ordinal)))
        return add_context(handle, ordinal, found);
    (*found)->primary_of = ordinal;
    return MPID_SUCCESS;
}

int cuda_find(uintptr_t address, gpu_allocation *allocation)
{
    CUpointer_attribute what[] = {
        CU_POINTER_ATTRIBUTE_MEMORY_TYPE,      CU_POINTER_ATTRIBUTE_CONTEXT,
        CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,   CU_POINTER_ATTRIBUTE_IS_LEGACY_CUDA_IPC_CAPABLE,
        CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, CU_POINTER_ATTRIBUTE_RANGE_SIZE,
        CU_POINTER_ATTRIBUTE_BUFFER_ID};
    unsigned type = 0, can_export = 0;
    CUcontext handle = NULL;
    int ordinal = 0;
    *allocation = (gpu_allocation){0};
    void *answers[] = {
        &type,          &handle, &ordinal, &can_export, &allocation->start, &allocation->size,
        &allocation->id};
    TRY(CUDA(cuPointerGetAttributes, COUNT_OF(what), what, answers, address));
    if (type == 0)
        return cuda.error(MPID_ERR_BUFFER, "the buffer at %p is no longer in a GPU's memory",
                          (void *)address);
    allocation->can_export = can_export;
    pthread_mutex_lock(&mutex);
    const int error = context_for(handle, ordinal < 0 ? 0 : ordinal, &allocation->context);
    pthread_mutex_unlock(&mutex);
    return error;
}
