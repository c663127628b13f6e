/* Carries the ranks' standard output and error to our own, in whole lines. Standard input needs no
 * carrying: rank 0 inherits ours. */
#ifndef SLUICE_MPIEXEC_OUTPUT_H
#define SLUICE_MPIEXEC_OUTPUT_H

#include "mpiexec/job.h"

void output_setup(void);

/* Makes the descriptors that a rank is to write to, which the caller closes. They may be the same.
 */
int output_open(const rank *writer, int *out_fd, int *err_fd);

/* Passes on what is due, and has the loop wait for more. */
void output_watch(void);

/* Adds whole lines of our own to standard error. */
void output_say(const char *text);

/* From now on, takes what has been written and waits for no more. */
void output_stop_waiting(void);
bool output_is_drained(void);

/* The errno with which writing to our standard output failed, or 0. */
int output_error(void);
/* Ends a line that a rank left open, so that a message of ours starts on its own. */
void output_end_line(void);

#endif
