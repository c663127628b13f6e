/* The patterns for tags and for the names of output files. */
#ifndef SLUICE_MPIEXEC_PATTERN_H
#define SLUICE_MPIEXEC_PATTERN_H

typedef struct pattern_values {
    int job, rank, size;
} pattern_values;

/* Hydra's %r (rank), %g (job), %p (node: 0), %h (host), %t (seconds) and %%. For Open MPI's names
 * of files also %j (job, from 1) and %R (rank, as wide as the job's size); and %T (date and time).
 * The caller frees the text. */
char *pattern_expand(const char *pattern, pattern_values values);

#endif
