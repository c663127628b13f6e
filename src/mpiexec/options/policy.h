/* -bind-to and -map-by, in the spellings of Hydra and Open MPI. */
#ifndef SLUICE_MPIEXEC_POLICY_H
#define SLUICE_MPIEXEC_POLICY_H

#include "mpiexec/options/text_file.h"

typedef enum level {
    LEVEL_DEFAULT,
    LEVEL_HWTHREAD,
    LEVEL_CORE,
    LEVEL_L1,
    LEVEL_L2,
    LEVEL_L3,
    LEVEL_NUMA,
    LEVEL_PACKAGE,
    LEVEL_NODE, /* to bind to it is not to bind */
} level;

/* Starts as all zeroes. */
typedef struct placement_policy {
    level bind_to; /* what each rank is bound to */
    level map_by;  /* what the ranks are dealt out over */
    int per_turn;  /* ranks dealt to each at a time, or 0 */
    int width;     /* cores a rank, or 0 */
} placement_policy;

void policy_parse_binding(placement_policy *policy, const char *text, origin where);
void policy_parse_mapping(placement_policy *policy, const char *text, origin where);

/* As both Hydra and PRRTE spell it. */
const char *level_name(level named);

#endif
