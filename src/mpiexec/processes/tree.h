/* All the processes that descend from the ranks: wrappers, the programs behind them, and whatever
 * those have started or left behind. */
#ifndef SLUICE_MPIEXEC_TREE_H
#define SLUICE_MPIEXEC_TREE_H

#include "mpiexec/job/job.h"

typedef struct process {
    pid_t pid;
    const rank *rank; /* NULL for what a rank has left behind */
    /* It reads a pipe that another of them writes, as tee does, and will end when that does. */
    bool is_filter;
} process;

typedef struct process_list {
    process *items;
    size_t count;
} process_list;

/* From now on, a descendant whose parent dies becomes our child. Call it before any rank starts. */
void tree_setup(void);
/* Each comes before its own descendants, which follow it at once. The caller frees the items. */
process_list tree_list(void);
/* Whether a rank has left a filter behind whose pipe nobody writes any more, so that it will end.
 */
bool tree_has_finishing_filter(void);
/* Our child from which `pid` descends, or which it is; otherwise 0. */
pid_t tree_top_of(pid_t pid);
/* Returns when none is left. */
void tree_kill(void);

#endif
