/* The pages under registered memory: how many registrations use each, and locking them. */
#ifndef SLUICE_PAGES_H
#define SLUICE_PAGES_H

#include <stdbool.h>
#include <stddef.h>

/* Counts one more user of each page, and locks them if the settings ask for it. Nothing is counted
 * after a failure. If `is_checked`, they must be mapped for reading and, if asked, for writing. */
int pages_hold(void *base, size_t length, bool is_checked, bool writable);
/* Counts one user fewer, and unlocks the pages that have none left. */
void pages_drop(void *base, size_t length);

#endif
