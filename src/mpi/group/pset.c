/* Process sets: mpi://WORLD, mpi://SELF, and sluice://block/NAME for each resource block in which
 * ranks of this job run, in the order of their first ranks. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "generated/init.h"
#include "mpi/core/error.h"
#include "mpi/group/group.h"
#include "mpi/group/session.h"
#include "mpi/info/info.h"

#define WORLD "mpi://WORLD"
#define SELF "mpi://SELF"
#define BLOCK_PREFIX "sluice://block/"

static const char *const standard_sets[] = {WORLD, SELF};
enum { STANDARD_COUNT = COUNT_OF(standard_sets) };

bool MPIR_Pset_has(const char *name, int rank)
{
    if (strcasecmp(name, WORLD) == 0)
        return true;
    if (strcasecmp(name, SELF) == 0)
        return rank == MPIR_Process.rank;
    if (strncmp(name, BLOCK_PREFIX, strlen(BLOCK_PREFIX)) != 0)
        return false;
    const char *block = MPID_Block_of(rank);
    return block && strcmp(block, name + strlen(BLOCK_PREFIX)) == 0;
}

static int size_of(const char *name, int *size)
{
    *size = 0;
    for (int rank = 0; rank < MPIR_Process.size; rank++)
        *size += MPIR_Pset_has(name, rank);
    if (*size == 0)
        return MPIR_Error(MPI_ERR_ARG, "pset_name is \"%s\", but there is no such process set",
                          name);
    return MPI_SUCCESS;
}

/* The different blocks of the job's ranks. The caller frees the array. */
static int list_blocks(const char ***result, int *count)
{
    const char **blocks = calloc(MPIR_Process.size, sizeof *blocks);
    if (!blocks)
        return MPIR_No_memory("the names of the process sets");
    *count = 0;
    for (int rank = 0; rank < MPIR_Process.size; rank++) {
        const char *block = MPID_Block_of(rank);
        bool is_new = block != NULL;
        for (int i = 0; i < *count && is_new; i++)
            is_new = strcmp(blocks[i], block) != 0;
        if (is_new)
            blocks[(*count)++] = block;
    }
    *result = blocks;
    return MPI_SUCCESS;
}

int MPIR_Session_get_num_psets(MPIR_Session *session, MPIR_Info *info, int *count)
{
    (void)session, (void)info;
    const char **blocks;
    TRY(list_blocks(&blocks, count));
    free(blocks);
    *count += STANDARD_COUNT;
    return MPI_SUCCESS;
}

int MPIR_Session_get_nth_pset(MPIR_Session *session, MPIR_Info *info, int n, int *size, char *name)
{
    (void)session, (void)info;
    if (*size > 0 && !name)
        return MPIR_Bad_null("pset_name");
    if (n < STANDARD_COUNT) {
        MPIR_String_out(standard_sets[n], name, size);
        return MPI_SUCCESS;
    }
    const char **blocks;
    int count;
    TRY(list_blocks(&blocks, &count));
    const char *block = n - STANDARD_COUNT < count ? blocks[n - STANDARD_COUNT] : NULL;
    free(blocks);
    if (!block)
        return MPIR_Error(MPI_ERR_ARG, "n is %d, but there are %d process sets", n,
                          STANDARD_COUNT + count);
    char whole[MPI_MAX_PSET_NAME_LEN];
    snprintf(whole, sizeof whole, BLOCK_PREFIX "%s", block);
    MPIR_String_out(whole, name, size);
    return MPI_SUCCESS;
}

static int describe(MPIR_Info *info, const void *name)
{
    int size;
    TRY(size_of(name, &size));
    return MPIR_Info_set_number(info, "mpi_size", size);
}

int MPIR_Session_get_pset_info(MPIR_Session *session, const char *name, MPIR_Info **info)
{
    (void)session;
    return MPIR_Info_make(describe, name, info);
}

int MPIR_Group_from_session_pset(MPIR_Session *session, const char *name, MPIR_Group **result)
{
    int size;
    TRY(size_of(name, &size));
    MPIR_Group *group = MPIR_Group_new(size, session);
    if (!group)
        return MPIR_No_memory("a group");
    for (int rank = 0; rank < MPIR_Process.size; rank++)
        if (MPIR_Pset_has(name, rank))
            MPIR_Group_add(group, rank);
    *result = MPIR_Group_give(group);
    return MPI_SUCCESS;
}
