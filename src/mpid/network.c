#include "mpid/network.h"

#include <stdio.h>
#include <stdlib.h>

#include "include/mpid.h"
#include "mpid/channel_module.h"
#include "mpid/peer.h"
#include "mpid/settings.h"
#include "pmi/pmi.h"
#include "util/basics.h"

const channel *network_channel;

static const void *own_address;
static size_t own_address_length;

/* Under this key every rank has published its address. It is empty if they have not, and new at
 * each start, since some launchers cannot change a value. */
static char address_key[32];

bool network_allows_shm(void)
{
    return channel_choice.shm;
}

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
    network_channel = loaded;
    return MPID_SUCCESS;
}

int network_start(void)
{
    static unsigned starts;
    TRY(open_channel());
    snprintf(address_key, sizeof address_key, "sluice-address-%u", starts++);
    if (pmi_put(address_key, own_address, own_address_length) == PMI_OK &&
        pmi_fence(NULL) == PMI_OK)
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

int network_connect(int id, const void *address, size_t length, void **link)
{
    TRY(open_channel());
    if (address)
        return network_channel->connect(id, address, length, link);

    void *published;
    if (pmi_get(id, address_key, &published, &length) != PMI_OK)
        return MPID_Error(MPID_ERR_OTHER, "cannot get the network address of rank %d: %s", id,
                          pmi_error_text());
    const int error = network_channel->connect(id, published, length, link);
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

bool network_end(void)
{
    if (!network_channel)
        return false;
    network_channel->close(fence_linked_ranks);
    network_channel = NULL;
    address_key[0] = '\0';
    return true;
}

int MPID_Network_describe(char *text, size_t size)
{
    if (channel_choice.network[0] == '\0') {
        snprintf(text, size, "none");
        return MPID_SUCCESS;
    }
    TRY(open_channel());
    const size_t used = size_min((size_t)snprintf(text, size, "%s: ", network_channel->name), size);
    if (network_channel->describe && used < size)
        network_channel->describe(text + used, size - used);
    network_end();
    return MPID_SUCCESS;
}
