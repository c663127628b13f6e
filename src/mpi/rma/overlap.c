/* Windows over the same memory.
 *
 * Each window has its own accumulate lock, so that threads on different windows do not disturb each
 * other. But a program may create several windows over one buffer, or attach it to several, and
 * their accumulates must still be atomic against each other. So this file keeps track of the memory
 * that the program has put into windows, and gives all windows that overlap one common lock.
 *
 * All of it runs under MPID_Lock, and so no thread of this process is inside an accumulate. */
#include <search.h>
#include <stdlib.h>

#include "mpi/rma/win.h"

/* The union of some overlapping ranges of memory. It keeps its size until the last is removed. */
typedef struct Extent {
    uintptr_t start, end;
    size_t range_count;
    MPIR_Win *owner; /* of the only range; NULL once there have been several */
} Extent;

static void *extents; /* a tree of tsearch */
static MPIR_Accumulate_lock common_lock;

/* Extents that overlap count as equal. Those in the tree never do. */
static int by_address(const void *a, const void *b)
{
    const Extent *one = a, *other = b;
    return one->end <= other->start ? -1 : other->end <= one->start;
}

static Extent *find_extent(uintptr_t start, uintptr_t end)
{
    Extent *const *node = tfind(&(Extent){.start = start, .end = end}, &extents, by_address);
    return start < end && node ? *node : NULL;
}

/* Neighbours cannot reach the common lock. They find their lock replaced, and send messages. */
static void use_common_lock(MPIR_Win *win)
{
    if (!win)
        return;
    MPIR_Target *self = MPIR_Win_self(win);
    MPIR_Accumulate_lock_take(&self->locks->accumulate);
    self->locks->accumulate.is_replaced = true;
    MPIR_Accumulate_lock_release(&self->locks->accumulate);
    self->accumulate_lock = &common_lock;
}

/* Takes the extents that overlap these addresses out of the tree, and adds them to `sum`. */
static void absorb(Extent *sum, uintptr_t start, uintptr_t end)
{
    for (Extent *other; (other = find_extent(start, end)); free(other)) {
        tdelete(other, &extents, by_address);
        use_common_lock(other->owner);
        sum->start = size_min(sum->start, other->start);
        sum->end = size_max(sum->end, other->end);
        sum->range_count += other->range_count;
    }
}

/* Grows an extent of the tree by a range that overlaps it. That needs no memory. */
static void merge(Extent *extent, uintptr_t start, uintptr_t end)
{
    Extent sum = {size_min(start, extent->start), size_max(end, extent->end),
                  extent->range_count + 1, NULL};
    absorb(&sum, start, extent->start);
    absorb(&sum, extent->end, end);
    use_common_lock(extent->owner);
    *extent = sum;
}

bool MPIR_Overlap_add(MPIR_Win *win, uintptr_t start, size_t size)
{
    Extent *extent = malloc(sizeof *extent);
    if (!extent)
        return false;
    *extent = (Extent){start, start + size, 1, win};
    Extent *const *node = tsearch(extent, &extents, by_address);
    if (node && *node == extent)
        return true;
    free(extent);
    if (!node)
        return false;
    merge(*node, start, start + size);
    use_common_lock(win);
    return true;
}

void MPIR_Overlap_remove(uintptr_t start)
{
    Extent *extent = find_extent(start, start + 1);
    if (extent && --extent->range_count == 0) {
        tdelete(extent, &extents, by_address);
        free(extent);
    }
}
