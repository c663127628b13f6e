/* Splitting by what ranks have in common: a node, a piece of hardware or a process set. */
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "generated/comm.h"
#include "mpi/coll/coll.h"
#include "mpi/construct/construct.h"
#include "mpi/group/session.h"
#include "mpi/info/info.h"
#include "util/hash.h"

#define RESOURCE_KEY "mpi_hw_resource_type"
#define HWLOC_PREFIX "hwloc://"

/* A color is a digest of what is shared: 63 bits, so that it is never MPI_UNDEFINED. */
typedef int64_t color;

static color color_of(uint64_t digest)
{
    return (color)(digest >> 1);
}

static uint64_t own_node(void)
{
    return hash_number(HASH_START, MPID_Peer_node(MPIR_Process.rank));
}

static color by_level(int depth)
{
    const int object = MPID_Hardware_object(depth);
    return object < 0 ? MPI_UNDEFINED : color_of(hash_number(own_node(), object));
}

static color by_block(void)
{
    const char *block = MPID_Block_of(MPIR_Process.rank);
    return block ? color_of(hash_string(HASH_START, block)) : MPI_UNDEFINED;
}

/* A level's name is hwloc's, in any case, with or without the prefix. */
static color by_resource(const char *type)
{
    if (!type)
        return MPI_UNDEFINED;
    if (strcmp(type, "mpi_shared_memory") == 0)
        return color_of(own_node());
    if (strcmp(type, "resource_block") == 0)
        return by_block();
    if (strncmp(type, HWLOC_PREFIX, strlen(HWLOC_PREFIX)) == 0)
        type += strlen(HWLOC_PREFIX);
    for (int depth = 0; MPID_Hardware_level(depth); depth++)
        if (strcasecmp(type, MPID_Hardware_level(depth)) == 0)
            return by_level(depth);
    return MPI_UNDEFINED;
}

/* Sets of the same name in different jobs are different sets, as is each rank's mpi://SELF. */
static color by_pset(const char *name)
{
    if (!MPIR_Pset_has(name, MPIR_Process.rank))
        return MPI_UNDEFINED;
    int first = 0;
    while (!MPIR_Pset_has(name, first))
        first++;
    const MPID_Name leader = MPID_Peer_name(first);
    return color_of(hash_number(hash_number(hash_string(HASH_START, name), leader.job), first));
}

/* Whether the colors would put some rank into a part that is smaller than the whole. Both groups of
 * an intercommunicator count, since colors match only if they are of the same level. */
static int would_divide(MPIR_Comm *comm, color mine, bool *divides)
{
    MPI_Count extremes[] = {mine, -mine}; /* their maxima are the most and minus the least */
    TRY(MPIR_Coll_allreduce(extremes, 2, MPI_MAX, comm->local ? comm->local : comm));
    MPI_Count theirs[] = {extremes[0], extremes[1]};
    if (MPIR_Comm_is_inter(comm))
        TRY(MPIR_Coll_allreduce(theirs, 2, MPI_MAX, comm));
    *divides = extremes[0] != -extremes[1] || theirs[0] != extremes[0] || theirs[1] != extremes[1];
    return MPI_SUCCESS;
}

/* Finds the outermost level that divides the communicator, and names it in `info`. */
static int by_first_difference(MPIR_Comm *comm, MPIR_Info *info, color *result)
{
    *result = MPI_UNDEFINED;
    bool divides = false;
    for (int depth = 0; !divides && MPID_Hardware_level(depth); depth++) {
        const color mine = by_level(depth);
        TRY(would_divide(comm, mine, &divides));
        if (!divides || mine == MPI_UNDEFINED)
            continue;
        *result = mine;
        char type[64];
        snprintf(type, sizeof type, HWLOC_PREFIX "%s", MPID_Hardware_level(depth));
        if (info)
            TRY(MPIR_Info_set(info, RESOURCE_KEY, type));
    }
    return MPI_SUCCESS;
}

#if MPIR_ABI_IS_OPENMPI
static const char *const open_mpi_levels[] = {
    [OMPI_COMM_TYPE_HWTHREAD] = "PU",     [OMPI_COMM_TYPE_CORE] = "Core",
    [OMPI_COMM_TYPE_L1CACHE] = "L1Cache", [OMPI_COMM_TYPE_L2CACHE] = "L2Cache",
    [OMPI_COMM_TYPE_L3CACHE] = "L3Cache", [OMPI_COMM_TYPE_SOCKET] = "Package",
    [OMPI_COMM_TYPE_NUMA] = "NUMANode",   [OMPI_COMM_TYPE_BOARD] = "Machine",
    [OMPI_COMM_TYPE_HOST] = "Machine",
};
#endif

static int choose_color(MPIR_Comm *comm, int split_type, MPIR_Info *info, color *result)
{
    const char *resource = MPIR_Info_value(info, RESOURCE_KEY);
    const char *pset = MPIR_Info_value(info, "mpi_pset_name");
    switch (split_type) {
    case MPI_COMM_TYPE_SHARED:
        *result = color_of(own_node());
        return MPI_SUCCESS;
    case MPI_COMM_TYPE_HW_GUIDED:
        *result = by_resource(resource);
        return MPI_SUCCESS;
    case MPI_COMM_TYPE_RESOURCE_GUIDED:
        if (pset && resource)
            return MPIR_Error(MPI_ERR_INFO, "info has both mpi_pset_name and " RESOURCE_KEY);
        *result = pset ? by_pset(pset) : by_resource(resource);
        return MPI_SUCCESS;
    case MPI_COMM_TYPE_HW_UNGUIDED:
        return by_first_difference(comm, info, result);
    default:
#if MPIR_ABI_IS_OPENMPI
        if ((size_t)split_type < COUNT_OF(open_mpi_levels)) {
            *result = by_resource(open_mpi_levels[split_type]);
            return MPI_SUCCESS;
        }
#endif
        return MPIR_Bad_value(MPI_ERR_ARG, "split_type", -1, split_type,
                              "must be MPI_UNDEFINED or one of the MPI_COMM_TYPE_ constants");
    }
}

int MPIR_Comm_split_type(MPIR_Comm *comm, int split_type, int key, MPIR_Info *info,
                         MPIR_Comm **part)
{
    /* Ranks that pass MPI_UNDEFINED do not know what the others ask for, and so leave first. */
    MPIR_Comm *willing;
    TRY(MPIR_Comm_partition_unplaced(comm, split_type == MPI_UNDEFINED ? MPI_UNDEFINED : 0, 0,
                                     &willing));
    *part = NULL;
    if (!willing)
        return MPI_SUCCESS;
    color mine = MPI_UNDEFINED;
    int error = choose_color(willing, split_type, info, &mine);
    error = error ? MPIR_Comm_refuse_part(willing, error)
                  : MPIR_Comm_partition(willing, mine, key, part);
    MPIR_Release(willing);
    return error ? error : MPIR_Comm_give(part, info);
}

static int describe_hardware(MPIR_Info *info, const void *unused)
{
    (void)unused;
    for (int depth = 0; MPID_Hardware_level(depth); depth++) {
        char key[64];
        snprintf(key, sizeof key, HWLOC_PREFIX "%s", MPID_Hardware_level(depth));
        TRY(MPIR_Info_set(info, key, MPID_Hardware_object(depth) >= 0 ? "true" : "false"));
    }
    return MPI_SUCCESS;
}

int MPIR_Get_hw_resource_info(MPIR_Info **info)
{
    return MPIR_Info_make(describe_hardware, NULL, info);
}
