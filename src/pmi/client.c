/* Joining and leaving the job, and the values that its ranks exchange. The job is described once
 * for the life of the process, however often the client is finalized and initialized. */
#include "pmi/client.h"

#include <limits.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "util/text.h"

enum { MAX_KEY = 36 /* leaves the wire room for rank and piece */, IDLE_MS = 1, PATIENT_MS = 100 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Thread_local char error_text[512];

static struct {
    const pmi_backend *backend; /* NULL until connected */
    pmi_membership membership;
    pmi_job job;
    atomic_bool initialized; /* releases the rest to those who take no lock */
} client;

/* ---- Errors and the lock ---- */

const char *pmi_error_text(void)
{
    return error_text;
}

int pmi_fail(int status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error_text, sizeof error_text, format, arguments);
    va_end(arguments);
    return status;
}

int pmi_out_of_memory(void)
{
    return pmi_fail(PMI_ERR_NOMEM, "out of memory while talking to the launcher");
}

int pmi_refuse(const pmi_backend *backend, const char *what)
{
    if (backend == &pmi_singleton_backend)
        return pmi_fail(PMI_ERR_UNREACH,
                        "cannot %s: there is no launcher; start the program with "
                        "mpiexec",
                        what);
    return pmi_fail(PMI_ERR_NOT_SUPPORTED, "cannot %s: not supported by %s", what,
                    backend->launcher);
}

const pmi_backend *pmi_current_backend(void)
{
    if (client.initialized)
        return client.backend;
    pmi_fail(PMI_ERR_INIT, "the launcher's client is not initialized");
    return NULL;
}

const pmi_backend *pmi_lock(void)
{
    pthread_mutex_lock(&lock);
    const pmi_backend *backend = pmi_current_backend();
    if (!backend)
        pthread_mutex_unlock(&lock);
    return backend;
}

int pmi_unlock(int status)
{
    pthread_mutex_unlock(&lock);
    return status;
}

/* ---- The job ---- */

int pmi_node_of(int rank)
{
    return client.membership.nodes ? client.membership.nodes[rank] : 0;
}

/* Numbers the nodes from 0 in the order of their first ranks. Returns their count, or -1. */
static int renumber_nodes(int *nodes, int size)
{
    int *ordinals = calloc((size_t)size, sizeof *ordinals), count = 0;
    if (!ordinals)
        return -1;
    for (int rank = 0; rank < size; rank++) {
        if (ordinals[nodes[rank]] == 0)
            ordinals[nodes[rank]] = ++count;
        nodes[rank] = ordinals[nodes[rank]] - 1;
    }
    free(ordinals);
    return count;
}

static int describe_job(pmi_membership *member, pmi_job *job)
{
    int node_count = member->nodes ? renumber_nodes(member->nodes, member->size) : 1;
    int own_node = pmi_node_of(member->rank), local_size = 1;
    for (int rank = 0; rank < member->size; rank++)
        local_size += rank != member->rank && pmi_node_of(rank) == own_node;
    int *local_ranks = node_count < 0 ? NULL : malloc((size_t)local_size * sizeof *local_ranks);
    if (!local_ranks)
        return pmi_out_of_memory();
    for (int rank = 0, i = 0; rank < member->size; rank++)
        if (pmi_node_of(rank) == own_node)
            local_ranks[i++] = rank;

    *job = (pmi_job){
        .name = member->name,
        .rank = member->rank,
        .size = member->size,
        .appnum = member->appnum < 0 ? -1 : member->appnum,
        .universe_size = member->universe_size < 1 ? -1 : member->universe_size,
        .node_count = node_count,
        .local_size = local_size,
        .local_ranks = local_ranks,
        .cpus = member->cpus,
        .spawned = member->spawned,
    };
    return PMI_OK;
}

/* When mpiexec hands a job over, it passes on what the other launcher has no words for. */
static void take_hints(pmi_membership *member)
{
    if (!member->spawned)
        text_parse_int(getenv("PMI_SLUICE_APPNUM"), 0, INT_MAX, &member->appnum);
    text_parse_int(getenv("PMI_SLUICE_UNIVERSE_SIZE"), 1, INT_MAX, &member->universe_size);
    if (member->universe_size > 0 && member->universe_size < member->size)
        member->universe_size = member->size;
}

static int connect_to_launcher(void)
{
    const pmi_backend *backend = NULL;
    client.membership = (pmi_membership){.appnum = -1, .universe_size = -1, .node_memory = -1};
    TRY(pmi_choose_backend(&backend));
    TRY(backend->connect(&client.membership));
    take_hints(&client.membership);
    TRY(describe_job(&client.membership, &client.job));
    client.job.shows_values_at_once = backend->is_ours;
    client.job.excuses_ended_ranks = backend->is_ours;
    pmi_buffer_as_on_a_terminal(backend);
    client.backend = backend;
    return PMI_OK;
}

int pmi_init(const pmi_job **job)
{
    pthread_mutex_lock(&lock);
    int status = PMI_OK;
    if (!client.backend)
        status = connect_to_launcher();
    else if (!client.initialized && client.backend->rejoin)
        status = client.backend->rejoin();
    if (status != PMI_OK)
        return pmi_unlock(status);

    client.initialized = true;
    *job = &client.job;
    pmi_unlock(PMI_OK);
    pmi_progress_resume();
    return PMI_OK;
}

int pmi_finalize(void)
{
    pmi_progress_stop();
    const pmi_backend *backend = pmi_lock();
    if (!backend)
        return PMI_ERR_INIT;
    client.initialized = false;
    return pmi_unlock(backend->leave ? backend->leave() : PMI_OK);
}

int pmi_node_memory(int *fd)
{
    if (!pmi_current_backend())
        return PMI_ERR_INIT;
    if (client.membership.node_memory < 0)
        TRY(pmi_share_node_memory(&client.job, &client.membership.node_memory));
    *fd = client.membership.node_memory;
    return PMI_OK;
}

struct hang_board *pmi_hang_board(void)
{
    return client.membership.hang_board;
}

int pmi_launcher_pid(void)
{
    const pmi_backend *backend = client.backend;
    const int pid = backend && backend->launcher_pid ? backend->launcher_pid() : 0;
    return pid > 0 ? pid : getppid();
}

int pmi_check_launcher(void)
{
    return client.backend && client.backend->check ? client.backend->check() : PMI_OK;
}

/* Another launcher may end the job without reading what is left in our pipes. */
static void wait_until_read(int fd)
{
    int unread;
    for (int waited = 0; waited < PATIENT_MS && ioctl(fd, FIONREAD, &unread) == 0 && unread > 0;
         waited++)
        usleep(1000);
}

/* Our mpiexec prints the message, so that it appears once however many ranks abort. */
void pmi_abort(int status, const char *message)
{
    if (status % 256 == 0)
        status = 1; /* a shell would take it for success */
    fflush(NULL);
    const pmi_backend *backend = client.backend && client.backend->abort ? client.backend : NULL;
    if (backend && backend->is_ours && backend->abort(status, message) == PMI_OK)
        _exit(status);
    if (message)
        fprintf(stderr, "%s\n", message);
    if (backend && !backend->is_ours) {
        wait_until_read(STDOUT_FILENO);
        wait_until_read(STDERR_FILENO);
        backend->abort(status, "a rank aborted");
    }
    _exit(status);
}

/* ---- Values ---- */

static int qualify(const char *key, char qualified[MAX_KEY + 1])
{
    if (snprintf(qualified, MAX_KEY + 1, "s.%s", key) > MAX_KEY)
        return pmi_fail(PMI_ERR_BAD_PARAM, "the key '%s' is too long for the launcher", key);
    return PMI_OK;
}

int pmi_put(const char *key, const void *value, size_t length)
{
    const pmi_backend *backend = pmi_lock();
    if (!backend)
        return PMI_ERR_INIT;
    char qualified[MAX_KEY + 1];
    int status = qualify(key, qualified);
    return pmi_unlock(status == PMI_OK ? backend->put(qualified, value, length) : status);
}

int pmi_get(int rank, const char *key, void **value, size_t *length)
{
    const pmi_backend *backend = pmi_lock();
    if (!backend)
        return PMI_ERR_INIT;
    if (rank < 0 || rank >= client.job.size)
        return pmi_unlock(pmi_fail(PMI_ERR_BAD_PARAM, "the job has no rank %d", rank));
    char qualified[MAX_KEY + 1];
    int status = qualify(key, qualified);
    if (status == PMI_OK)
        status = backend->get(rank, qualified, value, length);
    if (status == PMI_ERR_NOT_FOUND)
        pmi_fail(status, "rank %d has not given the launcher a value for '%s'", rank, key);
    return pmi_unlock(status);
}

/* The lock is released between waits, so that `idle` and other threads can call the client. */
int pmi_fence(void (*idle)(void))
{
    const pmi_backend *backend = pmi_lock();
    if (!backend)
        return PMI_ERR_INIT;
    bool done = !backend->fence_start;
    int status = done ? PMI_OK : backend->fence_start();
    while (status == PMI_OK && !done) {
        status = backend->fence_wait(idle ? IDLE_MS : PATIENT_MS, &done);
        pthread_mutex_unlock(&lock);
        if (idle && !done)
            idle();
        pthread_mutex_lock(&lock);
    }
    return pmi_unlock(status);
}
