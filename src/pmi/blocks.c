/* Resource blocks. The launcher keeps the table; here requests are checked and passed on, the
 * nonblocking ones by a thread that exists only once one has been made. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "pmi/client.h"
#include "util/thread.h"

typedef struct pending {
    struct pending *next;
    pmi_block_request request;
    pmi_callback *callback;
    void *data;
} pending;

static struct {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    pthread_t thread;
    bool running, stopped;
    pending *first, **end;
} progress = {
    .lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER, .end = &progress.first};

/* ---- Checking and sending a request ---- */

static int complete_request(pmi_block_request *request)
{
    if (!request->units)
        request->unit_count = 0;
    if (!request->info)
        request->info_count = 0;
    for (size_t i = 0; i < request->info_count && !request->name; i++)
        if (strcmp(request->info[i].key, PMI_RESOURCE_BLOCK_NAME) == 0)
            request->name = request->info[i].value;

    if (request->directive >= PMI_BLOCK_EXTERNAL)
        return PMI_OK;
    if (request->directive < PMI_BLOCK_DEFINE || request->directive > PMI_BLOCK_DELETE)
        return pmi_fail(PMI_ERR_BAD_PARAM, "%d is not a directive for resource blocks",
                        request->directive);
    return request->name ? PMI_OK : pmi_fail(PMI_ERR_BAD_PARAM, "the resource block has no name");
}

static int check_progress(void)
{
    pthread_mutex_lock(&progress.lock);
    bool stopped = progress.stopped;
    pthread_mutex_unlock(&progress.lock);
    return stopped ? pmi_fail(PMI_ERR_NOT_AVAILABLE, "the launcher's client has stopped") : PMI_OK;
}

/* The errors come in the order in which libpmix checks them. */
static int check_request(pmi_block_request *request)
{
    const pmi_backend *backend = pmi_current_backend();
    if (!backend)
        return PMI_ERR_INIT;
    TRY(check_progress());
    if (!backend->resource_block)
        return pmi_refuse(backend, "use resource blocks");
    TRY(pmi_check_launcher());
    return complete_request(request);
}

static int send_request(const pmi_block_request *request)
{
    const pmi_backend *backend = pmi_current_backend();
    if (backend && backend->is_concurrent)
        return backend->resource_block(request);
    backend = pmi_lock();
    return backend ? pmi_unlock(backend->resource_block(request)) : PMI_ERR_INIT;
}

int pmi_resource_block(uint8_t directive, const char *name, const pmi_unit *units,
                       size_t unit_count, const pmi_info *info, size_t info_count)
{
    pmi_block_request request = {directive, name, units, unit_count, info, info_count};
    TRY(check_request(&request));
    return send_request(&request);
}

/* ---- The progress thread ---- */

/* NULL once progress has stopped and nothing is left. */
static pending *wait_for_request(void)
{
    pthread_mutex_lock(&progress.lock);
    while (!progress.first && !progress.stopped)
        pthread_cond_wait(&progress.changed, &progress.lock);
    pending *next = progress.first;
    if (next && !(progress.first = next->next))
        progress.end = &progress.first;
    pthread_mutex_unlock(&progress.lock);
    return next;
}

static void *serve_requests(void *unused)
{
    for (pending *next; (next = wait_for_request()); free(next))
        next->callback(send_request(&next->request), next->data);
    return unused;
}

/* It is a helper, since the device counts each unanswered request as work that may end a wait. */
static int start_thread(void)
{
    const int error = thread_start_helper(&progress.thread, serve_requests);
    progress.running = error == 0;
    return error ? pmi_fail(PMI_ERR_NOMEM, "cannot start a thread: %s", strerror(error)) : PMI_OK;
}

static int enqueue(pending *added)
{
    pthread_mutex_lock(&progress.lock);
    int status = PMI_OK;
    if (progress.stopped)
        status = pmi_fail(PMI_ERR_NOT_AVAILABLE, "the launcher's client has stopped");
    else if (!progress.running)
        status = start_thread();
    if (status == PMI_OK) {
        *progress.end = added;
        progress.end = &added->next;
        pthread_cond_signal(&progress.changed);
    }
    pthread_mutex_unlock(&progress.lock);
    return status;
}

int pmi_resource_block_nb(uint8_t directive, const char *name, const pmi_unit *units,
                          size_t unit_count, const pmi_info *info, size_t info_count,
                          pmi_callback *callback, void *data)
{
    pmi_block_request request = {directive, name, units, unit_count, info, info_count};
    int status = check_request(&request);
    if (status != PMI_OK)
        return status;
    if (!callback)
        return pmi_fail(PMI_ERR_BAD_PARAM, "a nonblocking request needs a callback");
    pending *added = malloc(sizeof *added);
    if (!added)
        return pmi_out_of_memory();
    *added = (pending){.request = request, .callback = callback, .data = data};
    status = enqueue(added);
    if (status != PMI_OK)
        free(added);
    return status;
}

void pmi_progress_stop(void)
{
    pthread_mutex_lock(&progress.lock);
    bool was_running = progress.running;
    progress.stopped = true;
    progress.running = false;
    pthread_cond_signal(&progress.changed);
    pthread_mutex_unlock(&progress.lock);
    if (was_running)
        pthread_join(progress.thread, NULL);
}

void pmi_progress_resume(void)
{
    pthread_mutex_lock(&progress.lock);
    progress.stopped = false;
    pthread_mutex_unlock(&progress.lock);
}

/* ---- Queries and allocations ---- */

int pmi_query_block(const char *name, pmi_unit units[PMI_MAX_UNITS], size_t *unit_count)
{
    const pmi_backend *backend = pmi_lock();
    if (!backend)
        return PMI_ERR_INIT;
    return pmi_unlock(backend->query_block ? backend->query_block(name, units, unit_count)
                                           : pmi_refuse(backend, "query a resource block"));
}

const char *pmi_block_of(int rank)
{
    const pmi_backend *backend = pmi_current_backend();
    return backend && backend->block_of ? backend->block_of(rank) : NULL;
}

int pmi_allocation_request(uint8_t directive, const char *block)
{
    const pmi_backend *backend = pmi_lock();
    if (!backend)
        return PMI_ERR_INIT;
    return pmi_unlock(backend->allocation_request
                          ? backend->allocation_request(directive, block)
                          : pmi_refuse(backend, "allocate a resource block"));
}
