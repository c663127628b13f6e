/* The pages under registered memory: how many registrations use each, and what the kernel is asked
 * to do with them. */
#ifndef SLUICE_PAGES_H
#define SLUICE_PAGES_H

#include <stdbool.h>
#include <stddef.h>

/* Faults the pages in, locks them if the settings ask for it, and counts one more user of each.
 * Nothing is counted after a failure. */
int pages_hold(void *base, size_t length, bool writable);
/* Counts one user fewer, and unlocks the pages that have none left. */
void pages_drop(void *base, size_t length);

#endif
