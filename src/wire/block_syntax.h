/* Resource blocks as people write them, for --block and SLUICE_BLOCKS: solver=core:6,gpu:1 */
#ifndef SLUICE_WIRE_BLOCK_SYNTAX_H
#define SLUICE_WIRE_BLOCK_SYNTAX_H

#include "wire/terms.h"

enum {
    BLOCK_MAX_TEXT = 1024, /* a longer definition is refused */
    BLOCK_MAX_LIST = 64,   /* and so is a list of more */
    BLOCK_WHY_SIZE = 256,
};

typedef struct block_definition {
    char name[PMI_MAX_BLOCK_NAME];
    pmi_unit units[PMI_MAX_UNITS]; /* each type at most once */
    size_t unit_count;
} block_definition;

/* These write the cause of a failure to `why`. */
bool block_check_name(const char *name, char why[BLOCK_WHY_SIZE]);
bool block_parse(const char *text, block_definition *block, char why[BLOCK_WHY_SIZE]);
/* Definitions separated by ';'. */
bool block_parse_list(const char *text, block_definition blocks[BLOCK_MAX_LIST], size_t *count,
                      char why[BLOCK_WHY_SIZE]);

/* Whether both have the same units, in whatever order. */
bool block_same_units(const block_definition *a, const block_definition *b);

/* Such as "core"; NULL for a type that has no name here. */
const char *block_type_name(uint64_t type);

#endif
