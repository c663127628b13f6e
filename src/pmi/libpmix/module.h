/* The libpmix back end, a module that is loaded only under a PMIx launcher.
 *
 * One build runs on any libpmix from 4.2 to 6. Many of its macros call functions that differ from
 * version to version, so structures are filled and freed by hand. */
#ifndef SLUICE_PMI_LIBPMIX_MODULE_H
#define SLUICE_PMI_LIBPMIX_MODULE_H

#include <pmix.h>
#include <semaphore.h>

#include "pmi/backend.h"
#include "util/basics.h"

extern pmi_fail_function *libpmix_fail;
extern pmix_proc_t libpmix_self;

/* ---- calls.c ---- */

/* Turns libpmix's status into ours. `what` completes "cannot ...". */
int libpmix_outcome(pmix_status_t status, const char *what);
int libpmix_out_of_memory(void);

/* It borrows `text`. */
pmix_info_t libpmix_text_info(const char *key, const char *text);
pmix_info_t libpmix_flag_info(const char *key);

/* A value that the launcher has already given us about a rank or the job; or NULL. */
pmix_value_t *libpmix_known(pmix_rank_t rank, const char *key);
void libpmix_free_value(pmix_value_t *value);

/* The end of a nonblocking call, which libpmix's thread announces through libpmix_complete. */
typedef struct libpmix_completion {
    sem_t posted;
    pmix_status_t status;
} libpmix_completion;

void libpmix_complete(pmix_status_t status, void *completion);
/* Whether it came within that time, which a signal does not cut short. */
bool libpmix_await(libpmix_completion *completion, int timeout_ms);

void libpmix_watch_connection(void);
int libpmix_check(void);

/* ---- deadline.c ---- */

/* A call with its own copy of all its arguments. If we give up on it, it is never freed, since
 * libpmix may still read them and complete it. */
typedef struct libpmix_call {
    libpmix_completion completion;
    int deadline_s;
    const char *wanted_key; /* of the result that is kept in `answer`; or NULL */
    pmix_value_t answer;
    char *name;
    pmi_unit *units;
    pmix_query_t query;
    size_t info_count;
    pmix_info_t info[];
} libpmix_call;

/* NULL if memory has run out. */
libpmix_call *libpmix_call_new(size_t max_info, const char *wanted_key);
bool libpmix_call_add(libpmix_call *to, const char *key, const void *value, pmix_data_type_t type);
/* Makes the call a query for those keys, qualified by all that has been added. */
pmix_query_t *libpmix_call_query(libpmix_call *call, char **keys);
/* The callback for a call that has results. */
void libpmix_call_answered(pmix_status_t status, pmix_info_t *results, size_t count, void *call,
                           pmix_release_cbfunc_t release, void *data);
/* Waits, and frees the call. `started` is what the nonblocking function returned. On success the
 * caller destructs *answer, which has no type if the result is missing. `answer` may be NULL. */
int libpmix_call_finish(libpmix_call *made, pmix_status_t started, const char *what,
                        pmix_value_t *answer);

/* ---- dynamic.c ---- */

int libpmix_spawn(const pmi_program *programs, size_t count, pmi_info preput);
bool libpmix_was_spawned(void);
int libpmix_get_preput(const char *key, char **value);
int libpmix_publish(const char *service, const char *port);
int libpmix_lookup(const char *service, char **port);
int libpmix_unpublish(const char *service);

/* ---- blocks.c ---- */

/* Whether both the library and the server are new enough to have resource blocks. */
bool libpmix_has_blocks(void);
int libpmix_resource_block(const pmi_block_request *request);
int libpmix_query_block(const char *name, pmi_unit units[PMI_MAX_UNITS], size_t *unit_count);
const char *libpmix_block_of(int rank);

/* ---- allocations.c ---- */

int libpmix_allocation_request(uint8_t directive, const char *block);
/* Of a block that the caller has allocated, and valid until it releases that; otherwise NULL. */
const char *libpmix_allocation_id(const char *block);
/* Spawns, and keeps the programs' allocations until their job has ended. */
pmix_status_t libpmix_spawn_in_blocks(const pmi_program *programs, const pmix_app_t *apps,
                                      size_t count);
/* libpmix forgets its event handlers when it is finalized. */
void libpmix_watch_jobs_again(void);

#endif
