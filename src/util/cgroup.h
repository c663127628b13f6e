/* The limits that a container or batch system puts on this process, under cgroup v1 or v2. */
#ifndef SLUICE_CGROUP_H
#define SLUICE_CGROUP_H

#include <stddef.h>

/* The CPU quota in CPUs, rounded up, or 0 if there is none. */
int cgroup_cpu_limit(void);

/* The memory limit in bytes, or SIZE_MAX if there is none. */
size_t cgroup_memory_limit(void);

#endif
