/* Which hardware the calling thread is bound inside. */
#ifndef SLUICE_MACHINE_TOPOLOGY_H
#define SLUICE_MACHINE_TOPOLOGY_H

enum {
    DEPTH_MACHINE,
    DEPTH_PACKAGE,
    DEPTH_NUMA_NODE,
    DEPTH_L3_CACHE,
    DEPTH_L2_CACHE,
    DEPTH_L1_CACHE,
    DEPTH_CORE,
    DEPTH_PU
};

/* The first CPU of the object at a depth below the machine that has all the thread's CPUs; or -1 if
 * there is none, or Linux does not tell. */
int topology_object(int depth);

#endif
