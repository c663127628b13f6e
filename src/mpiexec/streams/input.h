/* The ranks' standard input. One rank inherits ours; only for all of them do we carry it. */
#ifndef SLUICE_MPIEXEC_INPUT_H
#define SLUICE_MPIEXEC_INPUT_H

#include "mpiexec/job/job.h"

/* Dies if the job has no such rank as --stdin names. */
void input_setup(const job *first);
bool input_is_inherited_by(const rank *reader);
/* A pipe with a copy of our input, which the caller closes; or -1 if the rank gets none. */
int input_open_copy(const rank *reader, int *fd);
/* Whether the pipe with that inode is one of those copies. */
bool input_is_copy(ino_t pipe);
/* Has the loop wait for more input, and for room in the pipes. */
void input_watch(void);
/* Gives the readers the end of their input. */
void input_close(void);

#endif
