/* Making a job of programs, at launch and in a spawn. */
#ifndef SLUICE_MPIEXEC_CREATE_H
#define SLUICE_MPIEXEC_CREATE_H

#include "mpiexec/job/job.h"

/* Takes the programs over, finds their files, places their ranks, and adds the job to `jobs`. */
int job_create(program_list *programs, job **created);

#endif
