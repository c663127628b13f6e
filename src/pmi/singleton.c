/* The back end of a process that no launcher started: a world of one, which is its own server.
 * When it first spawns it starts an mpiexec, which from then on also keeps the published names. */
#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "pmi/client.h"
#include "pmi/own_server.h"
#include "pmi/pmi1/link.h"
#include "util/cgroup.h"
#include "util/module.h"
#include "util/store.h"
#include "util/text.h"
#include "wire/unique.h"

static name_store values, services;

static struct {
    pid_t owner;             /* the process that started it, and not a forked child; or 0 */
    atomic_bool was_started; /* releases the_link to `check` */
    bool has_left, exits_with_failure;
} server;

/* As many as mpiexec counts. */
static int count_cpus(void)
{
    cpu_set_t affinity;
    const int cpus = sched_getaffinity(0, sizeof affinity, &affinity) == 0
                         ? CPU_COUNT(&affinity)
                         : (int)sysconf(_SC_NPROCESSORS_ONLN);
    const int quota = cgroup_cpu_limit();
    return quota > 0 && quota < cpus ? quota : cpus;
}

static int connect_alone(pmi_membership *membership)
{
    unique_name(membership->name);
    membership->size = 1;
    membership->appnum = 0;
    membership->universe_size = membership->cpus = count_cpus();
    text_parse_int(getenv("MPIEXEC_UNIVERSE_SIZE"), 1, INT_MAX, &membership->universe_size);
    return PMI_OK;
}

static int copy_out(const name_store *store, const char *key, void **value, size_t *length)
{
    size_t size;
    const char *found = store_get(store, key, &size);
    if (!found)
        return PMI_ERR_NOT_FOUND;
    void *copy = malloc(size + 1);
    if (!copy)
        return pmi_out_of_memory();
    *value = memcpy(copy, found, size + 1);
    *length = size;
    return PMI_OK;
}

static int put(const char *key, const void *value, size_t length)
{
    return store_put(&values, key, value, length) ? PMI_OK : pmi_out_of_memory();
}

static int get(int rank, const char *key, void **value, size_t *length)
{
    (void)rank;
    return copy_out(&values, key, value, length);
}

/* ---- The mpiexec ---- */

static bool has_server(void)
{
    return server.was_started && pmi1_check() == PMI_OK;
}

/* After its end the process is alone again, and may spawn anew. */
static int check(void)
{
    if (!server.was_started || has_server())
        return PMI_OK;
    return pmi_fail(PMI_ERR_JOB_ABORTED,
                    "the spawned processes have failed, and mpiexec has ended");
}

static int leave(void)
{
    server.has_left = true;
    return PMI_OK;
}

static int rejoin(void)
{
    server.has_left = false;
    return PMI_OK;
}

static void note_exit_status(int status, void *unused)
{
    (void)unused;
    server.exits_with_failure = status != 0;
}

/* A process that ends well waits for those it has spawned, as mpiexec would, since they may still
 * be writing their results. A destructor runs after the exit handlers, which may yet finalize. */
__attribute__((destructor)) static void await_spawned_ranks(void)
{
    if (server.owner != getpid() || !server.has_left || server.exits_with_failure)
        return;
    fflush(NULL);
    own_server_await_end(the_link.fd);
}

static void take_ownership(int fd)
{
    the_link = (wire_link){.fd = fd, .ours = true};
    server.owner = getpid();
    module_on_exit(note_exit_status);
}

static void pass_name_on(const char *service, const char *port, void *context)
{
    int *status = context;
    if (*status == PMI_OK)
        *status = pmi1_publish(service, port);
}

static int start_server(void)
{
    int fd, status = PMI_OK;
    TRY(own_server_start(&fd));
    if (server.owner) {
        dup3(fd, the_link.fd, O_CLOEXEC); /* the number stays, since `check` takes no lock */
        close(fd);
    } else {
        take_ownership(fd);
    }
    server.was_started = true;
    store_for_each(&services, pass_name_on, &status);
    return status;
}

static int spawn(const pmi_program *programs, size_t count, pmi_info preput)
{
    if (!has_server())
        TRY(start_server());
    return pmi1_spawn(programs, count, preput);
}

/* ---- Names. Our own are kept here too, for the next mpiexec. ---- */

static int publish(const char *service, const char *port)
{
    if (has_server())
        TRY(pmi1_publish(service, port));
    return store_put(&services, service, port, strlen(port)) ? PMI_OK : pmi_out_of_memory();
}

static int lookup(const char *service, char **port)
{
    if (has_server())
        return pmi1_lookup(service, port);
    void *value = NULL;
    size_t length;
    int status = copy_out(&services, service, &value, &length);
    if (status == PMI_OK)
        *port = value;
    return status;
}

static int unpublish(const char *service)
{
    const bool was_ours = store_remove(&services, service);
    if (has_server())
        return pmi1_unpublish(service);
    return was_ours ? PMI_OK : PMI_ERR_NOT_FOUND;
}

const pmi_backend pmi_singleton_backend = {
    .connect = connect_alone,
    .is_ours = true,
    .leave = leave,
    .rejoin = rejoin,
    .check = check,
    .put = put,
    .get = get,
    .spawn = spawn,
    .publish = publish,
    .lookup = lookup,
    .unpublish = unpublish,
};
