/* Carries the ranks' standard output and error to their destinations, in whole lines. */
#ifndef SLUICE_MPIEXEC_OUTPUT_H
#define SLUICE_MPIEXEC_OUTPUT_H

#include "mpiexec/job/job.h"

/* Makes the descriptors that a rank is to write to, which the caller closes. They may be the same,
 * and are -1 if they were not made. */
int output_open(const rank *writer, int *out_fd, int *err_fd);

/* Passes on what is due, and has the loop wait for more. */
void output_watch(void);

/* Adds whole lines of our own to standard error. */
void output_say(const char *text);
/* Ends a line that a rank left open, so that a message of ours starts on its own. */
void output_end_line(void);

/* Whether any process can still write. */
bool output_has_writers(void);
/* Takes what has been written and waits for no more; or, given false, goes on as before. */
void output_hurry(bool hurries);
/* Whether all has been passed on that is waited for. */
bool output_is_drained(void);

#endif
