/* Open MPI's rank files, whose lines are like "rank 0=node1 slot=0:0-3". */
#ifndef SLUICE_MPIEXEC_RANK_FILE_H
#define SLUICE_MPIEXEC_RANK_FILE_H

#include "mpiexec/options/hosts.h"

typedef struct rank_line {
    int rank;
    char *host;
    char *cpus; /* as cpu_list_parse reads them */
    origin where;
} rank_line;

/* Item i is for rank i. */
typedef struct rank_file {
    rank_line *items;
    size_t count;
} rank_file;

/* The host +nN is the Nth of `hosts`. Dies of bad input. The path must last. */
rank_file rank_file_read(const char *path, const host_list *hosts);

#endif
