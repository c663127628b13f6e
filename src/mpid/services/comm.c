/* Giving a communicator an endpoint of its own, and the end of a communicator. */
#include <stdlib.h>
#include <string.h>

#include "mpid/buffer/registry.h"
#include "mpid/channels/network.h"
#include "mpid/channels/shm/shm.h"
#include "mpid/core/comm.h"
#include "mpid/wait/lock.h"

static bool lacks_address(const endpoint *home, int id)
{
    return peer_route(id) == ROUTE_NETWORK && !home->addresses[id].bytes;
}

/* The lock is taken even without threads, since any thread may be in a call that needs it. */
static void add_endpoints_up_to(int number)
{
    MPID_Lock_always();
    while (device.endpoint_count <= number)
        lock_add_endpoint();
    MPID_Unlock_always();
}

int MPID_Endpoint_open(int number, const MPID_Comm *comm, bool *lacks_addresses)
{
    endpoint *home = &endpoints[number];
    add_endpoints_up_to(number);
    TRY(peers_open(home));
    bool has_neighbour = false, lacks_any = false;
    for (int rank = 0; rank < comm->remote_size; rank++) {
        const route via = peer_route(comm->peers[rank]);
        has_neighbour |= via == ROUTE_SHM;
        if (via == ROUTE_NETWORK && number > 0) {
            TRY(network_open_worker(home));
            lacks_any |= lacks_address(home, comm->peers[rank]);
        }
    }
    if (has_neighbour)
        TRY(shm_open_endpoint(home));
    *lacks_addresses = lacks_any;
    return MPID_SUCCESS;
}

void MPID_Endpoint_address(int number, const void **address, size_t *length)
{
    const channel_address own = endpoints[number].workers[ROUTE_NETWORK].address;
    *address = own.bytes ? own.bytes : "";
    *length = own.length;
}

int MPID_Endpoint_add_address(int number, int id, const void *address, size_t length)
{
    endpoint *home = &endpoints[number];
    if (!home->addresses || length == 0 || !lacks_address(home, id))
        return MPID_SUCCESS;
    void *copy = malloc(length);
    if (!copy)
        return MPID_Error(MPID_ERR_NO_MEM, "out of memory for a peer's address");
    home->addresses[id] = (channel_address){memcpy(copy, address, length), length};
    return MPID_SUCCESS;
}

void MPID_Comm_move(MPID_Comm *comm, int number)
{
    endpoint_of(comm)->comm_count -= comm->endpoint > 0;
    comm->endpoint = number;
    endpoint_of(comm)->comm_count += number > 0;
}

int MPID_Comm_flush(const MPID_Comm *comm)
{
    for (int rank = 0; rank < comm->remote_size; rank++) {
        const int id = comm->peers[rank];
        const peer *other = id >= MPIR_Process.size ? endpoints[0].peers[id] : NULL;
        if (other && other->link && other->channel->flush)
            TRY(MPID_Wait_until(other->channel->flush, other->link, comm));
    }
    return MPID_SUCCESS;
}

void MPID_Comm_destroy(MPID_Comm *comm)
{
    MPID_Comm_move(comm, 0);
    if (!comm->state)
        return;
    registry_forget(comm);
    free(comm->state->neighbours);
    free(comm->state);
    comm->state = NULL;
}
