/* Lists of CPUs as Hydra and Open MPI write them. What the numbers count is the reader's affair. */
#ifndef SLUICE_MPIEXEC_CPU_LIST_H
#define SLUICE_MPIEXEC_CPU_LIST_H

#include "mpiexec/options/text_file.h"

enum { ANY_PACKAGE = -1, TO_THE_END = -1 };

typedef struct cpu_range {
    int package;     /* within which the numbers count, or ANY_PACKAGE */
    int first, last; /* or TO_THE_END */
} cpu_range;

typedef struct cpu_list {
    cpu_range *items;
    size_t count;
} cpu_list;

/* Reads "0,2-3", "0+2" and "*". "1:0-2,4" counts within package 1, up to the next such prefix or
 * ';'. Dies of bad input, and names `subject`. The caller frees the items. */
cpu_list cpu_list_parse(const char *text, const char *subject, origin where);
void cpu_list_check(const char *text, const char *subject, origin where);

#endif
