/* What the client asks of a back end. The client has checked the arguments and holds its lock,
 * except around `check`, `abort`, `launcher_pid` and `block_of`. A call that is NULL is one that
 * the launcher cannot serve. */
#ifndef SLUICE_PMI_BACKEND_H
#define SLUICE_PMI_BACKEND_H

#include "pmi/pmi.h"

/* Keeps the sentence for pmi_error_text, and returns `status`. */
typedef int pmi_fail_function(int status, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
pmi_fail_function pmi_fail;

/* What a back end learns on connecting. It holds for the life of the process. */
typedef struct pmi_membership {
    char name[256];
    int rank, size, appnum, universe_size, cpus;
    bool spawned;
    int *nodes;      /* any number for each rank's node, below `size`; NULL if there is one node */
    int node_memory; /* -1 unless the launcher provides it */
    struct hang_board *hang_board; /* or NULL */
} pmi_membership;

typedef struct pmi_block_request {
    uint8_t directive;
    const char *name;
    const pmi_unit *units;
    size_t unit_count;
    const pmi_info *info;
    size_t info_count;
} pmi_block_request;

typedef struct pmi_backend {
    const char *launcher; /* for messages */
    bool is_ours;         /* the server is Sluice's own */
    bool is_concurrent;   /* other calls may go on during `resource_block`, which needs no lock */

    int (*connect)(pmi_membership *membership);
    /* Tells the launcher that this process may end in any way. */
    int (*leave)(void);
    /* Takes that back. */
    int (*rejoin)(void);
    int (*launcher_pid)(void);
    int (*check)(void);
    int (*abort)(int status, const char *message);

    int (*put)(const char *key, const void *value, size_t length);
    int (*get)(int rank, const char *key, void **value, size_t *length);
    int (*fence_start)(void);
    /* Waits for the fence, but no longer than about `timeout_ms`. */
    int (*fence_wait)(int timeout_ms, bool *done);

    /* Each program has a full path for its directory, and if it is on this node for its command. */
    int (*spawn)(const pmi_program *programs, size_t count, pmi_info preput);
    int (*get_preput)(const char *key, char **value);
    int (*publish)(const char *service, const char *port);
    int (*lookup)(const char *service, char **port);
    int (*unpublish)(const char *service);

    int (*resource_block)(const pmi_block_request *request);
    int (*query_block)(const char *name, pmi_unit units[PMI_MAX_UNITS], size_t *unit_count);
    int (*allocation_request)(uint8_t directive, const char *block);
    const char *(*block_of)(int rank);
} pmi_backend;

extern const pmi_backend pmi_singleton_backend;

/* Greets the server, whose answer settles which calls it can serve. */
int pmi_wire_open(const pmi_backend **backend);

/* The libpmix module exports this, and cannot see the library's own symbols. */
typedef struct pmi_module {
    int (*open)(pmi_fail_function *fail, const pmi_backend **backend);
} pmi_module;
#define PMI_MODULE_SYMBOL "sluice_pmix_module"

#endif
