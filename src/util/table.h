/* A table of pointers by index, which grows as needed. */
#ifndef SLUICE_TABLE_H
#define SLUICE_TABLE_H

#include <stdlib.h>
#include <string.h>

#include "util/basics.h"

/* Starts as all zeroes. Its owner frees `items`. */
typedef struct pointer_table {
    void **items; /* NULL where nothing has been put */
    size_t capacity;
} pointer_table;

static inline void *table_get(const pointer_table *table, size_t index)
{
    return index < table->capacity ? table->items[index] : NULL;
}

/* Makes room for `items[index]`. False if memory has run out. */
static inline bool table_reserve(pointer_table *table, size_t index)
{
    if (index < table->capacity)
        return true;
    const size_t larger = size_max(index + 1, 2 * table->capacity);
    void **grown = reallocarray(table->items, larger, sizeof *grown);
    if (!grown)
        return false;
    memset(grown + table->capacity, 0, (larger - table->capacity) * sizeof *grown);
    *table = (pointer_table){grown, larger};
    return true;
}

#endif
