/* Put and get on a peer's registered memory. Without RDMA, UCX carries them as messages of its own,
 * which the peer serves when it polls. */
#include <stdlib.h>

#include "mpid/channels/ucx/ucx.h"

typedef struct remote_memory {
    MPID_Link all;
    ucx_link *link;
    ucp_rkey_h key; /* NULL once the channel has closed */
    size_t under_way;
    bool needs_flush; /* a put may be over here and not yet there */
} remote_memory;

static MPID_Link remotes = LIST_EMPTY_AT(remotes);

static int link_error(const ucx_link *link)
{
    return link->fault == UCS_OK ? 0 : UCX_ERROR(link->fault, "reach the peer's memory");
}

static int open_key(void *link, const void *key, void **opened)
{
    TRY(link_error(link));
    remote_memory *remote = calloc(1, sizeof *remote);
    if (!remote)
        return UCX_ERROR(UCS_ERR_NO_MEMORY, "use a peer's key");
    remote->link = link;
    const ucs_status_t status = ucp_ep_rkey_unpack(remote->link->endpoint, key, &remote->key);
    if (status != UCS_OK) {
        free(remote);
        return UCX_ERROR(status, "use a peer's key");
    }
    list_append(&remotes, &remote->all);
    *opened = remote;
    return 0;
}

static void destroy_key(remote_memory *remote)
{
    if (remote->key)
        ucp_rkey_destroy(remote->key);
    remote->key = NULL;
}

static void close_key(void *opened)
{
    remote_memory *remote = opened;
    destroy_key(remote);
    list_remove(&remote->all);
    free(remote);
}

void ucx_keys_destroy(void)
{
    LIST_FOR_EACH (link, &remotes)
        destroy_key(CONTAINER_OF(link, remote_memory, all));
}

static void on_done(void *request, ucs_status_t status, void *user_data)
{
    remote_memory *remote = user_data;
    remote->under_way--;
    if (status != UCS_OK)
        ucx_link_fail(remote->link, status);
    ucp_request_free(request);
}

static ucp_request_param_t parameters_for(remote_memory *remote)
{
    return (ucp_request_param_t){
        .op_attr_mask = UCP_OP_ATTR_FIELD_CALLBACK | UCP_OP_ATTR_FIELD_USER_DATA,
        .cb.send = on_done,
        .user_data = remote,
    };
}

static int track(remote_memory *remote, ucs_status_ptr_t request)
{
    if (UCS_PTR_IS_PTR(request))
        remote->under_way++;
    else if (UCS_PTR_IS_ERR(request))
        ucx_link_fail(remote->link, UCS_PTR_STATUS(request));
    return link_error(remote->link);
}

static int put(void *opened, uint64_t there, const void *here, size_t length)
{
    remote_memory *remote = opened;
    TRY(link_error(remote->link));
    const ucp_request_param_t parameters = parameters_for(remote);
    remote->needs_flush = true;
    return track(
        remote, ucp_put_nbx(remote->link->endpoint, here, length, there, remote->key, &parameters));
}

static int get(void *opened, uint64_t there, void *here, size_t length)
{
    remote_memory *remote = opened;
    TRY(link_error(remote->link));
    const ucp_request_param_t parameters = parameters_for(remote);
    return track(
        remote, ucp_get_nbx(remote->link->endpoint, here, length, there, remote->key, &parameters));
}

static bool flush(void *opened, int *error)
{
    remote_memory *remote = opened;
    if (remote->needs_flush && remote->link->fault == UCS_OK) {
        const ucp_request_param_t parameters = parameters_for(remote);
        remote->needs_flush = false;
        track(remote, ucp_ep_flush_nbx(remote->link->endpoint, &parameters));
    }
    if (remote->under_way > 0)
        return false;
    *error = link_error(remote->link);
    return true;
}

const channel_access ucx_access = {ucx_region_pack_key, open_key, close_key, put, get, flush};
