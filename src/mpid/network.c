#include "mpid/network.h"

#include <stdio.h>
#include <stdlib.h>

#include "include/mpid.h"
#include "mpid/channel_module.h"
#include "mpid/failure.h"
#include "mpid/settings.h"
#include "pmi/pmi.h"
#include "util/basics.h"

const channel *network_channel;
const channel *open_channels[MOST_OPEN_CHANNELS];
int open_channel_count;

static const void *own_address;
static size_t own_address_length;

/* Under this key each rank publishes its address; empty until this one has. It is new each time
 * that the channel opens, and in each program that the ranks run in turn: an old address must not
 * pass for that of a rank that has yet to start. */
static char address_key[32];

static int open_channel(void)
{
    if (network_channel)
        return MPID_SUCCESS;
    if (channel_choice.network[0] == '\0')
        return MPID_Error(MPID_ERR_OTHER,
                          "a peer on another node or in another job needs a network channel, and "
                          "SLUICE_CHANNELS (\"%s\") names none",
                          settings.channels);
    const channel *loaded;
    TRY(channel_module_load(channel_choice.network, &loaded));
    TRY(loaded->open(&device_host, &own_address, &own_address_length));
    network_channel = open_channels[open_channel_count++] = loaded;
    return MPID_SUCCESS;
}

int network_start(bool needs_fence)
{
    static unsigned starts;
    if (address_key[0])
        return MPID_SUCCESS;
    TRY(open_channel());
    snprintf(address_key, sizeof address_key, "address-%08x-%u", (unsigned)device_host.self.job,
             starts++);
    if (pmi_put(address_key, own_address, own_address_length) == PMI_OK &&
        (!needs_fence || pmi_fence(NULL) == PMI_OK))
        return MPID_SUCCESS;
    address_key[0] = '\0';
    return MPID_Error(MPID_ERR_OTHER, "cannot exchange network addresses: %s", pmi_error_text());
}

int network_address(const void **address, size_t *length)
{
    TRY(open_channel());
    *address = own_address;
    *length = own_address_length;
    return MPID_SUCCESS;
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

/* ---- Links ---- */

int network_connect(peer *other)
{
    TRY(open_channel());
    other->channel = network_channel;
    if (other->address)
        return network_channel->connect(other->id, other->address, other->address_length,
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
        if (comm->peers[rank] >= MPIR_Process.size && other->link && network_channel->flush)
            TRY(MPID_Wait_until(network_channel->flush, other->link, comm));
    }
    return MPID_SUCCESS;
}

/* A channel that was opened only to meet other jobs links no two ranks of this one. */
static int fence_linked_ranks(void)
{
    return address_key[0] ? pmi_fence(MPID_Progress) : PMI_OK;
}

void network_end(void)
{
    if (!network_channel)
        return;
    network_channel->close(fence_linked_ranks);
    network_channel = NULL;
    open_channel_count = 0;
    address_key[0] = '\0';
    for (int id = 0; id < peer_count; id++) {
        peer *other = peer_table[id];
        if (other && other->route == ROUTE_NETWORK) {
            other->link = NULL;
            other->traits = &peer_no_traits;
            set_late(other, false);
        }
    }
}

int MPID_Network_describe(char *text, size_t size)
{
    if (channel_choice.network[0] == '\0') {
        snprintf(text, size, "none");
        return MPID_SUCCESS;
    }
    const bool was_open = network_channel != NULL;
    TRY(open_channel());
    const size_t used = size_min((size_t)snprintf(text, size, "%s: ", network_channel->name), size);
    if (network_channel->describe && used < size)
        network_channel->describe(text + used, size - used);
    if (!was_open)
        network_end();
    return MPID_SUCCESS;
}
