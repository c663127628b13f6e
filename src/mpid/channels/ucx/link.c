/* The links to peers: connecting, noticing faults, and disconnecting. */
#include <poll.h>
#include <stdlib.h>
#include <string.h>

#include "mpid/channels/ucx/ucx.h"

/* By peer; NULL for one that has had no packet. */
static ucx_link **links;
static size_t capacity;

static bool make_room_for(size_t peer)
{
    const size_t larger = size_max(peer + 1, 2 * capacity);
    ucx_link **grown = reallocarray(links, larger, sizeof *links);
    if (!grown)
        return false;
    memset(grown + capacity, 0, (larger - capacity) * sizeof *links);
    links = grown;
    capacity = larger;
    return true;
}

ucx_link *ucx_link_of(int peer)
{
    if ((size_t)peer >= capacity && !make_room_for((size_t)peer))
        return NULL;
    if (!links[peer]) {
        links[peer] = calloc(1, sizeof **links);
        if (!links[peer])
            return NULL;
        links[peer]->peer = peer;
        list_init(&links[peer]->arrivals);
    }
    return links[peer];
}

void ucx_link_fail(ucx_link *link, ucs_status_t fault)
{
    if (link->fault != UCS_OK)
        return;
    link->fault = fault;
    ucx.has_new_fault = true;
}

void ucx_links_report_faults(void)
{
    if (!ucx.has_new_fault)
        return;
    ucx.has_new_fault = false;
    for (size_t peer = 0; peer < capacity && ucx.stage == UCX_OPEN; peer++) {
        ucx_link *link = links[peer];
        if (link && link->fault != UCS_OK && !link->is_lost) {
            link->is_lost = true;
            ucx.host->lost(link->peer, ucs_status_string(link->fault));
        }
    }
}

static void on_endpoint_fault(void *link, ucp_ep_h endpoint, ucs_status_t fault)
{
    (void)endpoint;
    ucx_link_fail(link, fault);
}

static ucs_status_t make_endpoint(ucx_link *link, const void *address, bool reports_faults)
{
    const ucp_ep_params_t parameters = {
        .field_mask = UCP_EP_PARAM_FIELD_REMOTE_ADDRESS | UCP_EP_PARAM_FIELD_ERR_HANDLING_MODE |
                      UCP_EP_PARAM_FIELD_ERR_HANDLER,
        .address = address,
        .err_mode = reports_faults ? UCP_ERR_HANDLING_MODE_PEER : UCP_ERR_HANDLING_MODE_NONE,
        .err_handler = {on_endpoint_fault, link},
    };
    link->reports_faults = reports_faults;
    return ucp_ep_create(ucx.worker, &parameters, &link->endpoint);
}

/* UCX's own shared memory cannot report a peer's death, so it serves only if nothing else may. */
static bool may_have_only_shared_memory(void)
{
    const char *transports = getenv("UCX_TLS");
    return transports && (transports[0] == '^' || !strstr(transports, "tcp"));
}

int ucx_link_connect(int peer, const void *address, size_t length, void **link)
{
    (void)length; /* UCX's addresses tell their own */
    ucx_link *made = ucx_link_of(peer);
    if (!made)
        return UCX_ERROR(UCS_ERR_NO_MEMORY, "connect");
    ucs_status_t status =
        ucx.stage == UCX_CLOSING ? UCS_ERR_CANCELED : make_endpoint(made, address, true);
    if (status == UCS_ERR_UNREACHABLE && may_have_only_shared_memory())
        status = make_endpoint(made, address, false);
    /* UCX finds that a peer is gone now or later, as it happens; the device hears of it alike. */
    if (status != UCS_OK) {
        made->endpoint = NULL;
        ucx_link_fail(made, status);
    }
    *link = made;
    return 0;
}

bool ucx_link_flush(void *opaque_link)
{
    ucx_link *link = opaque_link;
    ucx_burst_end();
    if (link->flush && ucp_request_check_status(link->flush) != UCS_INPROGRESS) {
        ucp_request_free(link->flush);
        link->flush = NULL;
    }
    if (!link->flush && link->unflushed_bytes > 0 && link->fault == UCS_OK) {
        ucs_status_ptr_t request = ucp_ep_flush_nbx(link->endpoint, &(ucp_request_param_t){0});
        link->flush = UCS_PTR_IS_PTR(request) ? request : NULL;
        link->unflushed_bytes = 0;
    }
    return !link->flush || link->fault != UCS_OK;
}

/* The peer may be computing for long, so this naps if there is nothing to do. */
static void progress_or_nap(void)
{
    struct pollfd wakeup = {.events = POLLIN};
    if (ucp_worker_progress(ucx.worker) == 0 && ucp_worker_arm(ucx.worker) == UCS_OK &&
        ucp_worker_get_efd(ucx.worker, &wakeup.fd) == UCS_OK)
        poll(&wakeup, 1, 1);
}

/* Over TCP a flush needs the peer's answer, and one of another job that has disconnected may never
 * poll again. The few bytes that have followed the flush of the disconnection fit its socket, and
 * can be read there after we are gone; so for that little we wait only briefly. */
void ucx_links_flush(void)
{
    enum { FEW_BYTES = 4 * KIB, BRIEFLY_NS = 50000000 };
    const uint64_t deadline = clock_now_ns() + BRIEFLY_NS;
    for (size_t peer = 0; peer < capacity; peer++) {
        ucx_link *link = links[peer];
        if (!link)
            continue;
        const bool may_give_up = link->unflushed_bytes <= FEW_BYTES;
        while (!ucx_link_flush(link) && !(may_give_up && clock_now_ns() > deadline))
            progress_or_nap();
    }
}

/* UCX can force only an endpoint that reports faults; any other ends with the worker. */
void ucx_links_disconnect(void)
{
    const ucp_request_param_t at_once = {.op_attr_mask = UCP_OP_ATTR_FIELD_FLAGS,
                                         .flags = UCP_EP_CLOSE_FLAG_FORCE};
    for (size_t peer = 0; peer < capacity; peer++) {
        const ucx_link *link = links[peer];
        if (link && link->flush)
            ucp_request_free(link->flush);
        if (!link || !link->endpoint || !link->reports_faults)
            continue;
        ucs_status_ptr_t request = ucp_ep_close_nbx(link->endpoint, &at_once);
        if (!UCS_PTR_IS_PTR(request))
            continue;
        while (ucp_request_check_status(request) == UCS_INPROGRESS)
            progress_or_nap();
        ucp_request_free(request);
    }
}

void ucx_links_free(void)
{
    for (size_t peer = 0; peer < capacity; peer++) {
        if (links[peer])
            ucx_receive_abandon(links[peer]);
        free(links[peer]);
    }
    free(links);
    links = NULL;
    capacity = 0;
}
