/* A communicator's registrations: a search tree, ordered by rank, address, length and direction.
 *
 * An address says nothing about the pages behind it, since a program may unmap the buffer of an
 * inactive request and get the same address again. So every call prepares the memory afresh, even
 * if it finds its entry, and the channel watches for unmapping in between. */
#include "mpid/buffer/registry.h"

#include <search.h>
#include <stdlib.h>

#include "mpid/buffer/gpu/gpu.h"
#include "mpid/buffer/pages.h"
#include "mpid/core/comm.h"
#include "util/basics.h"

typedef struct registration {
    int rank;
    char *base;
    size_t length;
    int rdwt;

    size_t users;
    const channel_memory *channel; /* NULL if no network peer is meant */
    void *handle;
    gpu_allocation on_gpu; /* its context is NULL for host memory */
} registration;

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

static int compare_exactly(const void *left, const void *right)
{
    const registration *a = left, *b = right;
    if (a->rank != b->rank)
        return ORDER(a->rank, b->rank);
    if (a->base != b->base)
        return ORDER((uintptr_t)a->base, (uintptr_t)b->base);
    if (a->length != b->length)
        return ORDER(a->length, b->length);
    return ORDER(a->rdwt, b->rdwt);
}

/* Ends a search early, at an entry that covers the key. */
static int compare_covering(const void *key, const void *entry)
{
    const registration *part = key, *whole = entry;
    const uintptr_t offset = (uintptr_t)part->base - (uintptr_t)whole->base;
    const bool covers = part->rank == whole->rank && (part->rdwt & ~whole->rdwt) == 0 &&
                        offset < whole->length && part->length <= whole->length - offset;
    return covers ? 0 : compare_exactly(key, entry);
}

static registration *find(const MPID_Comm *comm, const registration *key,
                          int (*compare)(const void *, const void *))
{
    registration *const *node =
        comm->state ? tfind(key, &comm->state->registrations, compare) : NULL;
    return node ? *node : NULL;
}

bool registry_crosses_network(const MPID_Comm *comm, int rank)
{
    return device.network &&
           (rank == MPID_ANY_SOURCE ? comm->state->has_network_peer
                                    : peer_route(comm->peers[rank]) == ROUTE_NETWORK);
}

static void undo(const registration *entry)
{
    if (entry->channel)
        entry->channel->remove(entry->handle);
    if (!entry->on_gpu.context)
        pages_drop(entry->base, entry->length);
}

/* GPU memory needs no pinning. Noting a use has a neighbour map it at the first message; memory
 * that is not registered is mapped at its second. */
static int prepare_on_gpu(registration *entry, const MPID_Comm *comm)
{
    TRY(gpu->find((uintptr_t)entry->base, &entry->on_gpu));
    if (!gpu_holds(&entry->on_gpu, (uintptr_t)entry->base, entry->length))
        return MPID_Error(MPID_ERR_BUFFER,
                          "cannot register %zu bytes at %p: they run past their GPU allocation",
                          entry->length, (void *)entry->base);
    gpu_note_use(&entry->on_gpu);
    if (!registry_crosses_network(comm, entry->rank) || !gpu_suits_network(&entry->on_gpu))
        return MPID_SUCCESS;
    entry->channel = device.network->memory;
    return entry->channel->add(entry->base, entry->length, true, &entry->handle);
}

static int prepare(registration *entry, const MPID_Comm *comm, bool is_checked)
{
    const bool writable = entry->rdwt & MPID_MEM_WRITE;
    const MPID_Data memory = MPID_Data_classify(entry->base, entry->length, NULL);
    if (MPID_Data_is_on_gpu(&memory))
        return prepare_on_gpu(entry, comm);
    TRY(pages_hold(entry->base, entry->length, is_checked, writable));
    entry->channel = registry_crosses_network(comm, entry->rank) ? device.network->memory : NULL;
    if (!entry->channel)
        return MPID_SUCCESS;
    const int error = entry->channel->add(entry->base, entry->length, writable, &entry->handle);
    if (error)
        pages_drop(entry->base, entry->length);
    return error;
}

static int enter(MPID_Comm *comm, registration fresh, bool is_checked)
{
    if (!comm_state(comm))
        return MPID_Error(MPID_ERR_NO_MEM, "out of memory for a communicator's registrations");
    TRY(prepare(&fresh, comm, is_checked));
    registration *entry = find(comm, &fresh, compare_exactly);
    if (entry) {
        undo(entry);
        fresh.users += entry->users;
        *entry = fresh;
        return MPID_SUCCESS;
    }
    entry = malloc(sizeof *entry);
    if (entry) {
        *entry = fresh;
        if (tsearch(entry, &comm->state->registrations, compare_exactly))
            return MPID_SUCCESS;
    }
    free(entry);
    undo(&fresh);
    return MPID_Error(MPID_ERR_NO_MEM, "out of memory for a registration");
}

static int check_arguments(const MPID_Comm *comm, int rank, int rdwt)
{
    if (rdwt < MPID_MEM_READ || rdwt > (MPID_MEM_READ | MPID_MEM_WRITE))
        return MPID_Error(MPID_ERR_ARG, "rdwt is %d, not MPID_MEM_READ, MPID_MEM_WRITE or both",
                          rdwt);
    if (rank != MPID_ANY_SOURCE && rank != MPID_PROC_NULL &&
        (rank < 0 || rank >= comm->remote_size))
        return MPID_Error(MPID_ERR_RANK, "cannot register memory for rank %d of %d", rank,
                          comm->remote_size);
    return MPID_SUCCESS;
}

int MPID_Memory_register_c(void *buf, size_t len, MPID_Comm *comm, int rank, int rdwt)
{
    const bool is_checked = !(rdwt & MPID_MEM_UNCHECKED);
    rdwt &= ~MPID_MEM_UNCHECKED;
    TRY(check_arguments(comm, rank, rdwt));
    if (len == 0 || rank == MPID_PROC_NULL)
        return MPID_SUCCESS;
    const uint64_t bytes_before = endpoints[0].stats.bytes_registered;
    const int error = enter(comm, (registration){rank, buf, len, rdwt, .users = 1}, is_checked);
    if (error)
        endpoints[0].stats.registrations_failed++;
    else if (endpoints[0].stats.bytes_registered > bytes_before)
        endpoints[0].stats.registrations_made++;
    else
        endpoints[0].stats.registrations_reused++;
    return error;
}

int MPID_Memory_register(void *buf, int len, MPID_Comm *comm, int rank, int rdwt)
{
    if (len < 0)
        return MPID_Error(MPID_ERR_COUNT, "cannot register %d bytes", len);
    return MPID_Memory_register_c(buf, (size_t)len, comm, rank, rdwt);
}

static void destroy(void *entry)
{
    undo(entry);
    free(entry);
}

int MPID_Memory_release(void *buf, size_t len, MPID_Comm *comm, int rank, int rdwt)
{
    if (len == 0 || rank == MPID_PROC_NULL)
        return MPID_SUCCESS;
    rdwt &= ~MPID_MEM_UNCHECKED;
    const registration key = {.rank = rank, .base = buf, .length = len, .rdwt = rdwt};
    registration *entry = find(comm, &key, compare_exactly);
    if (!entry)
        return MPID_Error(MPID_ERR_ARG, "%zu bytes at %p are not registered for rank %d", len, buf,
                          rank);
    if (--entry->users == 0) {
        tdelete(entry, &comm->state->registrations, compare_exactly);
        destroy(entry);
    }
    return MPID_SUCCESS;
}

static void *handle_for(const MPID_Comm *comm, int rank, const MPID_Data *data, int rdwt)
{
    if (!comm->state || MPID_Data_layout(data))
        return NULL;
    /* The exact entry was prepared for this very buffer; one around it may be older. */
    registration key = {.rank = rank, .base = data->base, .length = data->bytes, .rdwt = rdwt};
    const registration *entry = find(comm, &key, compare_exactly);
    if (!entry)
        entry = find(comm, &key, compare_covering);
    if (!entry && rank != MPID_ANY_SOURCE)
        return handle_for(comm, MPID_ANY_SOURCE, data, rdwt);
    if (!entry || !entry->handle || MPID_Data_is_on_gpu(data) != (entry->on_gpu.context != NULL))
        return NULL;
    return !entry->on_gpu.context || gpu->still_exists(&entry->on_gpu) ? entry->handle : NULL;
}

void *registry_handle_of(const transfer *part)
{
    const int rdwt = part->kind == KIND_RECEIVE ? MPID_MEM_WRITE : MPID_MEM_READ;
    return part->is_persistent ? handle_for(request_of(part)->comm, part->rank, &part->data, rdwt)
                               : NULL;
}

void registry_forget(MPID_Comm *comm)
{
    tdestroy(comm->state->registrations, destroy);
}
