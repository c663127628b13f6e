/* What /proc tells of a process. */
#ifndef SLUICE_MPIEXEC_STATUS_H
#define SLUICE_MPIEXEC_STATUS_H

#include <stdbool.h>
#include <sys/types.h>

/* Whether /proc is there, and is that of our own PID namespace. */
bool status_is_available(void);
/* 0 if the process is gone. */
pid_t status_parent(pid_t pid);
/* Whether it is gone, or the kernel has begun to end it. */
bool status_is_dying(pid_t pid);
/* By a signal, and not by a debugger. */
bool status_is_stopped(pid_t pid);
/* Such as "running" or "stopped". */
const char *status_activity(pid_t pid);
/* Whether it handles the signal, blocks it in particular, or waits for signals; or may do so. */
bool status_expects_signal(pid_t pid, int signal);
/* The inode of the pipe that is its standard input, or 0. */
ino_t status_input_pipe(pid_t pid);
/* Whether it has the pipe with that inode open for writing. */
bool status_writes_to(pid_t pid, ino_t pipe);
/* Whether it is runnable and can read a pipe that is not its input, like a filter that a shell has
 * just forked, and that has not had the CPU yet. */
bool status_may_become_filter(pid_t pid);

#endif
