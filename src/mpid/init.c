/* The device's start and end. */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "hang/census.h"
#include "hang/process.h"
#include "machine/handoff.h"
#include "mpid/channels/network.h"
#include "mpid/channels/shm/shm.h"
#include "mpid/core/settings.h"
#include "mpid/match/match.h"
#include "mpid/node/alloc_mem.h"
#include "mpid/node/gpu_share.h"
#include "mpid/node/kernel_copy.h"
#include "mpid/node/life.h"
#include "mpid/protocol/outbox.h"
#include "mpid/services/launch.h"
#include "mpid/wait/ending.h"
#include "mpid/wait/progress.h"
#include "mpid/wait/stall.h"
#include "pmi/pmi.h"
#include "util/cgroup.h"
#include "util/module.h"

MPIR_Process_info MPIR_Process;

static int users; /* calls of MPID_Init that no MPID_Finalize has matched yet */
static bool fences_at_exit, has_ended_with_job;

static int launcher_error(int status)
{
    const int error_class = status == PMI_ERR_NOMEM ? MPID_ERR_NO_MEM : MPID_ERR_OTHER;
    return status == PMI_OK ? MPID_SUCCESS : MPID_Error(error_class, "%s", pmi_error_text());
}

static void describe_process(const pmi_job *job)
{
    device.cpus = job->cpus > 0 ? job->cpus : cgroup_cpu_limit();
    const long cpus = device.cpus > 0 ? device.cpus : sysconf(_SC_NPROCESSORS_ONLN);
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
    FOR_EACH_ENDPOINT (each) {
        for (int id = 0; each->workers[ROUTE_NETWORK].channel && id < MPIR_Process.size; id++) {
            peer *other = each->peers[id];
            if (other && other->route == ROUTE_NETWORK && !other->error && !other->is_late &&
                (other->link || !(is_present || rank_has_left(id))))
                outbox_control(other, PACKET_PRESENCE, &word, sizeof word);
        }
    }
}

/* A PMIx server takes a rank that leaves out of any fence that is under way on its node. So the
 * fence of a new start must not begin while a neighbour has yet to leave after the last. */
static int wait_for_neighbours_to_leave(void)
{
    enum { PAUSE_US = 1000 };
    for (int i = 0; i < node.count; i++)
        for (; life_phase_of(i) == PHASE_ENDING; usleep(PAUSE_US))
            TRY(launcher_error(pmi_check_launcher()));
    return MPID_SUCCESS;
}

static int join_node(void)
{
    int fd;
    if (device.endpoint_count == 0)
        endpoint_add();
    TRY(peers_open(&endpoints[0]));
    TRY(launcher_error(pmi_node_memory(&fd)));
    TRY(node_open(fd));
    TRY(shm_open_endpoint(&endpoints[0]));
    kernel_copy_allow();
    life_set_phase(PHASE_RUNNING);
    return MPID_SUCCESS;
}

static int join_network(const pmi_job *job)
{
    if (has_ended_with_job && !job->shows_values_at_once)
        TRY(wait_for_neighbours_to_leave());
    return network_start(job->node_count > 1 || launch_parent_reaches_far(),
                         !job->shows_values_at_once);
}

static int join(const pmi_job *job)
{
    bool needs_network;
    describe_process(job);
    TRY(MPID_Settings_read(job->rank == 0 && !device.node_ranks));
    handoff_bypass_percent = (unsigned)settings.bypass_percent;
    TRY(launch_define_blocks());
    TRY(peers_describe_job(job, &needs_network));
    device_host.self = device.name;
    device_host.job_size = job->size;
    device_host.node_size = job->local_size;
    device_host.register_limit = settings.register_limit;
    MPIR_Process.world_context = device.name.job / MPID_CONTEXT_RUN * MPID_CONTEXT_RUN;
    TRY(join_node());
    stall_start(job);
    ending_watch();
    fences_at_exit = job->excuses_ended_ranks;
    announce_presence(true);
    return needs_network ? join_network(job) : MPID_SUCCESS;
}

int MPID_Init(void)
{
    if (users == 0) {
        const pmi_job *job;
        const bool was_alone = process_thread_count() == 1;
        TRY(launcher_error(pmi_init(&job)));
        TRY(join(job));
        if (was_alone)
            process_adopt_threads();
        if (settings.progress_thread)
            TRY(progress_thread_start());
    }
    users++;
    return MPID_SUCCESS;
}

static bool job_is_ending;

/* Whether the peer may still post receives. */
static life_phase phase_of(const peer *other)
{
    if (other->route == ROUTE_SHM)
        return life_phase_of(other->neighbour);
    const bool is_ending =
        other->route == ROUTE_SELF || (job_is_ending && other->id < MPIR_Process.size);
    return is_ending ? PHASE_ENDING : PHASE_RUNNING;
}

/* Sends whose requests were freed are still delivered, unless nobody is left to receive them. */
static void note_unfinished(transfer *part, void *is_quiet)
{
    if (part->stage == STAGE_POSTED)
        return;
    const life_phase phase = phase_of(part->peer);
    if (part->stage == STAGE_AWAITING && phase == PHASE_ENDING)
        MPID_Cancel(request_of(part));
    const bool needs_peer = part->stage != STAGE_PULLING && part->stage != STAGE_LENT;
    *(bool *)is_quiet &= request_of(part)->done || (needs_peer && phase == PHASE_ENDED);
}

static bool is_quiet(void *unused)
{
    (void)unused;
    bool quiet = true;
    FOR_EACH_ENDPOINT (each) {
        transfers_visit(each, note_unfinished, &quiet);
        quiet &=
            list_is_empty(&each->parallel.requests) && list_is_empty(&each->exclusive.requests);
        LIST_FOR_EACH (link, &each->backlog) {
            const peer *other = CONTAINER_OF(link, peer, backlog);
            quiet &= other->error || phase_of(other) == PHASE_ENDED;
        }
    }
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
        network_end(MPID_Progress);
        pmi_finalize();
    } else {
        network_end(NULL);
    }
    MPID_Unlock();
}

/* Peers may send for our next start at any time, so the address and the links have to last. */
static void keep_channel_until_exit(void)
{
    if (!network_is_open() || channel_owner || !module_on_exit(close_channel_at_exit))
        return;
    channel_owner = getpid();
}

int MPID_Finalize(void)
{
    if (--users > 0)
        return MPID_SUCCESS;
    progress_thread_stop();
    life_set_phase(PHASE_ENDING);
    while (progress_poll())
        ;
    const int error = MPID_Wait_until(is_quiet, NULL, NULL);
    census_stop();
    while (progress_poll())
        ;
    if (job_is_ending)
        network_end(MPID_Progress);
    announce_presence(false);
    while (progress_poll())
        ;
    keep_channel_until_exit();
    has_ended_with_job = job_is_ending;
    stats_report();
    FOR_EACH_ENDPOINT (each)
        match_trim(each);
    alloc_mem_trim();
    gpu_share_end();
    gpu_scratch_trim();
    const int launcher = launcher_error(pmi_finalize());
    life_set_phase(PHASE_ENDED);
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
