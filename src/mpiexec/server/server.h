/* The server's end of the PMI-1 wire. */
#ifndef SLUICE_MPIEXEC_SERVER_H
#define SLUICE_MPIEXEC_SERVER_H

#include "mpiexec/job.h"

/* Takes the socket over. */
void server_connect(rank *client, int fd);
/* Has the loop wait for requests. */
void server_watch(void);
/* Serves what the rank said last, and gives up what it held. */
void server_disconnect(rank *client);

bool server_is_in_fence(const rank *client);
/* Fails the session if ranks of the job would wait for ever for one that has exited, and
 * ends a fence that waits for nobody else. */
void server_check_absent(job *own);

#endif
