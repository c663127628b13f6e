/* Learning from the kernel when pages are unmapped, moved or discarded, however it was asked to. */
#ifndef SLUICE_UNMAPPING_H
#define SLUICE_UNMAPPING_H

#include <stdbool.h>
#include <stdint.h>

/* Watches a whole mapping for as long as it exists. Returns false where that is denied. */
bool unmapping_watch(uintptr_t start, uintptr_t end);
/* How many changes of watched memory there have been. */
uint64_t unmapping_count(void);
/* Whether any of them from number `*checked_to` on may have touched the range. If none has, it
 * moves that number on. */
bool unmapping_has_touched(uintptr_t start, uintptr_t end, uint64_t *checked_to);
/* Whether the page at that address is watched and present, and no change is still on its way to
 * being counted. Costs a system call. */
bool unmapping_is_settled(uintptr_t address);

#endif
