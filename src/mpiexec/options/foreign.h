/* The options of Hydra and Open MPI that are not among mpiexec's own. */
#ifndef SLUICE_MPIEXEC_FOREIGN_H
#define SLUICE_MPIEXEC_FOREIGN_H

#include <stdbool.h>

typedef struct foreign_option {
    const char *names; /* without dashes, separated by blanks */
    enum { NO_VALUE, ONE_VALUE } takes;
    const char *means;  /* an option of ours, which ends in % if it takes the value; or "" */
    const char *advice; /* instead, if it is refused */
} foreign_option;

/* NULL if there is none of that name. */
const foreign_option *foreign_find(const char *name);

#endif
