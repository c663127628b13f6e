/* The server's end of the PMI-1 wire. */
#ifndef SLUICE_MPIEXEC_SERVER_H
#define SLUICE_MPIEXEC_SERVER_H

#include "mpiexec/job/job.h"

/* How a spawned job is started. Starting a rank needs the server, so this is its one call upwards.
 */
typedef int job_starter(job *created);
void server_set_starter(job_starter *starter);

/* The way in for ranks that have lost their socket. */
void server_open_door(void);
void server_close_door(void);
/* Adds the variable that leads there, for a rank that gets the socket `wire` as `its_number`. */
void server_describe_door(const rank *client, int wire, int its_number, strings *variables);

/* Takes the socket over. */
void server_connect(rank *client, int fd);
/* Has the loop wait for requests. */
void server_watch(void);
/* Serves what the rank said last, and gives up what it held. */
void server_disconnect(rank *client);

/* Fails the session if ranks of the job would wait for ever for one that has exited, and
 * ends a fence that waits for nobody else. */
void server_check_absent(job *own);

#endif
