/* Ports, at which one process waits for the leader of another job. */
#ifndef SLUICE_MPIR_PORT_H
#define SLUICE_MPIR_PORT_H

#include "mpi/core/object.h"

/* Opens one that only this node can reach, unless the job spans nodes or `reaches_far`. The info
 * keys ip_address and ip_port choose where it listens. */
int MPIR_Port_open(const MPIR_Info *info, bool reaches_far, char *name);

/* The two ends of a meeting. Each gives a socket, which the caller closes. */
int MPIR_Port_accept(const char *name, uint64_t deadline, int *fd);
int MPIR_Port_connect(const char *name, uint64_t deadline, int *fd);

/* A server waits for as long as it takes. The others give up after ten minutes. */
typedef enum MPIR_Port_role { MPIR_SERVER, MPIR_CLIENT, MPIR_SPAWNER } MPIR_Port_role;

/* MPI_Comm_accept and MPI_Comm_connect. The info key `timeout` sets another limit, in seconds. The
 * caller has the only reference to the result. */
int MPIR_Port_meet(MPIR_Port_role role, const char *name, const MPIR_Info *info, int root,
                   MPIR_Comm *comm, MPIR_Comm **intercomm);

#endif
