/* The hints of a communicator. It keeps and reports those that the standard defines, so that a
 * library can learn what its caller promises; matching is as fast without them. */
#include <string.h>

#include "generated/comm.h"
#include "mpi/comm/comm.h"
#include "mpi/core/error.h"
#include "mpi/info/info.h"

static const char *const assertions[] = {
    "mpi_assert_no_any_tag",
    "mpi_assert_no_any_source",
    "mpi_assert_exact_length",
    "mpi_assert_allow_overtaking",
#if !MPIR_ABI_IS_OPENMPI /* whose keys are shorter */
    "mpi_assert_strict_persistent_collective_ordering",
#endif
};

static int keep(MPIR_Comm *comm, const char *key, const char *value)
{
    if (!comm->hints)
        comm->hints = MPIR_Info_new();
    return comm->hints ? MPIR_Info_set(comm->hints, key, value) : MPIR_No_memory("hints");
}

/* A list with a kind that is not supported is not kept, but it still withdraws an earlier promise.
 */
static int set_memory_kinds(MPIR_Comm *comm, const MPIR_Info *info)
{
    const char *const key = "mpi_assert_memory_alloc_kinds";
    const char *list = MPIR_Info_value(info, key);
    if (!list)
        return MPI_SUCCESS;
    const MPIR_Memory_kinds kinds = MPIR_Judge_memory_kinds(list);
    comm->has_only_host_buffers = kinds == MPIR_HOST_KINDS;
    if (kinds != MPIR_UNSUPPORTED_KINDS)
        return keep(comm, key, list);
    return MPIR_Info_value(comm->hints, key) ? MPIR_Info_delete(comm->hints, key) : MPI_SUCCESS;
}

int MPIR_Comm_set_info(MPIR_Comm *comm, MPIR_Info *info)
{
    for (size_t i = 0; i < COUNT_OF(assertions); i++) {
        const char *value = MPIR_Info_value(info, assertions[i]);
        if (value && (strcmp(value, "true") == 0 || strcmp(value, "false") == 0))
            TRY(keep(comm, assertions[i], value));
    }
    return set_memory_kinds(comm, info);
}

static int describe(MPIR_Info *info, const void *subject)
{
    const MPIR_Comm *comm = subject;
    for (size_t i = 0; i < COUNT_OF(assertions); i++)
        TRY(MPIR_Info_set(info, assertions[i], "false"));
    TRY(MPIR_Info_set_memory_kinds(info));
    return MPIR_Info_merge(info, comm->hints);
}

int MPIR_Comm_get_info(MPIR_Comm *comm, MPIR_Info **info)
{
    return MPIR_Info_make(describe, comm, info);
}
