/* Jobs on several nodes, which go to a launcher that can reach them. */
#ifndef SLUICE_MPIEXEC_HANDOVER_H
#define SLUICE_MPIEXEC_HANDOVER_H

/* Replaces this process with srun, prterun or Hydra if the job needs one, or else returns. */
void handover_if_needed(void);

#endif
