/* The table of peers: their names, their nodes, and the route to each. */
#include "mpid/peer.h"

#include <stdlib.h>

#include "mpid/channel_module.h"
#include "mpid/network.h"
#include "mpid/settings.h"
#include "pmi/pmi.h"
#include "util/list.h"

peer **peer_table;
int peer_count;
const channel_traits peer_no_traits;

static int table_capacity;
static int first_free; /* no id below it is free for a peer of another job */
static int pretend_nodes;
static bool has_shm;

/* FNV-1a, with a last mixing so that every bit of the name reaches the high ones. */
static uint64_t hash_of(const char *text)
{
    uint64_t hash = 0xcbf29ce484222325;
    for (; *text; text++)
        hash = (hash ^ (unsigned char)*text) * 0x100000001b3;
    return (hash ^ hash >> 32) * 0x9e3779b97f4a7c15;
}

static uint64_t node_of_rank(int rank)
{
    const uint64_t parts = pretend_nodes, job = device_host.self.job;
    if (!has_shm)
        return job + rank;
    return job + pmi_node_of(rank) * parts + rank * parts / MPIR_Process.size;
}

int peers_open(const char *job_name, int node_count, bool *needs_network)
{
    const int size = MPIR_Process.size;
    if (!peer_table) {
        has_shm = channel_choice.shm;
        device_host.self = (MPID_Name){hash_of(job_name), MPIR_Process.rank};
        pretend_nodes = settings.pretend_nodes;
        peer_table = calloc(size, sizeof(peer *));
        if (!peer_table)
            return MPID_Error(MPID_ERR_NO_MEM, "out of memory for a table of %d peers", size);
        peer_count = table_capacity = first_free = size;
    }
    *needs_network = node_count > 1 || node_of_rank(0) != node_of_rank(size - 1);
    return MPID_SUCCESS;
}

MPID_Name MPID_Peer_name(int id)
{
    return id < MPIR_Process.size ? (MPID_Name){device_host.self.job, id} : peer_table[id]->name;
}

uint64_t MPID_Peer_node(int id)
{
    return id < MPIR_Process.size ? node_of_rank(id) : peer_table[id]->node;
}

static peer *peer_new(int id, MPID_Name name, uint64_t node, route way)
{
    peer *other = malloc(sizeof *other);
    if (!other)
        return NULL;
    *other =
        (peer){.credit = settings.eager_credit, .route = way, .id = id, .name = name, .node = node};
    other->traits = &peer_no_traits;
    list_init(&other->sends);
    list_init(&other->pushes);
    list_init(&other->backlog);
    if (way == ROUTE_SHM)
        other->link = shm_connect(id);
    other->small_bound = peer_small_bound(other);
    return peer_table[id] = other;
}

route peer_route(int id)
{
    const int self = MPIR_Process.rank;
    if (id >= MPIR_Process.size)
        return peer_table[id]->route;
    const bool is_near = node_of_rank(id) == node_of_rank(self);
    return id == self ? ROUTE_SELF : is_near ? ROUTE_SHM : ROUTE_NETWORK;
}

OUT_OF_LINE peer *peer_create(int id)
{
    return peer_new(id, MPID_Peer_name(id), node_of_rank(id), peer_route(id));
}

size_t peer_small_bound(const peer *other)
{
    if (other->route != ROUTE_SHM || other->error)
        return 0;
    return size_min(shm_small_limit(), settings.eager_limit) + 1;
}

int peer_connect(peer *other)
{
    if (other->link || other->route == ROUTE_SELF || other->route == ROUTE_SHM || other->error)
        return other->error;
    return network_connect(other);
}

int peer_error(const peer *other, int error_class, const char *what, const char *why)
{
    const char *job = other->id < MPIR_Process.size ? "" : " of another job";
    return MPID_Error(error_class, "rank %d%s %s: %s", (int)other->name.rank, job, what, why);
}

static bool grow_table(void)
{
    peer **larger = reallocarray(peer_table, 2 * (size_t)table_capacity, sizeof(peer *));
    if (!larger)
        return false;
    peer_table = larger;
    table_capacity *= 2;
    return true;
}

peer *peer_add(MPID_Name name, uint64_t node, route way)
{
    while (first_free < peer_count && peer_table[first_free])
        first_free++;
    if (first_free == table_capacity && !grow_table())
        return NULL;
    peer *other = peer_new(first_free, name, node, way);
    peer_count += other && other->id == peer_count;
    return other;
}

void peer_remove(peer *other)
{
    peer_table[other->id] = NULL;
    if (other->id < first_free)
        first_free = other->id;
    free(other->controls);
    free(other->address);
    free(other);
}
