/* The kinds of memory that hints and queries name. */
#include <string.h>

#include "mpi/info/info.h"

int MPIR_Info_set_memory_kinds(MPIR_Info *info)
{
    return MPIR_Info_set(info, "mpi_memory_alloc_kinds", "mpi,system");
}

bool MPIR_Are_host_memory_kinds(const char *kinds)
{
    for (const char *kind = kinds; *kind; kind += *kind == ',') {
        const size_t length = strcspn(kind, ":,"); /* a restrictor may follow */
        const bool is_mpi = length == strlen("mpi") && strncmp(kind, "mpi", length) == 0;
        const bool is_system = length == strlen("system") && strncmp(kind, "system", length) == 0;
        if (!is_mpi && !is_system)
            return false;
        kind += strcspn(kind, ",");
    }
    return true;
}
