/* What the files of the server share. */
#ifndef SLUICE_MPIEXEC_REQUEST_H
#define SLUICE_MPIEXEC_REQUEST_H

#include "mpiexec/job/connection.h"

typedef struct request {
    rank *from;
    wire_message message;
    wire_writer answer; /* already begun, if the command has one */
    wire_descriptors passed;
    bool answer_later;
} request;

/* Returns a status, which goes into the answer with the refusal's text. */
typedef int command_handler(request *asked);

/* server.c */
void add_outcome(wire_writer *answer, int status);
/* Serves all that the rank has said so far. */
void catch_up_with(rank *client);

/* door.c */
void door_watch(void);

/* spawn.c */
command_handler serve_spawn;

/* blocks.c */
command_handler serve_resource_block, serve_query_block, serve_allocation_request;
void release_allocations(connection *link);

#endif
