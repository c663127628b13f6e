/* What a job's accounts show only together: a cycle, mismatched collectives, an early end. */
#ifndef SLUICE_HANG_CAUSES_H
#define SLUICE_HANG_CAUSES_H

#include "hang/entry.h"

typedef struct entry_list {
    hang_entry *items;
    size_t count;
    /* Nothing has moved for long. Otherwise a thread that polls may do anything next, and so waits
     * for nobody. */
    bool polling_is_waiting;
} entry_list;

bool causes_awaits_rank(const hang_entry *entry, int rank);
void causes_print(FILE *out, const entry_list *entries);

#endif
