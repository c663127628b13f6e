/* Ports, at which one process waits for the leader of another job. */
#ifndef SLUICE_MPIR_PORT_H
#define SLUICE_MPIR_PORT_H

#include "mpi/core/object.h"

/* Opens one where the info keys ip_address and ip_port say, or UCX_NET_DEVICES does. Otherwise only
 * this node can reach it, unless the job spans nodes or it `reaches_far`. */
int MPIR_Port_open(const MPIR_Info *info, bool reaches_far, char *name);
bool MPIR_Port_is_on_loopback(const char *name);

/* The two ends of a meeting. Each gives a socket, which the caller closes. */
int MPIR_Port_accept(const char *name, uint64_t deadline, int *fd);
int MPIR_Port_connect(const char *name, uint64_t deadline, int *fd);
/* One turn of MPIR_Port_accept, which leaves *fd as it is if nobody has come. */
int MPIR_Port_try_accept(const char *name, uint64_t deadline, int *fd);

/* From the info key `timeout`, in seconds. Without it, ten minutes if it `gives_up`, else never. */
int MPIR_Port_deadline(const MPIR_Info *info, bool gives_up, uint64_t *deadline);

/* Collective: joins two groups over the socket `fd` between their roots, and closes it; unless the
 * root has an `error` in its place. The caller has the only reference to the result. */
int MPIR_Port_meet(int error, int fd, int root, MPIR_Comm *comm, MPIR_Comm **intercomm);

#endif
