/* The mpiexec that a process without a launcher starts for itself, so that it can spawn. */
#ifndef SLUICE_PMI_OWN_SERVER_H
#define SLUICE_PMI_OWN_SERVER_H

/* mpiexec finds the process's id in this variable, and a socket to it at this descriptor. When the
 * process shuts its side down for writing, mpiexec ends with the last spawned rank. When the
 * process closes the socket or dies, mpiexec ends them all. */
#define OWN_SERVER_VARIABLE "PMI_SLUICE_SINGLETON"
enum { OWN_SERVER_FD = 3 };

/* Gives the socket. mpiexec is no child of ours, and has a session of its own. */
int own_server_start(int *fd);
/* Waits until the spawned ranks and mpiexec have ended. */
void own_server_await_end(int fd);

#endif
