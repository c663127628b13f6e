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

/* One rank's place when the tree has a root. A range is headed by the root if it has it, and else
 * by its first rank. Of its two halves, the one that has another head is the head's child. */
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

/* A range's part of `packed`, which has `bytes` for each of the branch's ranks. */
static inline MPID_Data branch_part(const Branch *branch, const void *packed, size_t bytes,
                                    Range range)
{
    return bytes_at(packed, (size_t)(range.first - branch->ranks.first) * bytes,
                    (size_t)range.size * bytes);
}

/* Gathering and scattering along the tree takes fewer messages at the root, but more copies. */
static inline bool is_small_for_tree(const Team *team, size_t block_bytes)
{
    return team->size > 4 && block_bytes <= KIB;
}

#endif
