/* How many ranks the job has, and on which hosts, from the options and the batch system. */
#ifndef SLUICE_MPIEXEC_PLAN_H
#define SLUICE_MPIEXEC_PLAN_H

/* Completes `options`. Dies of what cannot be done. */
void plan_settle(void);

/* Once it is known that the job runs here: dies if it has more ranks than the user allows. */
void plan_check_slots(void);

#endif
