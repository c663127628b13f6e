/* The machine, as hwloc describes it. Loading takes as long as starting a small job, so it is put
 * off until something needs it. HWLOC_SYNTHETIC and HWLOC_XMLFILE describe another machine. */
#ifndef SLUICE_MPIEXEC_MACHINE_H
#define SLUICE_MPIEXEC_MACHINE_H

#include <hwloc.h>

#include "mpiexec/common/common.h"

hwloc_topology_t machine_topology(void);
/* The same with PCI and OS devices. The first call ends the life of all earlier objects. */
hwloc_topology_t machine_topology_with_devices(void);

/* The hardware threads that we may use. */
hwloc_const_cpuset_t machine_cpus(void);
/* How many can run at once, under our affinity and CPU quota. Does not load the topology. */
int machine_cpu_count(void);
/* Gives up all but these. */
void machine_narrow(hwloc_const_cpuset_t cpus);

/* Walks the objects of a type that have any of `cpus`, from a NULL `previous`. On a machine that
 * has no cores, packages or caches of the type, the nearest level stands in. */
hwloc_obj_t machine_next(hwloc_obj_type_t type, hwloc_const_cpuset_t cpus, hwloc_obj_t previous);
int machine_count(hwloc_obj_type_t type, hwloc_const_cpuset_t cpus);

/* An empty bitmap, and a copy. They die if memory runs out. */
hwloc_bitmap_t bitmap_new(void);
hwloc_bitmap_t bitmap_copy(hwloc_const_bitmap_t original);

#endif
