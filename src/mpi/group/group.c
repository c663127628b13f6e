/* Groups: their life, and questions about their members. */
#include "mpi/group/group.h"

#include <stdlib.h>
#include <string.h>

#include "generated/group.h"
#include "include/mpid.h"
#include "mpi/core/error.h"

typedef struct MPIR_Group_member {
    int peer, rank;
} member;

static MPIR_Group empty = {.rank = MPI_UNDEFINED};

void MPIR_Group_set_up(void)
{
    MPIR_Object_predefine(&empty, MPIR_KIND_GROUP, (intptr_t)MPI_GROUP_EMPTY);
}

static void destroy(void *object)
{
    MPIR_Group *group = object;
    for (int rank = 0; rank < group->size; rank++)
        if (group->peers[rank] >= MPIR_Process.size)
            MPID_Peer_release(group->peers[rank]);
    MPIR_Release(group->session);
    free(group->index);
}

MPIR_Group *MPIR_Group_new(int capacity, MPIR_Session *session)
{
    MPIR_Group *group =
        MPIR_Object_new(MPIR_KIND_GROUP, sizeof *group + (size_t)capacity * sizeof(int), destroy);
    if (!group)
        return NULL;
    group->rank = MPI_UNDEFINED;
    group->peers = (int *)(group + 1);
    group->session = MPIR_Retain(session);
    return group;
}

void MPIR_Group_add(MPIR_Group *group, int peer)
{
    if (peer == MPIR_Process.rank)
        group->rank = group->size;
    if (peer >= MPIR_Process.size)
        MPID_Peer_hold(peer);
    group->peers[group->size++] = peer;
}

MPIR_Group *MPIR_Group_of_range(int first, int count, MPIR_Session *session)
{
    MPIR_Group *group = MPIR_Group_new(count, session);
    for (int i = 0; group && i < count; i++)
        MPIR_Group_add(group, first + i);
    return group;
}

MPIR_Group *MPIR_Group_give(MPIR_Group *group)
{
    if (group->size > 0)
        return MPIR_Give(group);
    MPIR_Release(group);
    return &empty;
}

/* MPI_GROUP_EMPTY may be freed too, because the constructors give it out. */
int MPIR_Group_free(MPIR_Group **group)
{
    if (*group != &empty)
        TRY(MPIR_Take_back(*group, "group"));
    MPIR_Release(*group);
    *group = NULL;
    return MPI_SUCCESS;
}

static int by_peer(const void *a, const void *b)
{
    return ((const member *)a)->peer - ((const member *)b)->peer;
}

int MPIR_Group_index(MPIR_Group *group)
{
    if (group->index || group->size == 0)
        return MPI_SUCCESS;
    group->index = calloc(group->size, sizeof(member));
    if (!group->index)
        return MPIR_No_memory("the index of a group");
    for (int rank = 0; rank < group->size; rank++)
        group->index[rank] = (member){group->peers[rank], rank};
    qsort(group->index, group->size, sizeof(member), by_peer);
    return MPI_SUCCESS;
}

int MPIR_Group_rank_of(const MPIR_Group *group, int peer)
{
    if (!group->index)
        return MPI_UNDEFINED;
    const member wanted = {.peer = peer};
    const member *found = bsearch(&wanted, group->index, group->size, sizeof(member), by_peer);
    return found ? found->rank : MPI_UNDEFINED;
}

int MPIR_Group_count_common(const MPIR_Group *group, MPIR_Group *other, int *count)
{
    TRY(MPIR_Group_index(other));
    *count = 0;
    for (int rank = 0; rank < group->size; rank++)
        *count += MPIR_Group_rank_of(other, group->peers[rank]) != MPI_UNDEFINED;
    return MPI_SUCCESS;
}

int MPIR_Group_size(MPIR_Group *group, int *size)
{
    *size = group->size;
    return MPI_SUCCESS;
}

int MPIR_Group_rank(MPIR_Group *group, int *rank)
{
    *rank = group->rank;
    return MPI_SUCCESS;
}

int MPIR_Group_translate_ranks(MPIR_Group *from, int n, const int ranks[], MPIR_Group *to,
                               int translated[])
{
    for (int i = 0; i < n; i++)
        if (ranks[i] != MPI_PROC_NULL && (ranks[i] < 0 || ranks[i] >= from->size))
            return MPIR_Error(MPI_ERR_RANK, "ranks1[%d] is %d, but group1 has %d members", i,
                              ranks[i], from->size);
    TRY(MPIR_Group_index(to));
    for (int i = 0; i < n; i++)
        translated[i] = ranks[i] == MPI_PROC_NULL ? MPI_PROC_NULL
                                                  : MPIR_Group_rank_of(to, from->peers[ranks[i]]);
    return MPI_SUCCESS;
}

int MPIR_Group_compare(MPIR_Group *a, MPIR_Group *b, int *result)
{
    if (a->size != b->size) {
        *result = MPI_UNEQUAL;
    } else if (a == b || a->size == 0 || memcmp(a->peers, b->peers, a->size * sizeof(int)) == 0) {
        *result = MPI_IDENT;
    } else {
        int common;
        TRY(MPIR_Group_count_common(a, b, &common));
        *result = common == a->size ? MPI_SIMILAR : MPI_UNEQUAL;
    }
    return MPI_SUCCESS;
}
