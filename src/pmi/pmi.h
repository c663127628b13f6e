/* The launcher's client, in the shape of PMIx, over whichever back end the environment names. */
#ifndef SLUICE_PMI_H
#define SLUICE_PMI_H

#include <stdbool.h>
#include <stddef.h>

/* Every call returns PMI_OK or one of PMIx's negative statuses. */
enum { PMI_OK = 0 };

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
} pmi_job;

/* Connects to the launcher. The job lives until pmi_finalize, after which pmi_init works again. */
int pmi_init(const pmi_job **job);
int pmi_finalize(void);
int pmi_node_of(int rank);

/* Values are bytes, of any length, and can be read by other ranks after the next fence. */
int pmi_put(const char *key, const void *value, size_t length);
/* Waits for all ranks, calling `idle` (if not NULL) about once a millisecond meanwhile. */
int pmi_fence(void (*idle)(void));
/* The caller frees *value. */
int pmi_get(int rank, const char *key, void **value, size_t *length);

/* A memfd, empty at first, that all the job's ranks on this node share. The client owns it, and
 * gives the same one after a later pmi_init. Under another launcher the first call is collective.
 */
int pmi_node_memory(int *fd);

/* Fails once the launcher is gone. Never blocks. */
int pmi_check_launcher(void);

/* Has the launcher end the job with `status`, and exits. Works without pmi_init. */
_Noreturn void pmi_abort(int status, const char *message);

#endif
