/* What Linux has mapped at an address of this process. Asking touches no page. */
#ifndef SLUICE_MAPPING_H
#define SLUICE_MAPPING_H

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct mapping {
    uintptr_t start, end;
    bool is_readable, is_writable, is_shared;
    bool has_file; /* shared anonymous memory has one too */
    char name[PATH_MAX];
} mapping;

/* Returns what is wrong with the mapping, or NULL. */
typedef const char *mapping_judge(const mapping *found, void *argument);

/* Has `judge` look at each mapping under the bytes, and returns its first objection, or "not
 * mapped", or NULL. Without /proc it judges nothing. */
const char *mapping_check(const void *base, size_t length, mapping_judge *judge, void *argument);

#endif
