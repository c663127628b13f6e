/* Serving a process that was started without a launcher, and has started us so that it can spawn.
 * It takes the place of the first job's only rank. wire/singleton.h has its side. */
#ifndef SLUICE_MPIEXEC_SINGLETON_H
#define SLUICE_MPIEXEC_SINGLETON_H

#include "mpiexec/job/job.h"

/* Whether such a process has started us. Call it before opening any file. */
bool singleton_detect(void);
/* Connects it as the rank of `first`, which is then not to be started. False if there is none. */
bool singleton_adopt(job *first);
/* Whether it may still ask to spawn. */
bool singleton_is_connected(void);
/* Has the loop wait for its end. */
void singleton_watch(void);

#endif
