/* A hierarchy: a communicator's team, with an arena for each level of this node (see levels.h).
 * Most nodes have one level, and so one arena. */
#ifndef SLUICE_COLL_HIERARCHY_H
#define SLUICE_COLL_HIERARCHY_H

#include "mpi/coll/levels.h"
#include "mpi/coll/plan.h"

typedef struct Hierarchy {
    Team team;      /* a copy of the communicator's, through which algorithms find the arenas */
    Subteams nodes; /* the same, if it spans nodes */
    Team *node;     /* in one of those two */

    /* The teams that have arenas. A process is in one at each level up to the first where it does
     * not lead. */
    int level_count;
    Team *levels[MOST_LEVELS];
    /* Whether a rank of the node had loaded a GPU's driver when the levels were made. It is only
     * set if there are several. */
    bool has_gpu_user;
} Hierarchy;

/* A blocking collective of the ranks on this node, before the one that `plan` is for. It gives all
 * of them a hierarchy, or none of them. A process that has `limit` already takes no more. */
int hierarchy_agree(const Plan *plan, int limit, Hierarchy **agreed);
/* Needs no other rank, and accepts NULL. */
void hierarchy_leave(Hierarchy *hierarchy);

#endif
