/* Runs the library's PTX on the host, as translate.py has turned it into C: a thread at a time. */
#include "gpu/standin/kernels.h"
#include "gpu/standin/inside.h"

enum { MOST_KERNELS = 8, LONGEST_PARAMETER = 256 };

struct CUfunc_st {
    const Kernel *kernel; /* NULL if the module lacks it */
    CUcontext context;
    int resets;
};

struct CUmod_st {
    struct CUfunc_st functions[MOST_KERNELS];
    CUmodule next;
};

typedef struct Launch {
    const Kernel *kernel;
    Thread shape;
    _Alignas(16) char parameter[LONGEST_PARAMETER];
} Launch;

Allowed allowed[REMEMBERED];
static CUcontext running_in;

/* A GPU cannot reach ordinary memory, nor another GPU's unless it was mapped for this one. */
char *checked_access(uint64_t address, size_t bytes)
{
    static unsigned next;
    const Range *range = range_at(address);
    char *host = reach(address, bytes);
    if (!range || !host || (range->origin > MANAGED && range->context != running_in))
        MISUSE("a kernel uses the address %#llx, which its GPU lacks", (CUdeviceptr)address);
    if (address % bytes != 0)
        MISUSE("a kernel uses %zu bytes at the unaligned %#llx", bytes, (CUdeviceptr)address);
    const uint64_t start = range->granules ? address & -(uint64_t)GRANULE : range->start;
    allowed[next++ % REMEMBERED] = (Allowed){
        start, start + (range->granules ? GRANULE : range->bytes), (uintptr_t)host - address};
    return host;
}

static uint64_t volume(Triple size)
{
    return (uint64_t)size.x * size.y * size.z;
}

static Triple place_in(Triple size, uint64_t index)
{
    return (Triple){index % size.x, index / size.x % size.y, index / size.x / size.y};
}

/* The blocks run backwards, so that a kernel which needs them in order goes wrong. */
static void perform(CUcontext context, const void *details)
{
    const Launch *launch = details;
    Thread thread = launch->shape;
    running_in = context;
    memset(allowed, 0, sizeof allowed);
    for (uint64_t block = volume(thread.nctaid); block-- > 0;) {
        thread.ctaid = place_in(thread.nctaid, block);
        for (thread.tid.z = 0; thread.tid.z < thread.ntid.z; thread.tid.z++)
            for (thread.tid.y = 0; thread.tid.y < thread.ntid.y; thread.tid.y++)
                for (thread.tid.x = 0; thread.tid.x < thread.ntid.x; thread.tid.x++)
                    launch->kernel->run(&thread, launch->parameter);
    }
}

CUresult cuModuleLoadData(CUmodule *module, const void *image)
{
    static CUmodule modules;
    ENTER(CONTEXT);
    REQUIRE(strstr(image, "\n.target "), INVALID_PTX);
    *module = zeroed(sizeof **module);
    for (int i = 0; i < MOST_KERNELS && KERNELS[i].name; i++)
        if (strstr(image, KERNELS[i].name))
            (*module)->functions[i] =
                (struct CUfunc_st){&KERNELS[i], current_context(), current_context()->resets};
    (*module)->next = modules;
    modules = *module;
    return CUDA_SUCCESS;
}

CUresult cuModuleGetFunction(CUfunction *hfunc, CUmodule hmod, const char *name)
{
    ENTER(CONTEXT);
    for (int i = 0; i < MOST_KERNELS; i++)
        if (hmod->functions[i].kernel && strcmp(name, KERNELS[i].name) == 0) {
            *hfunc = &hmod->functions[i];
            return CUDA_SUCCESS;
        }
    return CUDA_ERROR_NOT_FOUND;
}

CUresult cuLaunchKernel(CUfunction f, unsigned gridDimX, unsigned gridDimY, unsigned gridDimZ,
                        unsigned blockDimX, unsigned blockDimY, unsigned blockDimZ,
                        unsigned sharedMemBytes, CUstream hStream, void **kernelParams,
                        void **extra)
{
    ENTER(CONTEXT);
    CUstream stream = live_stream(hStream);
    REQUIRE(f && stream && f->context == stream->context, INVALID_HANDLE);
    REQUIRE(f->context == current_context() && f->resets == f->context->resets, INVALID_HANDLE);
    REQUIRE(gridDimX - 1 < INT32_MAX && gridDimY - 1 < 65535 && gridDimZ - 1 < 65535,
            INVALID_VALUE);
    REQUIRE((uint64_t)blockDimX * blockDimY * blockDimZ - 1 < 1024, INVALID_VALUE);
    REQUIRE(!sharedMemBytes && kernelParams && !extra, INVALID_VALUE);
    REQUIRE(f->kernel->parameter_bytes <= LONGEST_PARAMETER, INVALID_VALUE);
    Launch launch = {.kernel = f->kernel,
                     .shape = {.ntid = {blockDimX, blockDimY, blockDimZ},
                               .nctaid = {gridDimX, gridDimY, gridDimZ}}};
    memcpy(launch.parameter, kernelParams[0], f->kernel->parameter_bytes);
    enqueue(stream, perform, &launch, sizeof launch);
    return CUDA_SUCCESS;
}
