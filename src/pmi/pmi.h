/* The launcher's client, in the shape of PMIx, over whichever back end the environment names.
 * Every call returns PMI_OK or one of the negative statuses in wire/terms.h. */
#ifndef SLUICE_PMI_H
#define SLUICE_PMI_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "wire/terms.h"

/* Why this thread's last call failed, as a sentence for the user. */
const char *pmi_error_text(void);

typedef struct pmi_job {
    const char *name; /* the same on every rank, and different in every job */
    int rank, size;
    int appnum;             /* -1 if the launcher does not know */
    int universe_size;      /* -1 if the launcher does not know */
    int node_count;         /* nodes are numbered from 0 */
    int local_size;         /* the job's ranks on this node */
    const int *local_ranks; /* ascending */
    int cpus;               /* CPUs that those ranks share, or 0 if the launcher does not know */
    bool spawned;
    bool shows_values_at_once; /* other ranks can read them without a fence */
    bool excuses_ended_ranks;  /* from a fence, which under other launchers would wait for ever */
} pmi_job;

/* Connects to the launcher. After pmi_finalize the process may end in any way, or call pmi_init
 * again. */
int pmi_init(const pmi_job **job);
int pmi_finalize(void);
int pmi_node_of(int rank);

/* Values are bytes, of any length, and can be read by other ranks after the next fence. A process
 * puts a key only once. */
int pmi_put(const char *key, const void *value, size_t length);
/* Waits for all ranks, calling `idle` (if not NULL) about once a millisecond meanwhile. */
int pmi_fence(void (*idle)(void));
/* The caller frees *value. */
int pmi_get(int rank, const char *key, void **value, size_t *length);

/* A memfd, empty at first, that all the job's ranks on this node share. The client owns it, and
 * gives the same one after a later pmi_init. Under another launcher the first call is collective.
 */
int pmi_node_memory(int *fd);

/* This rank's hang_board.h, for the life of the process; NULL unless our mpiexec gave one. */
struct hang_board *pmi_hang_board(void);

/* The process from which all the job's ranks on this node descend, through any wrappers. */
int pmi_launcher_pid(void);

/* Fails once the launcher is gone: with PMI_ERR_JOB_ABORTED if this process had started it, to
 * spawn, and then only until the next spawn. Never blocks. */
int pmi_check_launcher(void);

/* Has the launcher end the job with `status`, and exits. Works without pmi_init. */
_Noreturn void pmi_abort(int status, const char *message);

typedef struct pmi_info {
    const char *key, *value;
} pmi_info;

/* ---- Spawning and the name service ---- */

typedef struct pmi_program {
    const char *command;
    char *const *arguments; /* those after the command, ended by NULL; or NULL */
    int size;
    const char *directory; /* where it runs; NULL for the caller's working directory */
    const char *path;      /* directories to look in before PATH, separated by ':'; or NULL */
    const char *variables; /* NAME=VALUE lines; or NULL */
    const char *host;      /* or NULL */
    const char *block;     /* a block that the caller has allocated; or NULL */
} pmi_program;

/* Starts the programs as one new job, whose ranks can read `preput` from their start. */
int pmi_spawn(const pmi_program *programs, size_t count, pmi_info preput);
/* The caller frees *value. */
int pmi_get_preput(const char *key, char **value);

/* Names are seen by all jobs of one launcher. The caller frees *port. */
int pmi_publish(const char *service, const char *port);
int pmi_lookup(const char *service, char **port);
int pmi_unpublish(const char *service);

/* ---- Resource blocks: names for sets of resources, kept by the launcher ---- */

#define PMI_RESOURCE_BLOCK_NAME "pmix.resblkname"

/* `units` and `info` may be NULL, and so may `name` if `info` has PMI_RESOURCE_BLOCK_NAME. */
int pmi_resource_block(uint8_t directive, const char *name, const pmi_unit *units,
                       size_t unit_count, const pmi_info *info, size_t info_count);

/* Runs on the client's progress thread, where pmi_error_text explains `status`. */
typedef void pmi_callback(int status, void *data);

/* PMI_OK means accepted: then, and only then, `callback` runs once, and the arguments must live
 * until it does. Requests are carried out in the order in which they were accepted. */
int pmi_resource_block_nb(uint8_t directive, const char *name, const pmi_unit *units,
                          size_t unit_count, const pmi_info *info, size_t info_count,
                          pmi_callback *callback, void *data);

/* Finishes the accepted requests, and refuses others until the next pmi_init. */
void pmi_progress_stop(void);

int pmi_query_block(const char *name, pmi_unit units[PMI_MAX_UNITS], size_t *unit_count);

/* The block that a rank of this job runs in, or NULL. The name lives as long as the process. */
const char *pmi_block_of(int rank);

/* Has the launcher set a block's resources aside for the caller, or gives them back. Ranks that
 * were spawned into the block meanwhile keep them. */
int pmi_allocation_request(uint8_t directive, const char *block);

#endif
