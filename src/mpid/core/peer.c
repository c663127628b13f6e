/* The tables of peers: their names, their nodes, the route to each, and their failures. */
#include "mpid/core/peer.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "mpid/core/channel_choice.h"
#include "mpid/core/settings.h"
#include "util/hash.h"

const channel_traits peer_no_traits;

/* As the settings were at the first start: the ranks must go on agreeing on them. */
static int pretend_nodes;
static bool has_shm;

/* Of endpoint 0's table. No id below `first_free` is free for a peer of another job. */
static int table_capacity, first_free;

/* ---- Names and nodes ---- */

static uint64_t node_of_rank(int rank)
{
    const uint64_t parts = pretend_nodes, job = device.name.job;
    if (!has_shm)
        return job + rank;
    return job + pmi_node_of(rank) * parts + rank * parts / MPIR_Process.size;
}

static int learn_job(const pmi_job *job)
{
    const size_t list_size = job->local_size * sizeof *job->local_ranks;
    device.fates = calloc(job->size, sizeof *device.fates);
    device.node_ranks = device.fates ? malloc(list_size) : NULL;
    if (!device.node_ranks) {
        free(device.fates);
        return MPID_Error(MPID_ERR_NO_MEM, "out of memory for a table of %d peers", job->size);
    }
    memcpy(device.node_ranks, job->local_ranks, list_size);
    device.node_size = job->local_size;
    device.name = (MPID_Name){hash_string(HASH_START, job->name), job->rank};
    has_shm = channel_choice.shm;
    pretend_nodes = settings.pretend_nodes;
    table_capacity = first_free = job->size;
    return MPID_SUCCESS;
}

int peers_describe_job(const pmi_job *job, bool *needs_network)
{
    if (!device.node_ranks)
        TRY(learn_job(job));
    *needs_network = job->node_count > 1 || node_of_rank(0) != node_of_rank(job->size - 1);
    return MPID_SUCCESS;
}

int peer_index_on_node(int id)
{
    int low = 0;
    for (int high = device.node_size; high - low > 1;) {
        const int middle = (low + high) / 2;
        *(device.node_ranks[middle] <= id ? &low : &high) = middle;
    }
    return device.node_ranks[low] == id ? low : -1;
}

MPID_Name MPID_Peer_name(int id)
{
    return id < MPIR_Process.size ? (MPID_Name){device.name.job, id} : endpoints[0].peers[id]->name;
}

uint64_t MPID_Peer_node(int id)
{
    return id < MPIR_Process.size ? node_of_rank(id) : endpoints[0].peers[id]->node;
}

route peer_route(int id)
{
    const int self = MPIR_Process.rank;
    if (id >= MPIR_Process.size)
        return endpoints[0].peers[id]->route;
    const bool is_near = node_of_rank(id) == node_of_rank(self);
    return id == self ? ROUTE_SELF : is_near ? ROUTE_SHM : ROUTE_NETWORK;
}

/* ---- The tables ---- */

int peers_open(endpoint *home)
{
    const int size = MPIR_Process.size;
    if (home->peers)
        return MPID_SUCCESS;
    if (!(home->peers = calloc(size, sizeof(peer *))))
        return MPID_Error(MPID_ERR_NO_MEM, "out of memory for a table of %d peers", size);
    home->peer_count = size;
    return MPID_SUCCESS;
}

/* Aligned, so that the peers of different endpoints share no line. */
static peer *peer_new(endpoint *home, int id, MPID_Name name, uint64_t node, route via)
{
    peer *other = aligned_alloc(CACHE_LINE, size_round_up(sizeof *other, CACHE_LINE));
    if (!other)
        return NULL;
    *other = (peer){.credit = settings.eager_credit,
                    .endpoint = home,
                    .route = via,
                    .traits = &peer_no_traits,
                    .id = id,
                    .neighbour = via == ROUTE_SHM ? peer_index_on_node(id) : -1,
                    .name = name,
                    .node = node};
    list_init(&other->sends);
    list_init(&other->pushes);
    list_init(&other->backlog);
    return home->peers[id] = other;
}

OUT_OF_LINE peer *peer_create(endpoint *home, int id)
{
    peer *other = peer_new(home, id, MPID_Peer_name(id), node_of_rank(id), peer_route(id));
    /* All fails, since the program may be waiting for anything that this peer would have caused. */
    if (!other)
        device_fail(MPID_Error(MPID_ERR_NO_MEM, "out of memory for another peer"));
    return other;
}

static bool grow_table(endpoint *home)
{
    peer **larger = reallocarray(home->peers, 2 * (size_t)table_capacity, sizeof(peer *));
    if (!larger)
        return false;
    home->peers = larger;
    table_capacity *= 2;
    return true;
}

peer *peer_add_foreign(MPID_Name name, uint64_t node, route via)
{
    endpoint *home = &endpoints[0];
    while (first_free < home->peer_count && home->peers[first_free])
        first_free++;
    if (first_free == table_capacity && !grow_table(home))
        return NULL;
    peer *other = peer_new(home, first_free, name, node, via);
    home->peer_count += other && other->id == home->peer_count;
    return other;
}

void peer_remove_foreign(peer *other)
{
    endpoints[0].peers[other->id] = NULL;
    if (other->id < first_free)
        first_free = other->id;
    free(other->controls);
    free(other->address);
    free(other);
}

/* ---- Failures ----
 * The atomics here each stand alone, and order nothing. */

int peer_error(const peer *other, int error_class, const char *what, const char *why)
{
    const char *job = other->id < MPIR_Process.size ? "" : " of another job";
    return MPID_Error(error_class, "rank %d%s %s: %s", (int)other->name.rank, job, what, why);
}

void peer_fail(peer *other, int error)
{
    if (other->error)
        return;
    other->error = error;
    other->small_bound = other->ring_bound = 0;
    other->endpoint->has_failed_peer = true;
    atomic_store_explicit(&other->endpoint->has_new_failure, true, memory_order_relaxed);
    atomic_store_explicit(&device.has_failed_peer, true, memory_order_relaxed);
}

OUT_OF_LINE void device_fail(int error)
{
    int none = MPID_SUCCESS;
    atomic_compare_exchange_strong(&device.error, &none, error);
    atomic_store_explicit(&device.has_failed_peer, true, memory_order_relaxed);
    FOR_EACH_ENDPOINT (each)
        atomic_store(&each->has_new_failure, true); /* releases the error to failure_settle */
}

void peer_reject(peer *from, const char *what)
{
    char why[128];
    snprintf(why, sizeof why, "%s; does it run another version of Sluice?", what);
    if (!from->error)
        peer_fail(from, peer_error(from, MPID_ERR_INTERN, "sent a bad packet", why));
}
