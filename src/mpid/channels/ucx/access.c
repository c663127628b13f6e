/* Put and get on a peer's registered memory. Without RDMA, UCX carries them as messages of its own,
 * which the peer serves when it polls. */
#include <stdlib.h>

#include "mpid/channels/ucx/ucx.h"

typedef struct remote_memory {
    MPID_Link all;
    MPID_Link busy; /* among those that have transfers; otherwise linked to itself */
    ucx_link *link; /* NULL once the channel has closed */
    ucp_rkey_h key;
    MPID_Link waiting, started; /* transfers of several pieces */
    size_t load;                /* of the pieces and flushes under way */
    bool needs_flush;           /* a put may be complete here, but not yet at the target */
    bool is_closed;             /* by the device, while it had a load; it is freed after that */
} remote_memory;

typedef struct transfer {
    MPID_Link link;
    bool is_put;
    uint64_t there;
    char *here;
    size_t left, piece;
    ucx_region *region;
} transfer;

static int link_error(const ucx_link *link)
{
    return link->fault == UCS_OK ? 0 : UCX_ERROR(link->fault, "reach the peer's memory");
}

static int open_key(void *opaque_link, const void *key, void **opened)
{
    ucx_link *link = opaque_link;
    UCX_ENTER(link->worker);
    TRY(link_error(link));
    remote_memory *remote = calloc(1, sizeof *remote);
    if (!remote)
        return UCX_ERROR(UCS_ERR_NO_MEMORY, "use a peer's key");
    remote->link = link;
    const ucs_status_t status = ucp_ep_rkey_unpack(link->ep, key, &remote->key);
    if (status != UCS_OK) {
        free(remote);
        return UCX_ERROR(status, "use a peer's key");
    }
    list_append(&link->worker->remotes, &remote->all);
    list_init(&remote->busy);
    list_init(&remote->waiting);
    list_init(&remote->started);
    *opened = remote;
    return 0;
}

static void free_transfers(MPID_Link *list)
{
    LIST_FOR_EACH (link, list) {
        ucx_region_release(CONTAINER_OF(link, transfer, link)->region);
        free(CONTAINER_OF(link, transfer, link));
    }
    list_init(list);
}

static void end_transfers(remote_memory *remote)
{
    free_transfers(&remote->waiting);
    free_transfers(&remote->started);
    list_remove(&remote->busy);
    list_init(&remote->busy);
}

static void detach(remote_memory *remote)
{
    UCX_ENTER(remote->link->worker);
    end_transfers(remote);
    ucp_rkey_destroy(remote->key);
    list_remove(&remote->all);
    remote->link = NULL;
}

static void keep_busy(remote_memory *remote)
{
    if (list_is_empty(&remote->busy))
        list_append(&remote->link->worker->busy_remotes, &remote->busy);
}

static void free_if_done(remote_memory *remote)
{
    if (!remote->is_closed || remote->load > 0)
        return;
    if (remote->link)
        detach(remote);
    free(remote);
}

/* Pieces are still under way if the device has failed during a flush, on an ep that cannot be
 * forced to close. They need the key, and their callbacks need the remote. */
static void close_key(void *opened)
{
    remote_memory *remote = opened;
    if (!remote->link) {
        free(remote);
        return;
    }
    UCX_ENTER(remote->link->worker);
    remote->is_closed = true;
    keep_busy(remote);
    free_if_done(remote);
}

void ucx_remotes_detach(ucx_worker *worker)
{
    LIST_FOR_EACH (link, &worker->remotes) {
        detach(CONTAINER_OF(link, remote_memory, all));
        free_if_done(CONTAINER_OF(link, remote_memory, all));
    }
}

/* ---- Pieces ---- */

static void end_piece(remote_memory *remote, size_t load, void *request, ucs_status_t status)
{
    remote->load -= load;
    if (status != UCS_OK && remote->link)
        ucx_link_fail(remote->link, status);
    ucp_request_free(request);
    /* One with a link is left to `poll`, since this may be the courier's thread. */
    if (!remote->link)
        free_if_done(remote);
}

static void on_short_done(void *request, ucs_status_t status, void *remote)
{
    end_piece(remote, UCX_LEAST_LOAD, request, status);
}

static void on_long_done(void *request, ucs_status_t status, void *remote)
{
    end_piece(remote, UCX_LONG_PIECE, request, status);
}

static ucp_request_param_t parameters_for(remote_memory *remote, size_t length)
{
    return (ucp_request_param_t){.op_attr_mask =
                                     UCP_OP_ATTR_FIELD_CALLBACK | UCP_OP_ATTR_FIELD_USER_DATA,
                                 .cb.send = length > UCX_LEAST_LOAD ? on_long_done : on_short_done,
                                 .user_data = remote};
}

static void track(remote_memory *remote, size_t length, ucs_status_ptr_t request)
{
    if (UCS_PTR_IS_PTR(request))
        remote->load += length > UCX_LEAST_LOAD ? UCX_LONG_PIECE : UCX_LEAST_LOAD;
    else if (UCS_PTR_IS_ERR(request))
        ucx_link_fail(remote->link, UCS_PTR_STATUS(request));
}

static void start_piece(remote_memory *remote, transfer *rest)
{
    ucp_ep_h ep = remote->link->ep;
    const size_t length = size_min(rest->left, rest->piece);
    ucp_request_param_t parameters = parameters_for(remote, length);
    ucx_region_pass_handle(rest->region, &parameters);
    remote->needs_flush |= rest->is_put;
    track(remote, length,
          rest->is_put
              ? ucp_put_nbx(ep, rest->here, length, rest->there, remote->key, &parameters)
              : ucp_get_nbx(ep, rest->here, length, rest->there, remote->key, &parameters));
    rest->here += length;
    rest->there += length;
    rest->left -= length;
}

static void start_pieces(remote_memory *remote)
{
    while (!list_is_empty(&remote->waiting) && remote->load < UCX_MOST_LOAD && !remote->is_closed &&
           remote->link->fault == UCS_OK) {
        transfer *first = CONTAINER_OF(remote->waiting.next, transfer, link);
        start_piece(remote, first);
        if (first->left == 0) {
            list_remove(&first->link);
            list_append(&remote->started, &first->link);
        }
    }
    if (remote->load == 0)
        end_transfers(remote);
}

void ucx_access_progress(ucx_worker *worker)
{
    LIST_FOR_EACH (link, &worker->busy_remotes) {
        start_pieces(CONTAINER_OF(link, remote_memory, busy));
        free_if_done(CONTAINER_OF(link, remote_memory, busy));
    }
}

/* ---- Transfers ---- */

/* Unregistered data goes in pieces that UCX copies. Before 1.14, UCX would ignore a handle. */
static void plan(const ucx_link *link, transfer *whole)
{
    if (link->has_rdma && whole->left >= UCX_LEAST_ZERO_COPY && ucx_is_from(14))
        whole->region = ucx_region_get(NULL, whole->here, whole->left);
    whole->piece =
        whole->region || !link->transport->is_card ? UCX_LONG_PIECE : link->transport->piece;
}

static int start(remote_memory *remote, transfer whole)
{
    UCX_ENTER(remote->link->worker);
    TRY(link_error(remote->link));
    plan(remote->link, &whole);
    if (!whole.region && whole.left <= whole.piece) {
        start_piece(remote, &whole);
        return link_error(remote->link);
    }
    transfer *kept = malloc(sizeof *kept);
    if (!kept) {
        ucx_region_release(whole.region);
        return UCX_ERROR(UCS_ERR_NO_MEMORY, "start a transfer");
    }
    *kept = whole;
    list_append(&remote->waiting, &kept->link);
    keep_busy(remote);
    start_pieces(remote);
    return link_error(remote->link);
}

static int put(void *remote, uint64_t there, const void *here, size_t length)
{
    return start(remote,
                 (transfer){.is_put = true, .there = there, .here = (char *)here, .left = length});
}

static int get(void *remote, uint64_t there, void *here, size_t length)
{
    return start(remote, (transfer){.there = there, .here = here, .left = length});
}

static bool flush(void *opened, int *error)
{
    remote_memory *remote = opened;
    UCX_ENTER(remote->link->worker);
    start_pieces(remote);
    if (remote->needs_flush && list_is_empty(&remote->waiting) && remote->link->fault == UCS_OK) {
        const ucp_request_param_t parameters = parameters_for(remote, 0);
        remote->needs_flush = false;
        track(remote, 0, ucp_ep_flush_nbx(remote->link->ep, &parameters));
    }
    if (remote->load > 0)
        return false;
    *error = link_error(remote->link);
    return true;
}

const channel_access ucx_access = {ucx_region_pack_key, open_key, close_key, put, get, flush};
