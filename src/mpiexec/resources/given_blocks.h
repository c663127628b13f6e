/* The resource blocks that are given at launch, by --block and by SLUICE_BLOCKS. */
#ifndef SLUICE_MPIEXEC_GIVEN_BLOCKS_H
#define SLUICE_MPIEXEC_GIVEN_BLOCKS_H

/* Defines those that the first job needs, or dies with the cause. */
void given_blocks_define(void);

#endif
