/* Leaving a job under another PMI-1 server. Its "finalize" cannot be taken back, yet a session may
 * start again; and it kills the job if the socket closes without one, as in _exit or exec. */
#ifndef SLUICE_PMI1_KEEPER_H
#define SLUICE_PMI1_KEEPER_H

/* From now on the server hears "finalize" when this process ends, however it does. */
int keeper_leave(void);
/* Takes that back, so that the server sees a process fail that ends inside MPI. */
int keeper_rejoin(void);

#endif
