/* The mpiexec that a process without a launcher starts for itself, so that it can spawn. */
#ifndef SLUICE_PMI_OWN_SERVER_H
#define SLUICE_PMI_OWN_SERVER_H

/* Gives the socket. mpiexec is no child of ours, and has a session of its own. */
int own_server_start(int *fd);
/* Waits until the spawned ranks and mpiexec have ended. */
void own_server_await_end(int fd);

#endif
