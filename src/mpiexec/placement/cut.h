/* Equal shares of some CPUs. */
#ifndef SLUICE_MPIEXEC_CUT_H
#define SLUICE_MPIEXEC_CUT_H

#include "mpiexec/resources/machine.h"

/* Makes `count` shares that cover `cpus`, which has at least as many hardware threads, in the order
 * of the machine. They differ by one core at most; only if the cores are too few are some divided.
 * The caller frees the array and each share. */
hwloc_cpuset_t *cut_shares(hwloc_const_cpuset_t cpus, int count);

#endif
