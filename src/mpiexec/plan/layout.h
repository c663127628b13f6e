/* Which host each rank goes to. It is settled here since each launcher has rules of its own. */
#ifndef SLUICE_MPIEXEC_LAYOUT_H
#define SLUICE_MPIEXEC_LAYOUT_H

#include "mpiexec/options/hosts.h"

/* The hosts in the order of the ranks, each with its run of ranks as slots, and then the slots that
 * are left over for spawning. It is empty if the user named no host. Dies if the ranks are
 * more than the hosts may take. */
host_list layout_make(void);

/* The part of a layout that has `count` ranks from `first`. */
host_list layout_slice(const host_list *layout, int first, int count);

#endif
