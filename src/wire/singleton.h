/* How a process without a launcher meets the mpiexec that it starts for itself, to spawn. */
#ifndef SLUICE_WIRE_SINGLETON_H
#define SLUICE_WIRE_SINGLETON_H

/* mpiexec finds the process's id in this variable, and a socket to it at this descriptor. When the
 * process shuts its side down for writing, mpiexec ends with the last spawned rank. When the
 * process closes the socket or dies, mpiexec ends them all. */
#define OWN_SERVER_VARIABLE "PMI_SLUICE_SINGLETON"
enum { OWN_SERVER_FD = 3 };

#endif
