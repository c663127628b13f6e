/* Binding the ranks that share one pool of CPUs: those of a block, or those in none. */
#ifndef SLUICE_MPIEXEC_GROUP_H
#define SLUICE_MPIEXEC_GROUP_H

#include "mpiexec/job/job.h"
#include "mpiexec/options/policy.h"

typedef struct group {
    rank **ranks;
    int size;
    hwloc_cpuset_t pool;
    hwloc_cpuset_t vacant; /* the part of the pool that has not been given out */
    bool owns_pool;        /* it is their block's */
    bool has_room;         /* the ranks can all run at once */
} group;

/* Sets the ranks' CPUs, or returns false if they are all to share the pool. */
bool group_bind(group *g);

/* Whether the policy leaves each rank its equal share, unless OMP_NUM_THREADS is set. */
bool group_policy_is_default(void);
/* How many threads OMP_NUM_THREADS gives the program, or 0. */
int group_threads_of(const program *app);

/* What hwloc calls the level. */
hwloc_obj_type_t level_type(level named);

#endif
