/* Which hardware this process is bound inside, or pretends to be, and what else the machine has. */
#include <unistd.h>

#include "include/mpid.h"
#include "machine/topology.h"
#include "mpid/core/settings.h"

const char *MPID_Hardware_level(int depth)
{
    static const char *const names[DEPTH_PU + 1] = {"Machine", "Package", "NUMANode", "L3Cache",
                                                    "L2Cache", "L1Cache", "Core",     "PU"};
    return depth >= DEPTH_MACHINE && depth <= DEPTH_PU ? names[depth] : NULL;
}

int MPID_Hardware_object(int depth)
{
    if (!MPID_Hardware_level(depth))
        return -1;
    if (depth == DEPTH_MACHINE)
        return 0;
    if (settings_pretended_cores[0] == 0)
        return topology_object(depth);
    return MPIR_Process.rank / (depth <= DEPTH_L3_CACHE ? settings_pretended_cores[depth - 1] : 1);
}

/* NVIDIA's driver makes the first file on Linux, and has its library at the second under WSL. */
bool MPID_Gpu_has_driver(void)
{
    return MPID_Gpu_is_in_use() || access("/dev/nvidiactl", F_OK) == 0 ||
           access("/usr/lib/wsl/lib/libcuda.so.1", F_OK) == 0;
}
