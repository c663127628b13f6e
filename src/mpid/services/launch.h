/* The device's dealings with the launcher, apart from joining the job. */
#ifndef SLUICE_LAUNCH_H
#define SLUICE_LAUNCH_H

#include <stdbool.h>

/* Has rank 0 of the first job define the blocks in SLUICE_BLOCKS, while the others wait for the
 * result. Call it after each pmi_init. Returns 0 or a code from MPID_Error. */
int launch_define_blocks(void);

/* Whether the process that spawned this one is on another machine, or has peers on one. */
bool launch_parent_reaches_far(void);

#endif
