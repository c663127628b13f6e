/* Peers of other jobs: their addresses, finding them by name, and forgetting them. */
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "mpid/channels/local/local.h"
#include "mpid/channels/network.h"
#include "mpid/core/channel_choice.h"
#include "mpid/match/message.h"

/* An address is this, then the local channel's, and then the network's. Either may be empty. */
typedef struct address_head {
    MPID_Name name;
    uint64_t node, machine;
    uint64_t local_length;
} address_head;

enum { FEWEST_TO_SWEEP = 16 };

static void *by_name; /* a search tree of peers */
static int foreign_count, next_sweep = FEWEST_TO_SWEEP;

/* ---- Names ---- */

static int compare_names(const void *left, const void *right)
{
    const MPID_Name *a = left, *b = right;
    if (a->job != b->job)
        return a->job < b->job ? -1 : 1;
    return (a->rank > b->rank) - (a->rank < b->rank);
}

int MPID_Peer_find(MPID_Name name)
{
    if (name.job == device.name.job)
        return name.rank >= 0 && name.rank < MPIR_Process.size ? (int)name.rank : -1;
    MPID_Name *const *node = tfind(&name, &by_name, compare_names);
    return node ? CONTAINER_OF(*node, peer, name)->id : -1;
}

/* ---- Forgetting ---- */

void MPID_Peer_hold(int id)
{
    if (id < MPIR_Process.size)
        return;
    endpoints[0].peers[id]->holds++;
    endpoints[0].peers[id]->is_unwanted = false;
}

void MPID_Peer_release(int id)
{
    if (id >= MPIR_Process.size && --endpoints[0].peers[id]->holds == 0)
        endpoints[0].peers[id]->is_unwanted = true;
}

static void forget(peer *other)
{
    if (MPID_Peer_find(other->name) == other->id)
        tdelete(&other->name, &by_name, compare_names);
    foreign_count--;
    peer_remove_foreign(other);
}

/* Only the local channel can let go of a peer, so those of the network stay. */
static bool may_forget(const peer *other)
{
    return other && other->is_unwanted && other->holds == 0 && other->route == ROUTE_LOCAL &&
           list_is_empty(&other->backlog) &&
           local_forget_if_ended(other->id, other->address, other->address_length);
}

/* A message that awaits its receive points to its sender, so that must stay. */
static void hold_senders_of_unmatched(int change)
{
    LIST_FOR_EACH (link, &endpoints[0].unexpected)
        message_at(link)->from->holds += change;
}

/* Runs whenever the number of peers has doubled, which makes its cost constant for each. */
static void forget_ended_peers(void)
{
    hold_senders_of_unmatched(1);
    for (int id = MPIR_Process.size; id < endpoints[0].peer_count; id++)
        if (may_forget(endpoints[0].peers[id]))
            forget(endpoints[0].peers[id]);
    hold_senders_of_unmatched(-1);
    next_sweep = 2 * foreign_count + FEWEST_TO_SWEEP;
}

/* ---- Our address ---- */

static bool is_local(MPID_Site other)
{
    const MPID_Site own = MPID_Own_site();
    return other.machine == own.machine && other.shares_memory && own.shares_memory;
}

static int write_address(void **address, size_t *length)
{
    const channel_address local = endpoints[0].workers[ROUTE_LOCAL].address,
                          network = endpoints[0].workers[ROUTE_NETWORK].address;
    const address_head head = {device.name, MPID_Peer_node(MPIR_Process.rank),
                               MPID_Own_site().machine, local.length};
    char *whole = malloc(sizeof head + local.length + network.length);
    if (!whole)
        return MPID_Error(MPID_ERR_NO_MEM, "out of memory for this process's address");
    char *end = mempcpy(whole, &head, sizeof head);
    if (local.length > 0)
        end = mempcpy(end, local.bytes, local.length);
    if (network.length > 0)
        end = mempcpy(end, network.bytes, network.length);
    *address = whole;
    *length = (size_t)(end - whole);
    return MPID_SUCCESS;
}

int MPID_Address_for(const MPID_Site *others, int count, void **address, size_t *length)
{
    bool needs_local = false, needs_network = false, leaves_machine = false;
    for (int i = 0; i < count; i++) {
        needs_local |= is_local(others[i]);
        needs_network |= !is_local(others[i]);
        leaves_machine |= others[i].machine != MPID_Own_site().machine;
    }
    if (needs_local)
        TRY(network_open_local());
    if (needs_network)
        TRY(network_open(leaves_machine));
    return write_address(address, length);
}

int MPID_Address(void **address, size_t *length)
{
    if (channel_choice.shm)
        TRY(network_open_local());
    if (channel_choice.network[0] != '\0')
        TRY(network_open(false));
    return write_address(address, length);
}

/* ---- Their addresses ---- */

/* Finds the part of the address that we would use. Both sides come to the same route. */
static int choose_route(const address_head *head, const char *parts, size_t length, route *via,
                        channel_address *part)
{
    if (is_local((MPID_Site){head->machine, head->local_length > 0})) {
        *via = ROUTE_LOCAL;
        *part = (channel_address){parts, head->local_length};
        return network_open_local();
    }
    *via = ROUTE_NETWORK;
    *part = (channel_address){parts + head->local_length, length - head->local_length};
    if (part->length == 0)
        return MPID_Error(MPID_ERR_OTHER,
                          "rank %d of another job shares no memory with this process, and has no "
                          "network channel (see SLUICE_CHANNELS)",
                          (int)head->name.rank);
    return network_open(head->machine != MPID_Own_site().machine);
}

/* From now on the name means this peer. */
static peer *new_peer(const address_head *head, route via)
{
    if (foreign_count >= next_sweep)
        forget_ended_peers();
    peer *other = peer_add_foreign(head->name, head->node, via);
    MPID_Name **node = other ? tsearch(&other->name, &by_name, compare_names) : NULL;
    if (!node) {
        if (other)
            peer_remove_foreign(other);
        return NULL;
    }
    *node = &other->name;
    foreign_count++;
    return other;
}

/* A process that has ended its device and started it again has a new address. Its old local link
 * is lost for good, so it counts as another peer. */
static bool is_same_peer(const peer *known, route via, channel_address part)
{
    return known->route == via &&
           (via == ROUTE_NETWORK || (known->address_length == part.length &&
                                     memcmp(known->address, part.bytes, part.length) == 0));
}

static int enter(const address_head *head, route via, channel_address part, int *id)
{
    const int known = MPID_Peer_find(head->name);
    void *copy = malloc(part.length);
    peer *other = !copy ? NULL
                  : known >= 0 && is_same_peer(endpoints[0].peers[known], via, part)
                      ? endpoints[0].peers[known]
                      : new_peer(head, via);
    if (!other) {
        free(copy);
        return MPID_Error(MPID_ERR_NO_MEM, "out of memory for another peer");
    }
    free(other->address);
    other->address = memcpy(copy, part.bytes, part.length);
    other->address_length = part.length;
    other->is_unwanted = false;
    *id = other->id;
    return MPID_SUCCESS;
}

int MPID_Peer_add(const void *address, size_t length, int *id)
{
    address_head head;
    if (length > sizeof head)
        memcpy(&head, address, sizeof head);
    if (length <= sizeof head || head.local_length > length - sizeof head)
        return MPID_Error(MPID_ERR_ARG, "a peer's address of %zu bytes is too short", length);
    if (head.name.job == device.name.job) {
        if (MPID_Peer_find(head.name) < 0)
            return MPID_Error(MPID_ERR_ARG, "a peer's address names no rank of its job");
        *id = (int)head.name.rank;
        return MPID_SUCCESS;
    }
    route via;
    channel_address part;
    TRY(choose_route(&head, (const char *)address + sizeof head, length - sizeof head, &via,
                     &part));
    return enter(&head, via, part, id);
}
