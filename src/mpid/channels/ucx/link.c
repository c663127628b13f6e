/* The links to peers: connecting, faults, and disconnecting. */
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

/* ---- Waiting for UCX ---- */

/* The peer may be computing for long, so this naps if there is nothing to do. */
static void progress_or_nap(void)
{
    struct pollfd wakeup = {.events = POLLIN};
    if (ucp_worker_progress(ucx.worker) == 0 && ucp_worker_arm(ucx.worker) == UCS_OK &&
        ucp_worker_get_efd(ucx.worker, &wakeup.fd) == UCS_OK)
        poll(&wakeup, 1, 1);
}

/* Takes what a call of UCX has returned. */
static void await(ucs_status_ptr_t request, uint64_t deadline)
{
    if (!UCS_PTR_IS_PTR(request))
        return;
    while (ucp_request_check_status(request) == UCS_INPROGRESS && clock_now_ns() < deadline)
        progress_or_nap();
    ucp_request_free(request);
}

/* Ends all that is under way on it. UCX can force only an endpoint that reports faults; any other
 * ends with the worker. */
static void close_endpoint(ucx_link *link)
{
    const ucp_request_param_t at_once = {.op_attr_mask = UCP_OP_ATTR_FIELD_FLAGS,
                                         .flags = UCP_EP_CLOSE_FLAG_FORCE};
    ucp_ep_h endpoint = link->endpoint;
    link->endpoint = NULL;
    if (endpoint && link->reports_faults)
        await(ucp_ep_close_nbx(endpoint, &at_once), UINT64_MAX);
}

/* ---- Faults ---- */

void ucx_link_fail(ucx_link *link, ucs_status_t fault)
{
    if (link->fault != UCS_OK)
        return;
    link->fault = fault;
    ucx.has_new_fault = true;
}

static bool means_peer_is_gone(ucs_status_t fault)
{
    return fault == UCS_ERR_CONNECTION_RESET || fault == UCS_ERR_ENDPOINT_TIMEOUT ||
           fault == UCS_ERR_UNREACHABLE || fault == UCS_ERR_NOT_CONNECTED ||
           fault == UCS_ERR_REJECTED || fault == UCS_ERR_TIMED_OUT;
}

/* Over a card, the peer would notice a closed endpoint only after a minute, or never. */
static void say_farewell(const ucx_link *link)
{
    enum { PATIENCE_NS = 200000000 };
    static ucx_label label;
    const ucp_request_param_t plain = {0};
    const uint64_t deadline = clock_now_ns() + PATIENCE_NS;
    label.sender = ucx.host->self;
    await(ucp_am_send_nbx(link->endpoint, UCX_FAREWELL_ID, &label, sizeof label, NULL, 0, &plain),
          deadline);
    await(ucp_ep_flush_nbx(link->endpoint, &plain), deadline);
}

/* An endpoint that cannot be forced gets its loans back from the peer, which declines its offers.
 */
static void report_fault(ucx_link *link)
{
    const char *cause = ucs_status_string(link->fault);
    const bool is_own = !link->peer_has_left && !means_peer_is_gone(link->fault);
    if (is_own)
        ucx.host->broken(link->peer, cause);
    else
        ucx.host->lost(link->peer, link->peer_has_left
                                       ? "it has closed the link after a fault of its own"
                                       : cause);
    link->is_lost = true;
    if (is_own && link->endpoint)
        say_farewell(link);
    ucx_offers_decline_all(link);
    close_endpoint(link);
}

void ucx_links_report_faults(void)
{
    while (ucx.has_new_fault) {
        ucx.has_new_fault = false;
        for (size_t peer = 0; peer < capacity && ucx.stage == UCX_OPEN; peer++)
            if (links[peer] && links[peer]->fault != UCS_OK && !links[peer]->is_lost)
                report_fault(links[peer]);
    }
}

static void sever(void *link)
{
    UCX_ENTER();
    ucx_link_fail(link, UCS_ERR_CANCELED);
}

/* ---- Connecting ---- */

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

/* A launcher ends the job when one of its ranks dies, so among those, word of a death is not worth
 * the loss of RDMA. Both sides must choose alike. */
static bool is_worth_watching(int peer, bool costs_peer_rdma)
{
    return peer >= ucx.host->job_size || !(ucx.watching_costs_rdma || costs_peer_rdma);
}

static void choose_traits(ucx_link *link)
{
    link->transport = ucx_transport_of(link->endpoint, &link->has_rdma);
    link->traits = (channel_traits){
        .pack_piece = link->transport->piece,
        .offer = link->has_rdma ? ucx_send_offer : NULL,
        .take = ucx_offer_take,
        .decline = ucx_offer_decline,
        .sever = sever,
    };
    ucx.may_hide_data |= !link->transport->is_card && (ucx.has_card || getenv("UCX_ZCOPY_THRESH"));
    ucx.host->set_traits(link->peer, &link->traits);
}

int ucx_link_connect(int peer, const void *address, size_t length, void **link)
{
    UCX_ENTER();
    (void)length; /* UCX's addresses tell their own */
    const char *bytes = address;
    ucx_link *made = ucx_link_of(peer);
    if (!made)
        return UCX_ERROR(UCS_ERR_NO_MEMORY, "connect");
    ucs_status_t status = ucx.stage == UCX_CLOSING || made->is_lost
                              ? UCS_ERR_CANCELED
                              : make_endpoint(made, bytes + 1, is_worth_watching(peer, bytes[0]));
    if (status == UCS_ERR_UNREACHABLE && may_have_only_shared_memory())
        status = make_endpoint(made, bytes + 1, false);
    /* UCX finds that a peer is gone now or later, as it happens; the device hears of it alike. */
    if (status == UCS_OK) {
        choose_traits(made);
    } else {
        made->endpoint = NULL;
        ucx_link_fail(made, status);
    }
    *link = made;
    return 0;
}

/* ---- Flushing and disconnecting ---- */

bool ucx_link_flush(void *opaque_link)
{
    UCX_ENTER();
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
        while (!ucx_link_flush(link) && !(may_give_up && clock_now_ns() > deadline)) {
            progress_or_nap();
            ucx_receive_held();
        }
    }
}

void ucx_links_disconnect(void)
{
    for (size_t peer = 0; peer < capacity; peer++) {
        if (links[peer] && links[peer]->flush)
            ucp_request_free(links[peer]->flush);
        if (links[peer])
            close_endpoint(links[peer]);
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
