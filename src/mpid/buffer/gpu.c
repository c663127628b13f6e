/* The GPU calls of a device that takes only host memory. */
#include <stdio.h>

#include "include/mpid.h"

static void *const nothing;
void *const volatile *volatile MPID_gpu_watch = &nothing;

const MPID_Layout *MPID_Gpu_mark(const void *base, size_t bytes, const MPID_Layout *layout)
{
    (void)base, (void)bytes;
    return layout;
}

bool MPID_Gpu_is_in_use(void)
{
    return false;
}

int MPID_Gpu_count(void)
{
    return 0;
}

void MPID_Gpu_describe(int number, char *text, size_t size)
{
    (void)number;
    snprintf(text, size, "none");
}

int MPID_Gpu_alloc(size_t bytes, const MPID_Data *beside, void **memory)
{
    (void)beside, (void)memory;
    return MPID_Error(MPID_ERR_NO_MEM, "there is no GPU for %zu bytes", bytes);
}

void MPID_Gpu_free(void *memory)
{
    (void)memory;
}

int MPID_Gpu_reduce(const MPID_Reduction *reduction, const MPID_Data *left, const MPID_Data *right,
                    const MPID_Data *out, size_t count)
{
    MPID_Reduce(reduction->kernel, left, right, out, count);
    return MPID_SUCCESS;
}

int MPID_Reduce_on_host(void (*function)(void *in, void *inout, void *argument), void *argument,
                        const MPID_Data *in, const MPID_Data *inout)
{
    function(in->base, inout->base, argument);
    return MPID_SUCCESS;
}
