/* The MPIX_ calls for resource blocks. */
#include "generated/block.h"

#include <stdio.h>

#include "mpi/core/error.h"
#include "mpi/info/info.h"
#include "mpi/request/request.h"
#include "util/basics.h"

_Static_assert(MPIX_MAX_UNITS == MPID_MAX_UNITS, "the device takes what a program may give");

enum { MAX_KEYS = 16 };

/* The arguments of a call, as the device takes them. */
typedef struct arguments {
    MPID_Unit units[MPID_MAX_UNITS];
    char keys[MAX_KEYS][MPI_MAX_INFO_KEY + 1];
    const char *info[2 * MAX_KEYS + 1];
} arguments;

static int list_info(MPIR_Info *info, arguments *listed)
{
    int count = 0;
    if (info)
        TRY(MPIR_Info_get_nkeys(info, &count));
    if (count > MAX_KEYS)
        return MPIR_Error(MPI_ERR_INFO, "info has %d keys, and the limit is %d", count, MAX_KEYS);
    const char **next = listed->info;
    for (int i = 0; i < count; i++) {
        TRY(MPIR_Info_get_nthkey(info, i, listed->keys[i]));
        *next++ = listed->keys[i];
        *next++ = MPIR_Info_value(info, listed->keys[i]);
    }
    *next = NULL;
    return MPI_SUCCESS;
}

static int apply(int directive, const char *name, const MPIX_Unit units[], int count,
                 MPIR_Info *info, MPID_Request *request)
{
    if (!units)
        count = 0;
    if (count > MPIX_MAX_UNITS)
        return MPIR_Bad_value(MPI_ERR_COUNT, "count", -1, count, "must be at most MPIX_MAX_UNITS");
    arguments listed;
    for (int i = 0; i < count; i++)
        listed.units[i] = (MPID_Unit){units[i].type, units[i].count};
    TRY(list_info(info, &listed));
    MPID_Block_change change = {directive, name, listed.units, (size_t)count, listed.info};
    return MPID_Block_apply(&change, request);
}

int MPIR_Resource_block(int directive, const char *name, const MPIX_Unit units[], int count,
                        MPIR_Info *info)
{
    return apply(directive, name, units, count, info, NULL);
}

int MPIR_Iresource_block(int directive, const char *name, const MPIX_Unit units[], int count,
                         MPIR_Info *info, MPIR_Request **request)
{
    static const MPIR_Request_sort sort = {.must_complete = true};
    MPIR_Request *started = MPIR_Request_new(&sort, NULL);
    if (!started)
        return MPIR_No_memory("a request");
    int error = apply(directive, name, units, count, info, &started->device);
    if (error == MPI_SUCCESS)
        *request = started;
    else
        MPIR_Request_destroy(started);
    return error;
}

int MPIR_Resource_block_query(const char *name, int max_count, MPIX_Unit units[], int *count)
{
    if (max_count > 0 && !units)
        return MPIR_Bad_null("units");
    MPID_Unit found[MPID_MAX_UNITS];
    size_t found_count;
    TRY(MPID_Block_query(name, found, &found_count));
    for (size_t i = 0; i < size_min(found_count, (size_t)max_count); i++)
        units[i] = (MPIX_Unit){found[i].type, found[i].count};
    *count = (int)found_count;
    return MPI_SUCCESS;
}

int MPIR_Resource_block_get_name(char *name, int *resultlen)
{
    const char *own = MPID_Block_of(MPIR_Process.rank);
    *resultlen = snprintf(name, MPIX_MAX_BLOCK_NAME, "%s", own ? own : "");
    return MPI_SUCCESS;
}
