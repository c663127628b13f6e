/* The end of the node's file, which grows on demand. A key is an offset in that file. */
#ifndef SLUICE_HEAP_H
#define SLUICE_HEAP_H

#include "mpid/node/node.h"

/* Takes whole pages for good. They count against no limit on memory, and any thread may call it. */
int heap_extend(size_t size, uint64_t *key);
/* Whether the bytes lie within the heap, as those that a neighbour names should. */
bool heap_has(uint64_t key, size_t length);
/* Where they can be reached until the next call with that view; or NULL. */
void *heap_reach(heap_view *view, uint64_t key, size_t length);
/* Copies shared memory to zeroed memory, and skips long runs of pages that nobody has touched. */
void heap_copy_touched(void *to, const void *memory, size_t bytes, uint64_t key);

#endif
