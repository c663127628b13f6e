/* What starting and ending need of the chapter on dynamic processes. */
#ifndef SLUICE_MPIR_DYNAMIC_H
#define SLUICE_MPIR_DYNAMIC_H

/* Collective over a spawned job's MPI_COMM_WORLD: makes MPIR_parent. */
int MPIR_Connect_to_parent(void);
/* Frees MPIR_parent, unless the program has. */
int MPIR_Release_parent(void);
/* Closes the ports that the program left open. */
void MPIR_Port_close_all(void);

#endif
