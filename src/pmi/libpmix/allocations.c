/* Allocations of resource blocks. The launcher names each by an id, by which processes are spawned
 * into it and by which it is released. A release takes the resources from whatever runs on them, so
 * it waits until the jobs that we have spawned there have ended. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "pmi/libpmix/module.h"

#define ALLOCATION_BLOCK "pmix.alloc.blk"
#define ALLOCATION_COUNT "pmix.alloc.nblks"

typedef struct allocation {
    struct allocation *next;
    char block[PMI_MAX_BLOCK_NAME];
    char *id;
    int holds;          /* requests that the caller has not given back */
    int jobs;           /* that run in it */
    pmix_info_t naming; /* in use until the release is answered */
} allocation;

/* A job that runs in an allocation; or, with none, one that ended while a spawn was under way. */
typedef struct tenancy {
    struct tenancy *next;
    pmix_nspace_t job;
    allocation *in;
} tenancy;

/* Shared with libpmix's thread, and so never held while we wait for that. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static allocation *allocations;
static tenancy *tenancies;
static bool is_spawning;

/* ---- With the lock held ---- */

static allocation *find_held(const char *block)
{
    for (allocation *each = allocations; each && block; each = each->next)
        if (each->holds > 0 && strcmp(each->block, block) == 0)
            return each;
    return NULL;
}

static bool unlist_if_unused(const allocation *made)
{
    if (made->holds > 0 || made->jobs > 0)
        return false;
    allocation **link = &allocations;
    while (*link != made)
        link = &(*link)->next;
    *link = made->next;
    return true;
}

static bool add_tenancy(const char *job, allocation *in)
{
    tenancy *added = malloc(sizeof *added);
    if (!added)
        return false;
    *added = (tenancy){.next = tenancies, .in = in};
    snprintf(added->job, sizeof added->job, "%s", job);
    tenancies = added;
    return true;
}

static void allocation_free(allocation *unwanted)
{
    free(unwanted->id);
    free(unwanted);
}

static void on_released(pmix_status_t status, pmix_info_t *results, size_t count, void *released,
                        pmix_release_cbfunc_t done, void *data)
{
    (void)status, (void)results, (void)count;
    if (done)
        done(data);
    allocation_free(released);
}

/* On libpmix's thread, which cannot wait for an answer. */
static void release_unawaited(allocation *unused)
{
    unused->naming = libpmix_text_info(PMIX_ALLOC_ID, unused->id);
    if (PMIx_Allocation_request_nb(PMIX_ALLOC_RELEASE, &unused->naming, 1, on_released, unused) !=
        PMIX_SUCCESS)
        allocation_free(unused);
}

/* Removes the tenancies of `job`; or for NULL, the notes of jobs that have ended. */
static void end_tenancies(const char *job)
{
    for (tenancy **link = &tenancies, *each; (each = *link);) {
        if (job ? strcmp(each->job, job) != 0 : each->in != NULL) {
            link = &each->next;
            continue;
        }
        *link = each->next;
        if (each->in && --each->in->jobs == 0 && unlist_if_unused(each->in))
            release_unawaited(each->in);
        free(each);
    }
}

static bool has_ended(const char *job)
{
    for (const tenancy *each = tenancies; each; each = each->next)
        if (!each->in && strcmp(each->job, job) == 0)
            return true;
    return false;
}

/* ---- Jobs ---- */

static void on_job_end(size_t handler, pmix_status_t status, const pmix_proc_t *source,
                       pmix_info_t info[], size_t info_count, pmix_info_t *results,
                       size_t result_count, pmix_event_notification_cbfunc_fn_t next, void *data)
{
    (void)handler, (void)status, (void)results, (void)result_count;
    const char *job = source ? source->nspace : "";
    for (const pmix_info_t *each = info; each < info + info_count; each++)
        if (strcmp(each->key, PMIX_EVENT_AFFECTED_PROC) == 0 && each->value.type == PMIX_PROC)
            job = each->value.data.proc->nspace;
        else if (strcmp(each->key, PMIX_NSPACE) == 0 && each->value.type == PMIX_STRING)
            job = each->value.data.string;
    pthread_mutex_lock(&lock);
    end_tenancies(job);
    if (is_spawning)
        add_tenancy(job, NULL);
    pthread_mutex_unlock(&lock);
    if (next)
        next(PMIX_SUCCESS, NULL, 0, NULL, NULL, data);
}

static bool watches_jobs;

static void watch_jobs(void)
{
    static pmix_status_t codes[] = {PMIX_EVENT_JOB_END};
    PMIx_Register_event_handler(codes, 1, NULL, 0, on_job_end, NULL, NULL);
    watches_jobs = true;
}

void libpmix_watch_jobs_again(void)
{
    if (watches_jobs)
        watch_jobs();
}

const char *libpmix_allocation_id(const char *block)
{
    pthread_mutex_lock(&lock);
    const allocation *held = find_held(block);
    pthread_mutex_unlock(&lock);
    return held ? held->id : NULL;
}

pmix_status_t libpmix_spawn_in_blocks(const pmi_program *programs, const pmix_app_t *apps,
                                      size_t count)
{
    if (!watches_jobs)
        watch_jobs();
    pthread_mutex_lock(&lock);
    is_spawning = true;
    pthread_mutex_unlock(&lock);

    const pmix_info_t notify = libpmix_flag_info(PMIX_NOTIFY_COMPLETION);
    pmix_nspace_t job;
    const pmix_status_t status = PMIx_Spawn(&notify, 1, apps, count, job);

    pthread_mutex_lock(&lock);
    for (size_t i = 0; status == PMIX_SUCCESS && i < count && !has_ended(job); i++) {
        allocation *in = find_held(programs[i].block);
        if (in) {
            in->jobs++; /* for good, if memory has run out */
            add_tenancy(job, in);
        }
    }
    is_spawning = false;
    end_tenancies(NULL);
    pthread_mutex_unlock(&lock);
    return status;
}

/* ---- Requests ---- */

/* Leaves *id NULL if the launcher names none. */
static int ask_for(const char *block, char **id)
{
    libpmix_call *made = libpmix_call_new(2, PMIX_ALLOC_ID);
    if (!made)
        return libpmix_out_of_memory();
    pmix_status_t started = PMIX_ERR_NOMEM;
    if (libpmix_call_add(made, ALLOCATION_BLOCK, block, PMIX_STRING) &&
        libpmix_call_add(made, ALLOCATION_COUNT, &(uint64_t){1}, PMIX_UINT64))
        started = PMIx_Allocation_request_nb(PMIX_ALLOC_NEW, made->info, made->info_count,
                                             libpmix_call_answered, made);
    pmix_value_t answer;
    TRY(libpmix_call_finish(made, started, "allocate a resource block", &answer));
    if (answer.type == PMIX_STRING)
        *id = answer.data.string;
    else
        PMIx_Value_destruct(&answer);
    return PMI_OK;
}

static int allocate(const char *block)
{
    allocation *added = calloc(1, sizeof *added);
    if (!added)
        return libpmix_out_of_memory();
    const int status = ask_for(block, &added->id);
    if (!added->id) {
        free(added);
        TRY(status);
        return libpmix_fail(PMI_ERROR, "the launcher gave the allocation of block '%s' no id",
                            block);
    }
    snprintf(added->block, sizeof added->block, "%s", block);
    added->holds = 1;
    pthread_mutex_lock(&lock);
    added->next = allocations;
    allocations = added;
    pthread_mutex_unlock(&lock);
    return PMI_OK;
}

static int release(allocation *unused)
{
    libpmix_call *made = libpmix_call_new(1, NULL);
    pmix_status_t started = PMIX_ERR_NOMEM;
    if (made && libpmix_call_add(made, PMIX_ALLOC_ID, unused->id, PMIX_STRING))
        started = PMIx_Allocation_request_nb(PMIX_ALLOC_RELEASE, made->info, made->info_count,
                                             libpmix_call_answered, made);
    allocation_free(unused);
    return made ? libpmix_call_finish(made, started, "release a resource block", NULL)
                : libpmix_out_of_memory();
}

/* The programs of one spawn that name one block share one allocation of it. */
int libpmix_allocation_request(uint8_t directive, const char *block)
{
    pthread_mutex_lock(&lock);
    allocation *held = find_held(block);
    if (held)
        held->holds += directive == PMI_ALLOC_NEW ? 1 : -1;
    const bool is_unused = held && unlist_if_unused(held);
    pthread_mutex_unlock(&lock);
    if (held)
        return is_unused ? release(held) : PMI_OK;
    return directive == PMI_ALLOC_NEW
               ? allocate(block)
               : libpmix_fail(PMI_ERR_NOT_FOUND, "this rank has not allocated block '%s'", block);
}
