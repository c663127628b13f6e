/* The wire back end: PMI-1 over the socket in PMI_FD. Hydra and Slurm get the plain protocol;
 * Sluice's own mpiexec, which says so in its first answer, also gets the commands that
 * src/mpiexec/server/server.c lists as ours. */
#ifndef SLUICE_PMI1_LINK_H
#define SLUICE_PMI1_LINK_H

#include "pmi/client.h"
#include "wire/message.h"

typedef struct wire_link {
    int fd;
    int rank;
    bool ours;        /* the server is Sluice's mpiexec */
    char job[256];    /* the name of the job's key-value space */
    size_t max_value; /* characters */
} wire_link;

extern wire_link the_link;

/* ---- link.c: requests and answers. All free the request. ---- */

int pmi1_tell(wire_writer *request);
/* Sends nothing, but fails as pmi1_tell would for a request that the wire cannot carry. */
int pmi1_validate(wire_writer *request);
/* Waits for the answer, which is valid until the next call. If the server says no, fails with the
 * status that it names, or else with `refusal`. `answer` may be NULL. */
int pmi1_ask(wire_writer *request, wire_message *answer, int refusal);
/* The same for the first request, whose answer may bring descriptors. */
int pmi1_greet(wire_writer *request, wire_message *answer, wire_descriptors *passed);
/* Waits until mpiexec admits a rank that has lost PMI_FD, and has connected as in wire/door.h. */
int pmi1_await_admission(void);
/* Asks for one field of the answer. */
int pmi1_ask_field(wire_writer *request, const char *key, char **value, int refusal);
int pmi1_fence_start(void);
int pmi1_fence_wait(int timeout_ms, bool *done);
int pmi1_check(void);

/* ---- values.c ---- */

int pmi1_put(const char *key, const void *value, size_t length);
int pmi1_get(int rank, const char *key, void **value, size_t *length);
/* One value as the server holds it, valid until the next call. */
int pmi1_get_raw(const char *key, char **value);
int pmi1_get_preput(const char *key, char **value);
int pmi1_publish(const char *service, const char *port);
int pmi1_lookup(const char *service, char **port);
int pmi1_unpublish(const char *service);

/* ---- spawn.c ---- */

int pmi1_spawn(const pmi_program *programs, size_t count, pmi_info preput);

/* ---- blocks.c ---- */

int pmi1_resource_block(const pmi_block_request *request);
int pmi1_query_block(const char *name, pmi_unit units[PMI_MAX_UNITS], size_t *unit_count);
int pmi1_allocation_request(uint8_t directive, const char *block);
/* Keeps the list of which ranks run in which block. */
int pmi1_keep_blocks(const char *list);
const char *pmi1_block_of(int rank);

#endif
