/* How a rank reaches Sluice's mpiexec when a wrapper has closed PMI_FD, or put another file there.
 *
 * mpiexec listens on an abstract Unix socket, its door. A caller's own address is the door's with
 * the numbers of its job, its rank and its process added. mpiexec says "cmd=enter" with a status,
 * and the connection then stands for PMI_FD. */
#ifndef SLUICE_WIRE_DOOR_H
#define SLUICE_WIRE_DOOR_H

#include <stdbool.h>
#include <sys/un.h>

#include "wire/unique.h"

/* The door, the job, the rank, its PMI_FD, and the inode of the socket that was put there. */
#define DOOR_VARIABLE "PMI_SLUICE_DOOR"
#define DOOR_FORMAT "%s,%d,%d,%d,%llu"

/* An abstract address leaves no file behind. */
struct sockaddr_un door_address(const char *name);
/* Anyone on the machine can connect to such an address, so both ends check. */
bool door_is_same_user(int connection);

/* Connects if mpiexec gave us `given_fd` and it is lost; otherwise *fd is that one. Returns 0 or an
 * errno. */
int door_connect_if_lost(int given_fd, int *fd, bool *is_lost);
/* Whom a caller's address names. False if it is none of ours. */
bool door_parse_caller(const struct sockaddr_un *caller, int *job, int *rank);

#endif
