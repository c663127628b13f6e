/* --gpus-per-proc. */
#ifndef SLUICE_MPIEXEC_GPUS_H
#define SLUICE_MPIEXEC_GPUS_H

#include "mpiexec/job/job.h"

/* Gives each rank the next GPUs of its block, or of those that no block or rank has; or refuses. */
int gpus_deal(job *placed);

/* Has ranks that were bound alike swap their CPUs, where that brings them nearer their GPUs. */
void gpus_draw_cpus_near(job *placed);

#endif
