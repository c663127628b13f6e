/* Calls with a deadline. libpmix's blocking forms hang if the server dies, so we wait ourselves. */
#include <stdlib.h>
#include <string.h>

#include "pmi/libpmix/module.h"

enum { DEFAULT_DEADLINE_S = 30, CHECK_MS = 100 };

libpmix_call *libpmix_call_new(size_t max_info, const char *wanted_key)
{
    libpmix_call *added = calloc(1, sizeof *added + max_info * sizeof(pmix_info_t));
    if (!added)
        return NULL;
    sem_init(&added->completion.posted, 0, 0);
    added->deadline_s = DEFAULT_DEADLINE_S;
    added->wanted_key = wanted_key;
    return added;
}

static void call_free(libpmix_call *ended)
{
    for (size_t i = 0; i < ended->info_count; i++)
        PMIx_Value_destruct(&ended->info[i].value);
    PMIx_Value_destruct(&ended->answer);
    sem_destroy(&ended->completion.posted);
    free(ended->name);
    free(ended->units);
    free(ended);
}

pmix_query_t *libpmix_call_query(libpmix_call *call, char **keys)
{
    call->query = (pmix_query_t){keys, call->info, call->info_count};
    return &call->query;
}

bool libpmix_call_add(libpmix_call *to, const char *key, const void *value, pmix_data_type_t type)
{
    return PMIx_Info_load(&to->info[to->info_count++], key, value, type) == PMIX_SUCCESS;
}

/* The standard has a query's results in an array of their own, and hosts also give them bare. */
static const pmix_value_t *find(const pmix_info_t *results, size_t count, const char *key)
{
    const pmix_value_t *found = NULL;
    for (size_t i = 0; i < count && !found; i++) {
        const pmix_value_t *value = &results[i].value;
        if (strcmp(results[i].key, key) == 0)
            found = value;
        else if (value->type == PMIX_DATA_ARRAY && value->data.darray &&
                 value->data.darray->type == PMIX_INFO)
            found = find(value->data.darray->array, value->data.darray->size, key);
    }
    return found;
}

void libpmix_call_answered(pmix_status_t status, pmix_info_t *results, size_t count, void *call,
                           pmix_release_cbfunc_t release, void *data)
{
    libpmix_call *made = call;
    const pmix_value_t *found = made->wanted_key ? find(results, count, made->wanted_key) : NULL;
    if (found && status == PMIX_SUCCESS)
        status = PMIx_Value_xfer(&made->answer, found);
    if (release)
        release(data);
    libpmix_complete(status, &made->completion);
}

int libpmix_call_finish(libpmix_call *made, pmix_status_t started, const char *what,
                        pmix_value_t *answer)
{
    for (long waited_ms = 0;
         started == PMIX_SUCCESS && !libpmix_await(&made->completion, CHECK_MS);) {
        if (libpmix_check() != PMI_OK)
            return PMI_ERR_UNREACH;
        if ((waited_ms += CHECK_MS) >= 1000L * made->deadline_s)
            return libpmix_fail(PMI_ERR_TIMEOUT, "cannot %s: the launcher did not answer in %d s",
                                what, made->deadline_s);
    }
    int status = libpmix_outcome(started == PMIX_SUCCESS ? made->completion.status : started, what);
    if (answer && status == PMI_OK) {
        *answer = made->answer;
        made->answer = (pmix_value_t){.type = PMIX_UNDEF};
    }
    call_free(made);
    return status;
}
