/* The device's start and end. */
#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "machine/handoff.h"
#include "machine/profile.h"
#include "mpid/alloc_mem.h"
#include "mpid/hang/ending.h"
#include "mpid/hang/stall.h"
#include "mpid/launch/launch.h"
#include "mpid/network.h"
#include "mpid/outbox.h"
#include "mpid/progress.h"
#include "mpid/pull.h"
#include "mpid/receive.h"
#include "mpid/request.h"
#include "mpid/send.h"
#include "mpid/settings.h"
#include "pmi/pmi.h"
#include "util/cgroup.h"

MPIR_Process_info MPIR_Process;

static int users;
static bool fences_at_exit, has_ended_with_job;

static int launcher_error(int status)
{
    const int error_class = status == PMI_ERR_NOMEM ? MPID_ERR_NO_MEM : MPID_ERR_OTHER;
    return status == PMI_OK ? MPID_SUCCESS : MPID_Error(error_class, "%s", pmi_error_text());
}

static void describe_process(const pmi_job *job)
{
    progress_cpus = job->cpus > 0 ? job->cpus : cgroup_cpu_limit();
    const long cpus = progress_cpus > 0 ? progress_cpus : sysconf(_SC_NPROCESSORS_ONLN);
    const int universe = job->universe_size > job->size ? job->universe_size : job->size;
    MPIR_Process.rank = job->rank;
    MPIR_Process.size = job->size;
    MPIR_Process.spawned = job->spawned;
    MPIR_Process.crowded = job->local_size > cpus;
    MPIR_Process.attrs = (MPIR_Predefined_attrs){
        .appnum = job->appnum < 0 ? MPIR_ATTR_UNSET : job->appnum,
        .host = MPID_PROC_NULL,
        .io = MPID_ANY_SOURCE,
        .lastusedcode = MPIR_Process.attrs.lastusedcode,
        .tag_ub = INT_MAX,
        .universe_size = job->universe_size < 0 ? MPIR_ATTR_UNSET : universe,
        .wtime_is_global = job->node_count == 1,
    };
}

/* A process may end in any way once it has finalized, and its peers on the network, which then lose
 * their links to it, must not take that for a failure. */
static void announce_presence(bool is_present)
{
    const uint64_t word = is_present;
    for (int id = 0; network_channel && id < MPIR_Process.size; id++) {
        peer *other = peer_table[id];
        if (other && other->route == ROUTE_NETWORK && !other->error && !other->is_late &&
            (other->link || !(is_present || other->has_left)))
            outbox_control(other, PACKET_PRESENCE, &word, sizeof word);
    }
}

/* A PMIx server takes a rank that leaves out of any fence that is under way on its node. So the
 * fence of a new start must not begin while a neighbour has yet to leave after the last. */
static int wait_for_neighbours_to_leave(const pmi_job *job)
{
    enum { PAUSE_US = 1000 };
    for (int i = 0; i < job->local_size; i++) {
        peer *other = peer_get(job->local_ranks[i]);
        if (!other)
            return MPID_Error(MPID_ERR_NO_MEM, "out of memory for another peer");
        if (other->route != ROUTE_SHM)
            continue;
        TRY(peer_connect(other));
        for (; shm_phase_of(other->link) == SHM_ENDING; usleep(PAUSE_US))
            TRY(launcher_error(pmi_check_launcher()));
    }
    return MPID_SUCCESS;
}

static int join(const pmi_job *job)
{
    bool needs_network;
    int fd;
    describe_process(job);
    TRY(settings_read(job->rank == 0 && !peer_table));
    handoff_bypass_percent = (unsigned)settings.bypass_percent;
    device_host.job_size = job->size;
    device_host.node_size = job->local_size;
    device_host.register_limit = settings.register_limit;
    TRY(launch_define_blocks());
    TRY(peers_open(job->name, job->node_count, &needs_network));
    MPIR_Process.world_context = device_host.self.job / MPID_CONTEXT_RUN * MPID_CONTEXT_RUN;
    TRY(launcher_error(pmi_node_memory(&fd)));
    TRY(shm_open_node(fd, job->local_ranks, job->local_size, job->rank));
    shm_set_phase(SHM_RUNNING);
    stall_start();
    ending_watch();
    fences_at_exit = job->excuses_ended_ranks;
    announce_presence(true);
    if (needs_network && has_ended_with_job && !job->shows_values_at_once)
        TRY(wait_for_neighbours_to_leave(job));
    if (needs_network)
        TRY(network_start(!job->shows_values_at_once));
    return settings.progress_thread ? progress_thread_start() : MPID_SUCCESS;
}

int MPID_Init(void)
{
    if (users == 0) {
        const pmi_job *job;
        TRY(launcher_error(pmi_init(&job)));
        TRY(join(job));
    }
    users++;
    return MPID_SUCCESS;
}

static bool job_is_ending;

/* Whether the peer may still post receives. */
static shm_phase phase_of(int id)
{
    const peer *other = peer_table[id];
    if (other->route == ROUTE_SHM)
        return shm_phase_of(other->link);
    const bool is_ending = other->route == ROUTE_SELF || (job_is_ending && id < MPIR_Process.size);
    return is_ending ? SHM_ENDING : SHM_RUNNING;
}

/* Sends whose requests were freed are still delivered, unless nobody is left to receive them. */
static bool is_quiet(void *unused)
{
    (void)unused;
    bool quiet = list_is_empty(&pullable) && list_is_empty(&lent_requests) &&
                 list_is_empty(&requests_to_notify);
    LIST_FOR_EACH (link, &awaiting_sends)
        if (phase_of(request_of(link)->peer) == SHM_ENDING)
            MPID_Cancel(request_of(link));
    LIST_FOR_EACH (link, &awaiting_sends)
        quiet &= phase_of(request_of(link)->peer) == SHM_ENDED;
    LIST_FOR_EACH (link, &receiving)
        quiet &= phase_of(request_of(link)->peer) == SHM_ENDED;
    LIST_FOR_EACH (link, &backlogged_peers)
        quiet &= phase_of(CONTAINER_OF(link, peer, backlog)->id) == SHM_ENDED;
    return quiet;
}

static pid_t channel_owner; /* a forked child has no part in it */

/* An exit handler that a destructor registers runs after all destructors, the channel's too. */
static bool destructors_have_run;

__attribute__((destructor)) static void note_destructors(void)
{
    destructors_have_run = true;
}

/* The wait for the other ranks may end with this one being killed, so its output goes first. A
 * process that has failed does not wait: the others may be waiting for it. */
static void close_channel_at_exit(int status, void *unused)
{
    (void)unused;
    const pmi_job *job;
    const bool is_owner = getpid() == channel_owner;
    channel_owner = 0; /* a later exit handler may start and finalize again */
    if (status != 0 || !is_owner || users > 0 || !network_is_open() || destructors_have_run)
        return;
    fflush(NULL);
    MPID_Lock();
    if (fences_at_exit && pmi_init(&job) == PMI_OK) {
        network_end();
        pmi_finalize();
    } else {
        network_end_alone();
    }
    MPID_Unlock();
}

/* Peers may send for our next start at any time, so the address and the links have to last. */
static void keep_channel_until_exit(void)
{
    if (!network_is_open() || channel_owner || on_exit(close_channel_at_exit, NULL) != 0)
        return;
    channel_owner = getpid();
    /* The handler outlives a dlclose, so this library must too. */
    Dl_info library;
    if (dladdr(&channel_owner, &library))
        dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
}

int MPID_Finalize(void)
{
    if (--users > 0)
        return MPID_SUCCESS;
    progress_thread_stop();
    shm_set_phase(SHM_ENDING);
    while (progress_poll())
        ;
    const int error = MPID_Wait_until(is_quiet, NULL, NULL);
    while (progress_poll())
        ;
    if (job_is_ending)
        network_end();
    announce_presence(false);
    while (progress_poll())
        ;
    keep_channel_until_exit();
    has_ended_with_job = job_is_ending;
    stats_report();
    match_trim();
    message_trim();
    alloc_mem_trim();
    const int launcher = launcher_error(pmi_finalize());
    shm_set_phase(SHM_ENDED);
    return error != MPID_SUCCESS ? error : launcher;
}

int MPID_Finalize_job(void)
{
    job_is_ending = true;
    const int error = MPID_Finalize();
    job_is_ending = false;
    return error;
}

void MPID_Abort(int status, const char *message)
{
    char text[4 * KIB];
    snprintf(text, sizeof text, "%s", message ? message : "");
    ending_note_abort(text, sizeof text);
    pmi_abort(status, text[0] ? text : NULL);
}
