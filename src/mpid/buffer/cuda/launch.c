/* Loads and launches the kernels of kernels.cu. */
#include <pthread.h>

#include "mpid/buffer/cuda/module.h"

/* Enough threads to fill a large GPU twice over. */
enum { THREADS = 256, MOST_BLOCKS = 2048 };

static const char ptx[] =
#include "cuda_kernels.inc"
    ;

static int load(gpu_context *context)
{
    CUmodule module;
    TRY(CUDA(cuModuleLoadData, &module, ptx));
    TRY(CUDA(cuModuleGetFunction, &context->copy, module, "sluice_copy"));
    return CUDA(cuModuleGetFunction, &context->reduce, module, "sluice_reduce");
}

bool cuda_has_kernels(gpu_context *context)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    if (!context->has_tried_kernels) {
        pthread_mutex_lock(&mutex);
        if (!context->has_tried_kernels && cuda_enter(context) == MPID_SUCCESS)
            cuda_leave(load(context));
        context->has_tried_kernels = true;
        pthread_mutex_unlock(&mutex);
    }
    return context->reduce != NULL;
}

static unsigned blocks_for(size_t work, size_t most)
{
    return (unsigned)size_max(size_min((work + THREADS - 1) / THREADS, most), 1);
}

int cuda_copy_by_kernel(gpu_context *context, void *stream, const gpu_strip *strips, size_t count)
{
    size_t largest = 0;
    for (size_t i = 0; i < count; i++)
        largest = size_max(largest, strips[i].rows * strips[i].width);
    void *parameters[] = {&strips};
    return CUDA_IN(context, cuLaunchKernel, context->copy, (unsigned)count,
                   blocks_for(largest / 16, MOST_BLOCKS / size_max(count, 1)), 1, THREADS, 1, 1, 0,
                   stream, parameters, NULL);
}

int cuda_reduce(gpu_context *context, void *stream, const gpu_reduce_job *job)
{
    void *parameters[] = {(void *)job};
    return CUDA_IN(context, cuLaunchKernel, context->reduce, blocks_for(job->count, MOST_BLOCKS), 1,
                   1, THREADS, 1, 1, 0, stream, parameters, NULL);
}
