#include "mpid/channels/network.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "mpid/channels/local/local.h"
#include "mpid/channels/shm/shm.h"
#include "mpid/core/channel_choice.h"
#include "mpid/core/settings.h"
#include "pmi/pmi.h"

static bool has_left_machine;

/* Under this key each rank publishes its address; empty until this one has. It is new each time
 * that the channel opens, and in each program that the ranks run in turn: an old address must not
 * pass for that of a rank that has yet to start. */
static char address_key[32];

/* The host's calls name only a peer, so the thread remembers whose worker it has called. It is 0
 * otherwise, which is the only endpoint of a channel without workers. */
static THREAD_LOCAL int calling_endpoint;

endpoint *network_caller(void)
{
    return &endpoints[calling_endpoint];
}

/* A call of the host may lead to further calls of the channel. Returns what to restore. */
static int call_for(const endpoint *home)
{
    const int outer = calling_endpoint;
    calling_endpoint = home->number;
    return outer;
}

/* ---- Opening ---- */

static int open_worker(endpoint *home, route via, const channel *closed)
{
    worker made = {.channel = closed};
    channel_address *own = &made.address;
    TRY(closed->open ? closed->open(&device_host, &own->bytes, &own->length)
                     : closed->workers->open(&device_host, &own->bytes, &own->length, &made.state));
    home->workers[via] = made;
    home->has_workers = true;
    return MPID_SUCCESS;
}

int network_open_local(void)
{
    if (endpoints[0].workers[ROUTE_LOCAL].channel)
        return MPID_SUCCESS;
    return open_worker(&endpoints[0], ROUTE_LOCAL, &local_channel);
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
    if (leaves_machine && device_host.loopback_only && strcmp(device.network->name, "ucx") == 0)
        return MPID_Error(MPID_ERR_OTHER,
                          "cannot reach another machine: UCX was started on loopback, when all "
                          "peers were on this one; name an interface in UCX_NET_DEVICES");
    return MPID_SUCCESS;
}

int network_open(bool leaves_machine)
{
    if (device.network)
        return check_reach(leaves_machine);
    if (channel_choice.network[0] == '\0')
        return MPID_Error(MPID_ERR_OTHER,
                          "a peer that shares no memory with this process needs a network channel, "
                          "and SLUICE_CHANNELS (\"%s\") names none",
                          settings.channels);
    const channel *loaded;
    TRY(channel_load(channel_choice.network, &loaded));
    has_left_machine |= leaves_machine;
    device_host.loopback_only = !has_left_machine && !user_names_device();
    TRY(open_worker(&endpoints[0], ROUTE_NETWORK, loaded));
    device.network = loaded;
    return MPID_SUCCESS;
}

int network_open_worker(endpoint *home)
{
    if (home->workers[ROUTE_NETWORK].channel)
        return MPID_SUCCESS;
    if (device.network->open)
        return MPID_Error(MPID_ERR_UNSUPPORTED_OPERATION, "the channel \"%s\" has only one worker",
                          device.network->name);
    if (!home->addresses && !(home->addresses = calloc(MPIR_Process.size, sizeof *home->addresses)))
        return MPID_Error(MPID_ERR_NO_MEM, "out of memory for a table of addresses");
    return open_worker(home, ROUTE_NETWORK, device.network);
}

bool network_reaches_far(void)
{
    return has_left_machine;
}

int network_start(bool leaves_machine, bool needs_fence)
{
    static unsigned starts;
    if (address_key[0])
        return MPID_SUCCESS;
    TRY(network_open(leaves_machine));
    const channel_address own = endpoints[0].workers[ROUTE_NETWORK].address;
    snprintf(address_key, sizeof address_key, "address-%08x-%u", (unsigned)device.name.job,
             starts++);
    if (pmi_put(address_key, own.bytes, own.length) == PMI_OK &&
        (!needs_fence || pmi_fence(NULL) == PMI_OK))
        return MPID_SUCCESS;
    address_key[0] = '\0';
    return MPID_Error(MPID_ERR_OTHER, "cannot exchange network addresses: %s", pmi_error_text());
}

/* ---- Links ---- */

static void set_late(peer *other, bool is_late)
{
    other->endpoint->late.count += is_late - other->is_late;
    other->is_late = is_late;
}

static int connect_to(peer *other, channel_address address)
{
    const worker *own = &other->endpoint->workers[other->route];
    set_late(other, !address.bytes);
    if (other->is_late)
        return MPID_SUCCESS;
    const channel *open = other->channel = own->channel;
    const int outer = call_for(other->endpoint);
    const int error = open->open
                          ? open->connect(other->id, address.bytes, address.length, &other->link)
                          : open->workers->connect(own->state, other->id, address.bytes,
                                                   address.length, &other->link);
    calling_endpoint = outer;
    return error;
}

/* Under our own mpiexec the ranks do not wait for each other's addresses at the start. */
static int connect_by_launcher(peer *other)
{
    void *published = NULL;
    size_t length = 0;
    const int status = pmi_get(other->id, address_key, &published, &length);
    if (status != PMI_OK && status != PMI_ERR_NOT_FOUND)
        return peer_error(other, MPID_ERR_OTHER, "has no known address", pmi_error_text());
    const int error = connect_to(other, (channel_address){published, length});
    free(published);
    return error;
}

static int connect_worker(peer *other)
{
    const endpoint *home = other->endpoint;
    if (!home->workers[other->route].channel)
        return peer_error(other, MPID_ERR_OTHER, "is out of reach", "its channel has been closed");
    if (other->address)
        return connect_to(other, (channel_address){other->address, other->address_length});
    return home->number == 0 ? connect_by_launcher(other)
                             : connect_to(other, home->addresses[other->id]);
}

OUT_OF_LINE int link_make(peer *other)
{
    if (other->route == ROUTE_SHM)
        return shm_connect(other) ? MPID_SUCCESS : device_error();
    return other->route == ROUTE_SELF ? MPID_SUCCESS : connect_worker(other);
}

int link_connect(peer *other)
{
    return LIKELY(other->link) || other->error ? other->error : link_make(other);
}

bool link_ensure(peer *other)
{
    const int error = link_connect(other);
    if (UNLIKELY(error))
        peer_fail(other, error);
    return !error;
}

void link_await_late(peer *other)
{
    enum { PAUSE_US = 1000, MOST_PAUSES = 2000 };
    static int pauses; /* for all peers together, so that one which never starts costs little */
    while (other->endpoint->number == 0 && other->is_late && pauses < MOST_PAUSES) {
        pauses++;
        usleep(PAUSE_US);
        if (!link_ensure(other))
            return;
    }
}

OUT_OF_LINE static bool retry_late_links(endpoint *home)
{
    enum { PAUSE_NS = 1000000 };
    if (clock_now_ns() < home->late.retry_at)
        return false;
    const int before = home->late.count;
    for (int id = 0; id < MPIR_Process.size; id++) {
        peer *other = home->peers[id];
        if (other && other->is_late && !link_ensure(other))
            set_late(other, false);
    }
    home->late.retry_at = clock_now_ns() + PAUSE_NS;
    return home->late.count < before;
}

/* ---- Progress ---- */

OUT_OF_LINE bool network_poll(endpoint *home)
{
    bool moved = home->late.count > 0 && retry_late_links(home);
    const int outer = call_for(home);
    for (route via = ROUTE_NETWORK; via < ROUTE_COUNT; via++) {
        const channel *open = home->workers[via].channel;
        if (open)
            moved |= open->open ? open->poll() : open->workers->poll(home->workers[via].state);
    }
    calling_endpoint = outer;
    return moved;
}

bool network_arm(const worker *open, int *descriptor)
{
    const channel *its = open->channel;
    return its->open ? its->arm(descriptor) : its->workers->arm(open->state, descriptor);
}

/* ---- Closing ---- */

static void (*progress_in_fence)(void);

/* A channel that was opened only to meet other jobs links no two ranks of this one. */
static int fence_linked_ranks(void)
{
    return address_key[0] && progress_in_fence ? pmi_fence(progress_in_fence) : PMI_OK;
}

static void forget_worker(endpoint *home, route via)
{
    home->workers[via] = (worker){0};
    home->in_flight = 0; /* the last packets may have been dropped */
    home->has_workers = home->workers[ROUTE_NETWORK].channel || home->workers[ROUTE_LOCAL].channel;
    for (int id = 0; id < home->peer_count; id++) {
        peer *other = home->peers[id];
        if (other && other->route == via) {
            other->link = NULL;
            other->traits = &peer_no_traits;
            set_late(other, false);
        }
        if (home->addresses) {
            free((void *)home->addresses[id].bytes);
            home->addresses[id].bytes = NULL;
        }
    }
}

static void close_channel(route via)
{
    const channel *open = endpoints[0].workers[via].channel;
    if (!open)
        return;
    open->close(fence_linked_ranks);
    FOR_EACH_ENDPOINT (each)
        forget_worker(each, via);
    if (via == ROUTE_NETWORK)
        device.network = NULL;
}

void network_end(void (*progress)(void))
{
    progress_in_fence = progress;
    close_channel(ROUTE_NETWORK);
    close_channel(ROUTE_LOCAL);
    address_key[0] = '\0';
}

int MPID_Network_describe(char *text, size_t size)
{
    if (channel_choice.network[0] == '\0') {
        snprintf(text, size, "none");
        return MPID_SUCCESS;
    }
    if (device.endpoint_count == 0)
        endpoint_add();
    const bool was_open = device.network != NULL;
    TRY(network_open(false));
    const size_t used = size_min((size_t)snprintf(text, size, "%s: ", device.network->name), size);
    if (device.network->describe && used < size)
        device.network->describe(text + used, size - used);
    if (!was_open)
        close_channel(ROUTE_NETWORK);
    return MPID_SUCCESS;
}
