/* What /proc tells of a process. */
#ifndef SLUICE_MPIEXEC_STATUS_H
#define SLUICE_MPIEXEC_STATUS_H

#include <stdbool.h>
#include <sys/types.h>

/* Such as "running" or "stopped". */
const char *status_activity(pid_t pid);
/* Whether it handles the signal, blocks it in particular, or waits for signals; or may do so. */
bool status_expects_signal(pid_t pid, int signal);

#endif
