/* The one tree that all algorithms use: the ranks are halved until each is alone.
 *
 *     0 1 2 3 4
 *     0 1 2 | 3 4
 *     0 1 | 2 | 3 | 4
 *
 * Every reduction brackets its operands by it, here ((0 1) 2) (3 4). So they stay in rank order,
 * and a floating-point result has the same bits whichever algorithm, form or root gave it. */
#ifndef SLUICE_COLL_TREE_H
#define SLUICE_COLL_TREE_H

#include "mpi/coll/blocks.h"
#include "mpi/coll/team.h"

typedef struct Range {
    int first, size;
} Range;

static inline Range whole_range(const Team *team)
{
    return (Range){0, team->size};
}

static inline int range_last(Range range)
{
    return range.first + range.size - 1;
}

static inline bool range_has(Range range, int rank)
{
    return rank >= range.first && rank - range.first < range.size;
}

/* Its size is 0 or less if there is none. */
static inline Range range_overlap(Range a, Range b)
{
    const int first = a.first > b.first ? a.first : b.first;
    const int last = range_last(a) < range_last(b) ? range_last(a) : range_last(b);
    return (Range){first, last - first + 1};
}

/* The lower half is the larger, if either is. */
static inline Range lower_half(Range range)
{
    return (Range){range.first, range.size - range.size / 2};
}

static inline Range upper_half(Range range)
{
    return (Range){range.first + lower_half(range).size, range.size / 2};
}

static inline Range half_with(Range range, int rank)
{
    return range_has(lower_half(range), rank) ? lower_half(range) : upper_half(range);
}

static inline Range half_without(Range range, int rank)
{
    return range_has(lower_half(range), rank) ? upper_half(range) : lower_half(range);
}

/* One member's parent and children, in a collective with a root. The head of a range is the root if
 * that is in it, and otherwise its first member. The head of a range is the parent of the head of
 * the half that it is not in itself. */
typedef struct Branch {
    int parent;  /* NOBODY at the root */
    Range ranks; /* the largest range that this rank heads */
    int child_count;
    Range children[32]; /* largest first; each is headed by its first rank */
} Branch;

static inline void branch_find(Branch *branch, const Team *team, int root)
{
    branch->parent = NOBODY;
    branch->ranks = whole_range(team);
    for (int head = root; head != team->rank;) {
        branch->ranks = half_with(branch->ranks, team->rank);
        if (!range_has(branch->ranks, head)) {
            branch->parent = head;
            head = branch->ranks.first;
        }
    }
    branch->child_count = 0;
    for (Range range = branch->ranks; range.size > 1; range = half_with(range, team->rank))
        branch->children[branch->child_count++] = half_without(range, team->rank);
}

/* The indices in `sorted` of the members of a range of subteams. */
static inline Range members_of(const Subteams *subteams, Range range)
{
    const int first = subteams->starts[range.first];
    return (Range){first, subteams->starts[range.first + range.size] - first};
}

/* The branch of a subteam's head in the tree of the subteams. Its parent is a member of the whole
 * team, and its ranges are indices in `sorted`. */
static inline void branch_find_among_subteams(Branch *branch, const Subteams *subteams, int root)
{
    branch_find(branch, &subteams->leaders, subteams->subteam_of[root]);
    if (branch->parent == subteams->subteam_of[root])
        branch->parent = root;
    else if (branch->parent != NOBODY)
        branch->parent = subteams->sorted[subteams->starts[branch->parent]];
    branch->ranks = members_of(subteams, branch->ranks);
    for (int child = 0; child < branch->child_count; child++)
        branch->children[child] = members_of(subteams, branch->children[child]);
}

/* A range's part of `packed`, which has `bytes` for each of the branch's ranks. */
static inline MPID_Data branch_part(const Branch *branch, const void *packed, size_t bytes,
                                    Range range)
{
    return bytes_at(packed, (size_t)(range.first - branch->ranks.first) * bytes,
                    (size_t)range.size * bytes);
}

/* The blocks of `packed` that belong to this process's subteam, in a branch among subteams. */
static inline Blocks branch_own_blocks(const Branch *branch, const void *packed, size_t bytes,
                                       const Subteams *subteams)
{
    const Range own = members_of(subteams, (Range){subteams->leaders.rank, 1});
    return blocks_even(branch_part(branch, packed, bytes, own).base, (MPI_Count)bytes, byte_type());
}

/* Gathering and scattering along a tree takes fewer messages at the root, but more copies. */
static inline bool is_small_for_tree(const Team *team, size_t block_bytes)
{
    return (team->subteams || team->size > 4) && block_bytes <= KIB;
}

#endif
