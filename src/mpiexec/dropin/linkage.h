/* Which libraries a program asks the loader for, read from its ELF file. */
#ifndef SLUICE_MPIEXEC_LINKAGE_H
#define SLUICE_MPIEXEC_LINKAGE_H

#include "mpiexec/common/common.h"

typedef struct linkage {
    strings needed;        /* sonames, without those that the libraries need in turn */
    char *rpath, *runpath; /* or NULL */
} linkage;

/* It is empty for a script, a static program, or a file that cannot be understood. */
linkage linkage_read(const char *file);
void linkage_free(linkage *links);

#endif
