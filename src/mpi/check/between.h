/* Stores into a buffer that MPI is going to write to. They show between calls, while MPI itself
 * writes nothing there. Call these two only while no other thread is in MPI or can enter it. */
#ifndef SLUICE_CHECK_BETWEEN_H
#define SLUICE_CHECK_BETWEEN_H

/* When the last thread leaves MPI, and before the next call that may make progress. */
void between_calls_begin(void);
void between_calls_end(void);

#endif
