/* Signals for the ranks. */
#ifndef SLUICE_MPIEXEC_TREE_H
#define SLUICE_MPIEXEC_TREE_H

void jobs_signal(int number);
/* The same, but only to the ranks that have a use for it. */
void jobs_signal_expectant(int number);

#endif
