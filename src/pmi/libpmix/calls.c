/* Calling libpmix: its statuses, its values, and waiting for its thread. */
#include <errno.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "pmi/libpmix/module.h"

static atomic_bool connection_lost; /* orders nothing else */

int libpmix_outcome(pmix_status_t status, const char *what)
{
    if (status == PMIX_SUCCESS || status == PMIX_OPERATION_SUCCEEDED)
        return PMI_OK;
    if (status == PMIX_ERR_NOT_SUPPORTED)
        return libpmix_fail(status, "cannot %s: not supported by this PMIx launcher", what);
    return libpmix_fail(status == PMIX_ERR_LOST_CONNECTION ? PMI_ERR_UNREACH : status,
                        "cannot %s: PMIx says %s", what, PMIx_Error_string(status));
}

int libpmix_out_of_memory(void)
{
    return libpmix_fail(PMI_ERR_NOMEM, "out of memory while talking to the launcher");
}

/* ---- Values ---- */

pmix_info_t libpmix_text_info(const char *key, const char *text)
{
    pmix_info_t info = {.value = {.type = PMIX_STRING, .data.string = (char *)text}};
    snprintf(info.key, sizeof info.key, "%s", key);
    return info;
}

pmix_info_t libpmix_flag_info(const char *key)
{
    pmix_info_t info = {.value = {.type = PMIX_BOOL, .data.flag = true}};
    snprintf(info.key, sizeof info.key, "%s", key);
    return info;
}

pmix_value_t *libpmix_known(pmix_rank_t rank, const char *key)
{
    pmix_proc_t process = libpmix_self;
    process.rank = rank;
    pmix_info_t without_asking = libpmix_flag_info(PMIX_OPTIONAL);
    pmix_value_t *value = NULL;
    return PMIx_Get(&process, key, &without_asking, 1, &value) == PMIX_SUCCESS ? value : NULL;
}

void libpmix_free_value(pmix_value_t *value)
{
    if (value)
        PMIx_Value_destruct(value);
    free(value);
}

/* ---- Waiting ---- */

void libpmix_complete(pmix_status_t status, void *completion)
{
    libpmix_completion *ended = completion;
    ended->status = status;
    sem_post(&ended->posted);
}

bool libpmix_await(libpmix_completion *completion, int timeout_ms)
{
    struct timespec until;
    clock_gettime(CLOCK_MONOTONIC, &until);
    long long nanoseconds = until.tv_nsec + timeout_ms * 1000000LL;
    until.tv_sec += (time_t)(nanoseconds / 1000000000);
    until.tv_nsec = (long)(nanoseconds % 1000000000);
    return TEMP_FAILURE_RETRY(sem_clockwait(&completion->posted, CLOCK_MONOTONIC, &until)) == 0;
}

static void note_loss(size_t handler, pmix_status_t status, const pmix_proc_t *source,
                      pmix_info_t info[], size_t info_count, pmix_info_t *results,
                      size_t result_count, pmix_event_notification_cbfunc_fn_t next, void *data)
{
    (void)handler, (void)status, (void)source, (void)info, (void)info_count;
    (void)results, (void)result_count;
    atomic_store_explicit(&connection_lost, true, memory_order_relaxed);
    if (next)
        next(PMIX_SUCCESS, NULL, 0, NULL, NULL, data);
}

/* Ranks would otherwise outlive a server that was killed. */
void libpmix_watch_connection(void)
{
    static pmix_status_t codes[] = {PMIX_ERR_LOST_CONNECTION};
    atomic_store_explicit(&connection_lost, false, memory_order_relaxed);
    PMIx_Register_event_handler(codes, 1, NULL, 0, note_loss, NULL, NULL);
}

int libpmix_check(void)
{
    return atomic_load_explicit(&connection_lost, memory_order_relaxed)
               ? libpmix_fail(PMI_ERR_UNREACH, "the launcher is gone")
               : PMI_OK;
}
