#include "mpid/network.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "include/mpid.h"
#include "mpid/channel_module.h"
#include "mpid/channels/local/local.h"
#include "mpid/failure.h"
#include "mpid/launch/launch.h"
#include "mpid/settings.h"
#include "pmi/pmi.h"
#include "util/basics.h"

const channel *network_channel;
const channel *open_channels[MOST_OPEN_CHANNELS];
int open_channel_count;

static channel_address own_addresses[ROUTE_COUNT];
static bool has_left_machine;

/* Under this key each rank publishes its address; empty until this one has. It is new each time
 * that the channel opens, and in each program that the ranks run in turn: an old address must not
 * pass for that of a rank that has yet to start. */
static char address_key[32];

/* ---- A channel of workers, as one with a single worker ---- */

static const channel *of_workers;
static void *worker;

static int open_worker(const channel_host *host, const void **address, size_t *length)
{
    return of_workers->workers->open(host, address, length, &worker);
}

static int connect_worker(int id, const void *address, size_t length, void **link)
{
    return of_workers->workers->connect(worker, id, address, length, link);
}

static bool poll_worker(void)
{
    return of_workers->workers->poll(worker);
}

static bool arm_worker(int *descriptor)
{
    return of_workers->workers->arm(worker, descriptor);
}

static void close_worker(int (*fence)(void))
{
    of_workers->workers->drain(worker);
    of_workers->close(fence);
}

static const channel *with_one_worker(const channel *loaded)
{
    static channel single;
    of_workers = loaded;
    single = *loaded;
    single.open = open_worker;
    single.connect = connect_worker;
    single.poll = poll_worker;
    single.arm = arm_worker;
    single.close = close_worker;
    return &single;
}

/* ---- Opening ---- */

static int open_channel(const channel *closed, route way)
{
    channel_address own;
    TRY(closed->open(&device_host, &own.bytes, &own.length));
    own_addresses[way] = own;
    open_channels[open_channel_count++] = closed;
    return MPID_SUCCESS;
}

int network_open_local(void)
{
    return own_addresses[ROUTE_LOCAL].bytes ? MPID_SUCCESS
                                            : open_channel(&local_channel, ROUTE_LOCAL);
}

void local_has_failed(int error)
{
    failure_note_all(error);
}

/* A list that starts with ^ names only what is not to be used. */
static bool user_names_device(void)
{
    const char *devices = getenv("UCX_NET_DEVICES");
    return devices && devices[0] != '\0' && devices[0] != '^';
}

/* UCX chooses its devices once. Whether another channel has stayed on loopback we do not know. */
static int check_reach(bool leaves_machine)
{
    if (leaves_machine && device_host.loopback_only && strcmp(network_channel->name, "ucx") == 0)
        return MPID_Error(MPID_ERR_OTHER,
                          "cannot reach another machine: UCX was started on loopback, when all "
                          "peers were on this one; name an interface in UCX_NET_DEVICES");
    return MPID_SUCCESS;
}

int network_open(bool leaves_machine)
{
    if (network_channel)
        return check_reach(leaves_machine);
    if (channel_choice.network[0] == '\0')
        return MPID_Error(MPID_ERR_OTHER,
                          "a peer that shares no memory with this process needs a network channel, "
                          "and SLUICE_CHANNELS (\"%s\") names none",
                          settings.channels);
    const channel *loaded;
    TRY(channel_module_load(channel_choice.network, &loaded));
    if (loaded->workers)
        loaded = with_one_worker(loaded);
    has_left_machine |= leaves_machine;
    device_host.loopback_only = !has_left_machine && !user_names_device();
    TRY(open_channel(loaded, ROUTE_NETWORK));
    network_channel = loaded;
    return MPID_SUCCESS;
}

bool network_reaches_far(void)
{
    return has_left_machine;
}

channel_address network_address_of(route way)
{
    return own_addresses[way];
}

/* One machine has one clock. Pretend nodes share it. */
static bool job_spans_machines(void)
{
    return !MPIR_Process.attrs.wtime_is_global;
}

int network_start(bool needs_fence)
{
    static unsigned starts;
    if (address_key[0])
        return MPID_SUCCESS;
    TRY(network_open(job_spans_machines() || launch_parent_reaches_far()));
    const channel_address own = own_addresses[ROUTE_NETWORK];
    snprintf(address_key, sizeof address_key, "address-%08x-%u", (unsigned)device_host.self.job,
             starts++);
    if (pmi_put(address_key, own.bytes, own.length) == PMI_OK &&
        (!needs_fence || pmi_fence(NULL) == PMI_OK))
        return MPID_SUCCESS;
    address_key[0] = '\0';
    return MPID_Error(MPID_ERR_OTHER, "cannot exchange network addresses: %s", pmi_error_text());
}

/* ---- Ranks that have yet to start ---- */

static int late_count;

static bool ask_for_late_ranks(MPID_Hook *hook)
{
    enum { PAUSE_NS = 1000000 };
    static uint64_t next_time;
    (void)hook;
    if (clock_now_ns() < next_time)
        return false;
    const int before = late_count;
    for (int id = 0; id < MPIR_Process.size; id++) {
        peer *other = peer_table[id];
        const int error = other && other->is_late ? network_connect(other) : MPID_SUCCESS;
        if (error)
            failure_note(other, error);
    }
    next_time = clock_now_ns() + PAUSE_NS;
    return late_count < before;
}

static void set_late(peer *other, bool is_late)
{
    static MPID_Hook hook = {.run = ask_for_late_ranks};
    if (other->is_late == is_late)
        return;
    other->is_late = is_late;
    if (is_late && late_count++ == 0)
        MPID_Hook_add(&hook);
    if (!is_late && --late_count == 0)
        MPID_Hook_remove(&hook);
}

/* Under our own mpiexec the ranks do not wait for each other's addresses at the start. */
void network_await_late(peer *other)
{
    enum { PAUSE_US = 1000, MOST_PAUSES = 2000 };
    static int pauses; /* for all peers together, so that one which never starts costs little */
    while (other->is_late && !other->error && pauses < MOST_PAUSES) {
        pauses++;
        usleep(PAUSE_US);
        const int error = network_connect(other);
        if (error)
            failure_note(other, error);
    }
}

/* ---- Links ---- */

int network_connect(peer *other)
{
    const bool is_local = other->route == ROUTE_LOCAL;
    TRY(is_local ? network_open_local() : network_open(false));
    other->channel = is_local ? &local_channel : network_channel;
    if (other->address)
        return other->channel->connect(other->id, other->address, other->address_length,
                                       &other->link);
    void *published;
    size_t length;
    const int status = pmi_get(other->id, address_key, &published, &length);
    set_late(other, status == PMI_ERR_NOT_FOUND);
    if (other->is_late)
        return MPID_SUCCESS;
    if (status != PMI_OK)
        return peer_error(other, MPID_ERR_OTHER, "has no known address", pmi_error_text());
    const int error = network_channel->connect(other->id, published, length, &other->link);
    free(published);
    return error;
}

int MPID_Comm_flush(const MPID_Comm *comm)
{
    for (int rank = 0; rank < comm->remote_size; rank++) {
        const peer *other = peer_table[comm->peers[rank]];
        if (comm->peers[rank] >= MPIR_Process.size && other->link && other->channel->flush)
            TRY(MPID_Wait_until(other->channel->flush, other->link, comm));
    }
    return MPID_SUCCESS;
}

/* A channel that was opened only to meet other jobs links no two ranks of this one. */
static int fence_linked_ranks(void)
{
    return address_key[0] ? pmi_fence(MPID_Progress) : PMI_OK;
}

static void close_channel(const channel *open, route way)
{
    open->close(fence_linked_ranks);
    own_addresses[way] = (channel_address){0};
    if (open_channels[0] == open)
        open_channels[0] = open_channels[1];
    open_channel_count--;
    for (int id = 0; id < peer_count; id++) {
        peer *other = peer_table[id];
        if (other && other->route == way) {
            other->link = NULL;
            other->traits = &peer_no_traits;
            set_late(other, false);
        }
    }
}

void network_end(void)
{
    if (network_channel)
        close_channel(network_channel, ROUTE_NETWORK);
    network_channel = NULL;
    if (own_addresses[ROUTE_LOCAL].bytes)
        close_channel(&local_channel, ROUTE_LOCAL);
    address_key[0] = '\0';
}

void network_end_alone(void)
{
    address_key[0] = '\0';
    network_end();
}

int MPID_Network_describe(char *text, size_t size)
{
    if (channel_choice.network[0] == '\0') {
        snprintf(text, size, "none");
        return MPID_SUCCESS;
    }
    const bool was_open = network_channel != NULL;
    TRY(network_open(false));
    const size_t used = size_min((size_t)snprintf(text, size, "%s: ", network_channel->name), size);
    if (network_channel->describe && used < size)
        network_channel->describe(text + used, size - used);
    if (!was_open) {
        close_channel(network_channel, ROUTE_NETWORK);
        network_channel = NULL;
    }
    return MPID_SUCCESS;
}
