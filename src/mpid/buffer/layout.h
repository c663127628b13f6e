/* What a datatype is compiled into.
 *
 * A layout is one loop. Each of its turns goes through the same list of parts, a stride further on
 * in memory, and a part is a run of bytes or another layout:
 *
 *     memory   |aaaa..bb......|aaaa..bb......|aaaa..bb......|      3 turns of 2 parts
 *               <-- stride -->
 *     packed   |aaaabb|aaaabb|aaaabb|
 *
 * So a vector is many turns of one run, an indexed type one turn of many runs, and an array of
 * structures many turns of a few. A count never costs memory.
 *
 * Nothing walks the tree. To go on from a packed offset, layout_seek descends from the top to the
 * longest stretch that a tight loop can copy, which takes neither state nor stack. */
#ifndef SLUICE_LAYOUT_H
#define SLUICE_LAYOUT_H

#include "include/mpid.h"
#include "util/basics.h"

/* Loops that come to no more parts than this are unrolled. */
enum { FEW_PARTS = 16 };

typedef struct Part {
    ptrdiff_t offset;    /* in memory, from the start of the turn */
    size_t start;        /* when packed, from the start of the turn */
    MPID_Layout *nested; /* a reference, or NULL for a run */
} Part;

struct MPID_Layout {
    union {
        size_t references;
        MPID_Layout *next_unused; /* once there are none */
    };
    ptrdiff_t extent;
    size_t turns;
    ptrdiff_t stride;
    bool is_flat; /* every part is a run */
    size_t part_count;
    Part parts[]; /* and one more, whose start is the end of the last */
};

static inline size_t part_size(const Part *part)
{
    return part[1].start - part[0].start;
}

static inline size_t layout_turn_size(const MPID_Layout *layout)
{
    return layout->parts[layout->part_count].start;
}

static inline size_t layout_size(const MPID_Layout *layout)
{
    return layout->turns * layout_turn_size(layout);
}

/* Rounds of turns over some runs, whose bytes follow each other when packed. */
typedef struct Stretch {
    uintptr_t base;
    size_t rounds;
    ptrdiff_t round_stride;
    size_t turns;
    ptrdiff_t stride;
    const Part *runs;
    size_t run_count;
    size_t turn_size;
    Part fragment[2]; /* what `runs` points at when the stretch is a piece of one run */
} Stretch;

/* Finds the stretch of at most `limit` bytes, and at least one, that starts at `offset`. */
void layout_seek(const MPID_Data *data, size_t offset, size_t limit, Stretch *stretch);

#endif
