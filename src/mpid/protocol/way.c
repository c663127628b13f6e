#include "mpid/protocol/way.h"

#include "machine/profile.h"
#include "mpid/core/settings.h"

/* From this size on, one copy out of shared memory beats two, even with the round trip it needs. */
enum { LEAST_MAPPED = 16 * KIB };
/* Smaller messages from a GPU are eager, as programs expect of them. */
enum { LEAST_GPU_IPC = 16 * KIB };
/* The value of SLUICE_ONE_COPY_PERCENT that overrules the profile, and from which size it does. */
enum { ALWAYS_ONE_COPY = 1000, LEAST_ALWAYS = 32 * KIB };

static bool kernel_is_faster(size_t bytes)
{
    if (settings.one_copy_percent == ALWAYS_ONE_COPY)
        return bytes >= LEAST_ALWAYS;
    return bytes >= profile->one_copy_from &&
           profile->one_copy_percent < (unsigned)settings.one_copy_percent;
}

way way_choose(const way_facts *facts)
{
    if (facts->is_in_heap && facts->bytes >= LEAST_MAPPED)
        return WAY_MAPPED;
    if (facts->has_gpu_ipc && facts->bytes >= LEAST_GPU_IPC)
        return WAY_GPU;
    if (facts->bytes <= facts->eager_limit)
        return facts->has_credit && !facts->is_synchronous ? WAY_EAGER : WAY_PIPELINED;
    if (facts->has_rdma && facts->bytes > RDMA_PREFIX)
        return WAY_RDMA;
    return facts->has_kernel_copy && kernel_is_faster(facts->bytes) ? WAY_KERNEL : WAY_PIPELINED;
}
