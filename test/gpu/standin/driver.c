/* Starting, devices, contexts, errors, and what tests ask. */
#include "gpu/standin/inside.h"

#include <pthread.h>

enum { BOARDS = 2, DEEPEST = 16 };

Usage usage;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct CUctx_st primaries[BOARDS];
static int device_count; /* 0 until it is started */
static Function *called;
static _Thread_local CUcontext stack[DEEPEST];
static _Thread_local int depth;

static struct {
    const char *function;
    int spared;
    CUresult error;
} failure;

__attribute__((constructor)) static void read_failure(void)
{
    standin_fail(getenv("STANDIN_FAIL"), 0, CUDA_ERROR_NOT_SUPPORTED);
}

void *zeroed(size_t bytes)
{
    void *memory = calloc(1, bytes);
    if (!memory)
        MISUSE("out of memory");
    return memory;
}

static bool is_named(const Function *function, const char *name)
{
    const size_t length = strcspn(function->name, "_");
    return name && strlen(name) == length && strncmp(function->name, name, length) == 0;
}

CUresult enter(Function *function, Need need)
{
    pthread_mutex_lock(&lock);
    if (function->calls++ == 0) {
        function->next = called;
        called = function;
    }
    REQUIRE(need < STARTED || device_count > 0, NOT_INITIALIZED);
    REQUIRE(need < CONTEXT || current_context(), INVALID_CONTEXT);
    if (!is_named(function, failure.function) || failure.spared-- > 0)
        return CUDA_SUCCESS;
    if (strncmp(function->name, "cuStream", strlen("cuStream")) == 0)
        finish_all(); /* a stream that has failed does no more work later */
    return failure.error;
}

void leave(const CUresult *entered)
{
    (void)entered;
    pthread_mutex_unlock(&lock);
}

/* ---- For tests ---- */

void *standin_reach(const void *address, size_t bytes)
{
    pthread_mutex_lock(&lock);
    void *found = reach((CUdeviceptr)address, bytes);
    pthread_mutex_unlock(&lock);
    return found;
}

Usage standin_usage(void)
{
    pthread_mutex_lock(&lock);
    Usage now = usage;
    for (size_t i = 0; i < range_count; i++) {
        const Range *range = ranges[i];
        now.mappings += range->origin == IMPORTED;
        now.stale_mappings += range->origin == IMPORTED && range->header->id == 0;
        now.pinned_bytes += range->origin == PINNED ? range->bytes : 0;
        now.device_bytes += range->origin == ALLOCATED ? range->bytes : 0;
    }
    pthread_mutex_unlock(&lock);
    return now;
}

long standin_calls(const char *name)
{
    long calls = 0;
    pthread_mutex_lock(&lock);
    for (const Function *function = called; function; function = function->next)
        calls += is_named(function, name) ? function->calls : 0;
    pthread_mutex_unlock(&lock);
    return calls;
}

void standin_fail(const char *function, int spared, CUresult error)
{
    pthread_mutex_lock(&lock);
    failure.function = function;
    failure.spared = spared;
    failure.error = error;
    pthread_mutex_unlock(&lock);
}

/* ---- Devices ---- */

CUresult cuInit(unsigned flags)
{
    ENTER(NOTHING);
    REQUIRE(flags == 0, INVALID_VALUE);
    if (device_count > 0)
        return CUDA_SUCCESS;
    const char *visible = getenv("CUDA_VISIBLE_DEVICES");
    for (const char *c = visible ? visible : "0,1"; *c >= '0' && *c < '0' + BOARDS;
         c += c[1] == ',' ? 2 : 1) {
        REQUIRE(!is_visible(*c - '0'), INVALID_DEVICE);
        primaries[device_count] = (struct CUctx_st){.device = device_count, .board = *c - '0'};
        device_count++;
    }
    REQUIRE(device_count > 0, NO_DEVICE);
    return CUDA_SUCCESS;
}

bool is_visible(int board)
{
    for (int i = 0; i < device_count; i++)
        if (primaries[i].board == board)
            return true;
    return false;
}

#define ENTER_WITH(device) \
    ENTER(STARTED);        \
    REQUIRE((device) >= 0 && (device) < device_count, INVALID_DEVICE)

CUresult cuDriverGetVersion(int *version)
{
    ENTER(NOTHING);
    *version = CUDA_VERSION;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int *count)
{
    ENTER(STARTED);
    *count = device_count;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice *device, int ordinal)
{
    ENTER_WITH(ordinal);
    *device = ordinal;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char *name, int len, CUdevice dev)
{
    ENTER_WITH(dev);
    snprintf(name, len, "Stand-in %d", primaries[dev].board);
    return CUDA_SUCCESS;
}

CUresult cuDeviceTotalMem(size_t *bytes, CUdevice dev)
{
    ENTER_WITH(dev);
    *bytes = (size_t)16 << 30;
    return CUDA_SUCCESS;
}

/* ---- Contexts: each thread has a stack of them ---- */

CUcontext current_context(void)
{
    return depth > 0 ? stack[depth - 1] : NULL;
}

static bool is_context(CUcontext context)
{
    return context >= primaries && context < primaries + device_count;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *pctx, CUdevice dev)
{
    ENTER_WITH(dev);
    *pctx = &primaries[dev];
    return CUDA_SUCCESS;
}

/* The context keeps its handle, and loses all that was in it. */
CUresult cuDevicePrimaryCtxReset(CUdevice dev)
{
    ENTER_WITH(dev);
    finish_all();
    for (size_t i = range_count; i-- > 0;)
        if (ranges[i]->context == &primaries[dev] && ranges[i]->origin < POOLED)
            range_free(ranges[i]);
    primaries[dev].resets++;
    primaries[dev].default_stream = NULL;
    return CUDA_SUCCESS;
}

CUresult cuCtxGetCurrent(CUcontext *pctx)
{
    ENTER(STARTED);
    *pctx = current_context();
    return CUDA_SUCCESS;
}

CUresult cuCtxSetCurrent(CUcontext ctx)
{
    ENTER(STARTED);
    REQUIRE(!ctx || is_context(ctx), INVALID_CONTEXT);
    depth -= depth > 0;
    if (ctx)
        stack[depth++] = ctx;
    return CUDA_SUCCESS;
}

CUresult cuCtxPushCurrent(CUcontext ctx)
{
    ENTER(STARTED);
    REQUIRE(is_context(ctx), INVALID_CONTEXT);
    if (depth == DEEPEST)
        MISUSE("contexts are pushed and never popped");
    stack[depth++] = ctx;
    return CUDA_SUCCESS;
}

CUresult cuCtxPopCurrent(CUcontext *pctx)
{
    ENTER(CONTEXT);
    if (pctx)
        *pctx = current_context();
    depth--;
    return CUDA_SUCCESS;
}

/* ---- Errors ---- */

#define ERROR(name, text)       \
    {                           \
        CUDA_##name,            \
        {                       \
            "CUDA_" #name, text \
        }                       \
    }

static const struct {
    CUresult error;
    const char *words[2];
} ERRORS[] = {
    ERROR(SUCCESS, "no error"),
    ERROR(ERROR_INVALID_VALUE, "invalid argument"),
    ERROR(ERROR_OUT_OF_MEMORY, "out of memory"),
    ERROR(ERROR_NOT_INITIALIZED, "initialization error"),
    ERROR(ERROR_NO_DEVICE, "no CUDA-capable device is detected"),
    ERROR(ERROR_INVALID_DEVICE, "invalid device ordinal"),
    ERROR(ERROR_INVALID_CONTEXT, "invalid device context"),
    ERROR(ERROR_ALREADY_MAPPED, "resource already mapped"),
    ERROR(ERROR_ECC_UNCORRECTABLE, "uncorrectable ECC error encountered"),
    ERROR(ERROR_INVALID_PTX, "a PTX JIT compilation failed"),
    ERROR(ERROR_INVALID_HANDLE, "invalid resource handle"),
    ERROR(ERROR_NOT_FOUND, "named symbol not found"),
    ERROR(ERROR_NOT_READY, "device not ready"),
    ERROR(ERROR_NOT_SUPPORTED, "operation not supported"),
};

static CUresult describe(CUresult error, int which, const char **words)
{
    *words = NULL;
    for (size_t i = 0; i < sizeof ERRORS / sizeof *ERRORS; i++)
        if (ERRORS[i].error == error)
            *words = ERRORS[i].words[which];
    return *words ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuGetErrorName(CUresult error, const char **pStr)
{
    return describe(error, 0, pStr);
}

CUresult cuGetErrorString(CUresult error, const char **pStr)
{
    return describe(error, 1, pStr);
}
