/* Put and get: by the kernel's copy between processes on a node, and by the channel beyond it. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "mpid/buffer/registry.h"
#include "mpid/channels/network.h"
#include "mpid/node/kernel_copy.h"
#include "util/basics.h"
#include "util/hash.h"
#include "util/valgrind.h"

enum { READ_WRITE = MPID_MEM_READ | MPID_MEM_WRITE };
enum { STAGED_PIECE = 4 * MIB };

/* A key is this, and then the channel's own key, if there is one. */
typedef struct key_head {
    uint64_t base, is_on_gpu;
    uint64_t channel_key_length, channel_key_digest;
    uint64_t digest; /* of the fields above and the owner's name */
} key_head;

struct MPID_Exposure {
    void *base;
    size_t registered_bytes;
    MPID_Comm *comm;
    const channel_memory *channel; /* NULL without a handle */
    void *handle;
    char *key;
};

struct MPID_Remote {
    const peer *owner;
    const MPID_Comm *comm;
    key_head key;
    const channel_access *channel; /* NULL on this node */
    void *channel_remote;
    int flush_error;
};

/* A key comes back to us without its length, and a channel may trust its part blindly. So the head
 * is checked first, and only then is the length in it used to check the rest. */
static uint64_t digest_of(MPID_Name owner, const void *bytes, size_t length)
{
    uint64_t digest = hash_number(hash_number(HASH_START, owner.job), (uint64_t)owner.rank);
    for (size_t i = 0; i < length; i++)
        digest = hash_number(digest, ((const unsigned char *)bytes)[i]);
    return digest;
}

/* ---- The owner's side ---- */

static bool needs_channel(const MPID_Comm *comm)
{
    return device.network && device.network->access &&
           registry_crosses_network(comm, MPID_ANY_SOURCE);
}

/* The handle is the exposure's own: the registry would replace one under the peers' feet. */
static int make_key(MPID_Exposure *exposure, bool is_on_gpu, size_t *key_length)
{
    void *channel_key = NULL;
    size_t length = 0;
    if (exposure->registered_bytes > 0 && !is_on_gpu && needs_channel(exposure->comm) &&
        device.network->memory->add(exposure->base, exposure->registered_bytes, true,
                                    &exposure->handle) == MPID_SUCCESS) {
        exposure->channel = device.network->memory;
        TRY(device.network->access->pack_key(exposure->handle, &channel_key, &length));
    }
    key_head head = {.base = (uintptr_t)exposure->base,
                     .is_on_gpu = is_on_gpu,
                     .channel_key_length = length,
                     .channel_key_digest = digest_of(device.name, channel_key, length)};
    head.digest = digest_of(device.name, &head, offsetof(key_head, digest));
    exposure->key = malloc(sizeof head + length);
    if (exposure->key) {
        memcpy(exposure->key, &head, sizeof head);
        if (channel_key)
            memcpy(exposure->key + sizeof head, channel_key, length);
        *key_length = sizeof head + length;
    }
    free(channel_key);
    return exposure->key ? MPID_SUCCESS : MPID_Error(MPID_ERR_NO_MEM, "out of memory for a key");
}

int MPID_Expose(void *base, size_t bytes, MPID_Comm *comm, MPID_Exposure **exposure,
                const void **key, size_t *key_length)
{
    MPID_Exposure *made = malloc(sizeof *made);
    if (!made)
        return MPID_Error(MPID_ERR_NO_MEM, "out of memory for exposing memory");
    *made = (MPID_Exposure){.base = base, .comm = comm};
    /* Valgrind does not see what other processes put there. */
    (void)VALGRIND_MAKE_MEM_DEFINED_IF_ADDRESSABLE(base, bytes);
    /* Memory that cannot be registered is still within the kernel's reach. */
    if (MPID_Memory_register_c(base, bytes, comm, comm->rank, READ_WRITE | MPID_MEM_UNCHECKED) ==
        MPID_SUCCESS)
        made->registered_bytes = bytes;
    const MPID_Data memory = MPID_Data_classify(base, bytes, NULL);
    const int error = make_key(made, MPID_Data_is_on_gpu(&memory), key_length);
    if (error) {
        MPID_Exposure_end(made);
        return error;
    }
    *exposure = made;
    *key = made->key;
    return MPID_SUCCESS;
}

void MPID_Exposure_end(MPID_Exposure *exposure)
{
    if (exposure->channel)
        exposure->channel->remove(exposure->handle);
    MPID_Memory_release(exposure->base, exposure->registered_bytes, exposure->comm,
                        exposure->comm->rank, READ_WRITE);
    free(exposure->key);
    free(exposure);
}

/* ---- The origin's side ---- */

static bool is_key_of(MPID_Name owner, const key_head *head, const void *channel_key)
{
    return head->digest == digest_of(owner, head, offsetof(key_head, digest)) &&
           head->channel_key_digest == digest_of(owner, channel_key, head->channel_key_length);
}

static int open_route(MPID_Remote *remote, peer *owner, const void *channel_key)
{
    if (!is_key_of(owner->name, &remote->key, channel_key))
        return peer_error(owner, MPID_ERR_ARG, "did not make this key",
                          "it is damaged, or another rank's");
    if (remote->key.is_on_gpu && owner->route != ROUTE_SELF)
        return peer_error(
            owner, MPID_ERR_UNSUPPORTED_OPERATION, "has memory out of reach",
            "it is on a GPU, and only its owner can keep copies in order with its work");
    if (owner->route == ROUTE_SELF ||
        (owner->route == ROUTE_SHM && kernel_copy_works(owner->neighbour)))
        return MPID_SUCCESS;
    if (owner->route != ROUTE_NETWORK || remote->key.channel_key_length == 0)
        return peer_error(owner, MPID_ERR_UNSUPPORTED_OPERATION, "has memory out of reach",
                          "neither the kernel nor a channel can copy from it");
    TRY(link_connect(owner));
    if (!owner->link)
        return peer_error(owner, MPID_ERR_UNSUPPORTED_OPERATION, "has memory out of reach",
                          "its address is not known yet");
    remote->channel = device.network->access;
    return remote->channel->open_key(owner->link, channel_key, &remote->channel_remote);
}

int MPID_Remote_open(const void *key, MPID_Comm *comm, int rank, MPID_Remote **remote)
{
    peer *owner = peer_get(endpoint_of(comm), comm->peers[rank]);
    MPID_Remote *made = owner ? malloc(sizeof *made) : NULL;
    if (!made)
        return MPID_Error(MPID_ERR_NO_MEM, "out of memory for reaching a peer's memory");
    *made = (MPID_Remote){.owner = owner, .comm = comm};
    memcpy(&made->key, key, sizeof made->key);
    const int error = open_route(made, owner, (const char *)key + sizeof made->key);
    if (error) {
        free(made);
        return error;
    }
    *remote = made;
    return MPID_SUCCESS;
}

void MPID_Remote_close(MPID_Remote *remote)
{
    if (remote->channel)
        remote->channel->close_key(remote->channel_remote);
    free(remote);
}

/* The device's own error for a lost peer names it, which the channel's does not. */
static int blame(const MPID_Remote *remote, int error)
{
    return error && remote->owner->error ? remote->owner->error : error;
}

static int copy_on_host(const MPID_Remote *remote, copy_direction direction, size_t offset,
                        void *here, size_t length)
{
    const uint64_t there = remote->key.base + offset;
    const bool is_put = direction == COPY_TO_THERE;
    if (remote->channel)
        return blame(remote,
                     is_put ? remote->channel->put(remote->channel_remote, there, here, length)
                            : remote->channel->get(remote->channel_remote, there, here, length));
    const int cause = kernel_copy(remote->owner->neighbour, direction, there, here, length);
    return cause
               ? peer_error(remote->owner, cause == ESRCH ? MPID_ERR_PROC_ABORTED : MPID_ERR_OTHER,
                            "cannot be reached through the kernel", strerror(cause))
               : MPID_SUCCESS;
}

static int stage_piece(MPID_Remote *remote, copy_direction direction, size_t offset,
                       const MPID_Data *piece, void *on_host)
{
    if (direction == COPY_TO_THERE)
        TRY(MPID_Pack(piece, 0, on_host, piece->bytes));
    const int error = copy_on_host(remote, direction, offset, on_host, piece->bytes);
    TRY(MPID_Flush(remote));
    return error || direction == COPY_TO_THERE ? error
                                               : MPID_Unpack(piece, 0, on_host, piece->bytes);
}

OUT_OF_LINE static int copy_staged(MPID_Remote *remote, copy_direction direction, size_t offset,
                                   const MPID_Data *local)
{
    void *on_host = malloc(size_min(local->bytes, STAGED_PIECE));
    int error = on_host ? MPID_SUCCESS
                        : MPID_Error(MPID_ERR_NO_MEM, "out of memory for staging a GPU's data");
    for (size_t done = 0; done < local->bytes && !error; done += STAGED_PIECE) {
        const MPID_Data piece =
            MPID_Data_at(local, (ptrdiff_t)done, size_min(local->bytes - done, STAGED_PIECE));
        error = stage_piece(remote, direction, offset + done, &piece, on_host);
    }
    free(on_host);
    return error;
}

static int copy(MPID_Remote *remote, copy_direction direction, size_t offset, void *here,
                size_t length)
{
    const MPID_Data local = MPID_Data_classify(here, length, NULL);
    if (length == 0)
        return MPID_SUCCESS;
    remote->owner->endpoint->changes++;
    if (remote->owner->route == ROUTE_SELF) {
        const MPID_Data exposed =
            MPID_Data_classify((void *)(uintptr_t)(remote->key.base + offset), length, NULL);
        return direction == COPY_TO_THERE ? MPID_Copy(&exposed, &local, length)
                                          : MPID_Copy(&local, &exposed, length);
    }
    return UNLIKELY(MPID_Data_is_on_gpu(&local))
               ? copy_staged(remote, direction, offset, &local)
               : copy_on_host(remote, direction, offset, here, length);
}

int MPID_Put(MPID_Remote *to, size_t offset, const void *from, size_t length)
{
    return copy(to, COPY_TO_THERE, offset, (void *)from, length);
}

int MPID_Get(MPID_Remote *from, size_t offset, void *to, size_t length)
{
    return copy(from, COPY_FROM_THERE, offset, to, length);
}

static bool is_flushed(void *argument)
{
    MPID_Remote *remote = argument;
    return remote->channel->flush(remote->channel_remote, &remote->flush_error);
}

void MPID_Flush_begin(MPID_Remote *remote)
{
    if (remote->channel)
        is_flushed(remote);
}

int MPID_Flush(MPID_Remote *remote)
{
    if (remote->channel && !is_flushed(remote)) {
        /* Puts and gets are not counted as packets, so this wait could pass for a deadlock. */
        MPID_Outside_work(1);
        const int error = MPID_Wait_until(is_flushed, remote, remote->comm);
        MPID_Outside_work(-1);
        TRY(error);
    }
    return blame(remote, remote->flush_error);
}
