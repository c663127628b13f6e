/* The levels into which a node's team is divided, so that no arena has more than FAN_IN members.
 *
 * Subteams are always ranges of tree.h's tree, all at the same depth. So a reduction brackets its
 * operands in the same way with any levels, or none. The hardware only chooses among the depths:
 * it is best to cut where ranks stop sharing an L3 cache, a NUMA node or a package.
 *
 *     192 ranks in order on 2 packages:   16 subteams of 12, then 2 of 8 leaders, then 1 of 2
 */
#ifndef SLUICE_COLL_LEVELS_H
#define SLUICE_COLL_LEVELS_H

enum { FAN_IN_BITS = 4, FAN_IN = 1 << FAN_IN_BITS, MOST_LEVELS = 16, SHARED_KINDS = 3 };

/* Where a rank runs. An object is -1 if the rank is not bound inside one. */
typedef struct Location {
    int shared[SHARED_KINDS]; /* its package, NUMA node and L3 cache */
    int core;
    int cpus;       /* how many it may run on */
    int is_crowded; /* it finds that the node has more ranks than CPUs */
} Location;

typedef struct Levels {
    int count;
    /* From the lowest level up: how many times the node's ranks are halved to get its subteams. The
     * last is 0. */
    int depths[MOST_LEVELS];
} Levels;

/* Of this process. It needs MPID_Lock. */
Location location_of_process(void);

/* For a node's team of more than FAN_IN members. */
Levels levels_choose(const Location locations[], int size);

#endif
