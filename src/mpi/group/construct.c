/* Groups from other groups: set operations, and choices of ranks. */
#include <stdlib.h>

#include "generated/group.h"
#include "mpi/core/error.h"
#include "mpi/group/group.h"

/* Adds those members of `from` that are in `other`, or those that are not. */
static void add_where(MPIR_Group *group, const MPIR_Group *from, const MPIR_Group *other,
                      bool is_in_other)
{
    for (int rank = 0; rank < from->size; rank++)
        if ((MPIR_Group_rank_of(other, from->peers[rank]) != MPI_UNDEFINED) == is_in_other)
            MPIR_Group_add(group, from->peers[rank]);
}

int MPIR_Group_union(MPIR_Group *a, MPIR_Group *b, MPIR_Group **result)
{
    TRY(MPIR_Group_index(a));
    MPIR_Group *group = MPIR_Group_new(a->size + b->size, a->size > 0 ? a->session : b->session);
    if (!group)
        return MPIR_No_memory("a group");
    for (int rank = 0; rank < a->size; rank++)
        MPIR_Group_add(group, a->peers[rank]);
    add_where(group, b, a, false);
    *result = MPIR_Group_give(group);
    return MPI_SUCCESS;
}

static int filter(const MPIR_Group *from, MPIR_Group *other, bool is_in_other, MPIR_Group **result)
{
    TRY(MPIR_Group_index(other));
    MPIR_Group *group = MPIR_Group_new(from->size, from->session);
    if (!group)
        return MPIR_No_memory("a group");
    add_where(group, from, other, is_in_other);
    *result = MPIR_Group_give(group);
    return MPI_SUCCESS;
}

int MPIR_Group_intersection(MPIR_Group *a, MPIR_Group *b, MPIR_Group **result)
{
    return filter(a, b, true, result);
}

int MPIR_Group_difference(MPIR_Group *a, MPIR_Group *b, MPIR_Group **result)
{
    return filter(a, b, false, result);
}

/* ---- Choices of ranks ---- */

/* The program names ranks by one of these two arrays. */
typedef struct choice {
    int n;
    const int *ranks;
    int (*ranges)[3];
} choice;

typedef struct range {
    int64_t first, last, stride;
} range;

static int read_rank(const MPIR_Group *group, int i, int rank, range *result)
{
    if (rank < 0 || rank >= group->size)
        return MPIR_Error(MPI_ERR_RANK, "ranks[%d] is %d, but the group has %d members", i, rank,
                          group->size);
    *result = (range){rank, rank, 1};
    return MPI_SUCCESS;
}

static int read_range(const MPIR_Group *group, int i, const int triplet[3], range *result)
{
    range r = {triplet[0], triplet[1], triplet[2]};
    if (r.stride == 0 || (r.last - r.first) * r.stride < 0)
        return MPIR_Error(MPI_ERR_ARG, "ranges[%d] cannot get from %d to %d with a stride of %d", i,
                          triplet[0], triplet[1], triplet[2]);
    r.last -= (r.last - r.first) % r.stride;
    if (r.first < 0 || r.first >= group->size || r.last < 0 || r.last >= group->size)
        return MPIR_Error(MPI_ERR_RANK,
                          "ranges[%d] goes from %d to %d, but the group has %d members", i,
                          triplet[0], triplet[1], group->size);
    *result = r;
    return MPI_SUCCESS;
}

/* Marks the chosen ranks, and adds them in the order of choice to `chosen`, if that is not NULL. */
static int mark(const MPIR_Group *group, choice named, bool is_marked[], MPIR_Group *chosen)
{
    for (int i = 0; i < named.n; i++) {
        range r;
        TRY(named.ranks ? read_rank(group, i, named.ranks[i], &r)
                        : read_range(group, i, named.ranges[i], &r));
        for (int64_t rank = r.first; rank != r.last + r.stride; rank += r.stride) {
            if (is_marked[rank])
                return MPIR_Error(MPI_ERR_RANK, "%s[%d] names rank %d a second time",
                                  named.ranks ? "ranks" : "ranges", i, (int)rank);
            is_marked[rank] = true;
            if (chosen)
                MPIR_Group_add(chosen, group->peers[rank]);
        }
    }
    return MPI_SUCCESS;
}

static int choose(const MPIR_Group *from, choice named, bool includes, MPIR_Group **result)
{
    const int capacity = includes && named.ranks && named.n < from->size ? named.n : from->size;
    MPIR_Group *group = MPIR_Group_new(capacity, from->session);
    bool *is_marked = calloc(from->size + 1, sizeof *is_marked);
    const int error = group && is_marked ? mark(from, named, is_marked, includes ? group : NULL)
                                         : MPIR_No_memory("a group");
    for (int rank = 0; !error && !includes && rank < from->size; rank++)
        if (!is_marked[rank])
            MPIR_Group_add(group, from->peers[rank]);
    free(is_marked);
    if (error)
        MPIR_Release(group);
    else
        *result = MPIR_Group_give(group);
    return error;
}

int MPIR_Group_incl(MPIR_Group *group, int n, const int ranks[], MPIR_Group **result)
{
    return choose(group, (choice){n, .ranks = ranks}, true, result);
}

int MPIR_Group_excl(MPIR_Group *group, int n, const int ranks[], MPIR_Group **result)
{
    return choose(group, (choice){n, .ranks = ranks}, false, result);
}

int MPIR_Group_range_incl(MPIR_Group *group, int n, int ranges[][3], MPIR_Group **result)
{
    return choose(group, (choice){n, .ranges = ranges}, true, result);
}

int MPIR_Group_range_excl(MPIR_Group *group, int n, int ranges[][3], MPIR_Group **result)
{
    return choose(group, (choice){n, .ranges = ranges}, false, result);
}
