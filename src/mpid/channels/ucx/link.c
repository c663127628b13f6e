/* The links to peers: connecting, faults, and disconnecting. */
#include <poll.h>
#include <stdlib.h>
#include <string.h>

#include "mpid/channels/ucx/ucx.h"

ucx_link *ucx_link_of(ucx_worker *worker, int peer)
{
    if (!table_reserve(&worker->links, (size_t)peer))
        return NULL;
    ucx_link *link = worker->links.items[peer];
    if (link || !(link = aligned_alloc(UCX_ALIGNMENT, sizeof *link)))
        return link;
    *link = (ucx_link){.worker = worker, .older = worker->newest_link, .peer = peer};
    list_init(&link->early_packets);
    list_init(&link->untaken_offers);
    return worker->links.items[peer] = worker->newest_link = link;
}

/* ---- Waiting for UCX ---- */

/* The peer may be computing for long, so this naps if there is nothing to do. */
static void progress_or_nap(const ucx_worker *worker)
{
    if (ucp_worker_progress(worker->ucp) == 0 && ucp_worker_arm(worker->ucp) == UCS_OK)
        poll(&(struct pollfd){worker->wakeup_descriptor, POLLIN, 0}, 1, 1);
}

/* Takes what a call of UCX has returned. */
static void await(const ucx_worker *worker, ucs_status_ptr_t request, uint64_t deadline)
{
    if (!UCS_PTR_IS_PTR(request))
        return;
    while (ucp_request_check_status(request) == UCS_INPROGRESS && clock_now_ns() < deadline)
        progress_or_nap(worker);
    ucp_request_free(request);
}

/* Cancels all that is in flight. UCX can force only an ep that reports faults to close; any other
 * ends with the worker. */
static void close_ep(ucx_link *link)
{
    const ucp_request_param_t at_once = {.op_attr_mask = UCP_OP_ATTR_FIELD_FLAGS,
                                         .flags = UCP_EP_CLOSE_FLAG_FORCE};
    ucx_offers_decline_all(link);
    ucp_ep_h ep = link->ep;
    link->ep = NULL;
    if (ep && link->reports_faults)
        await(link->worker, ucp_ep_close_nbx(ep, &at_once), UINT64_MAX);
}

/* ---- Faults ---- */

void ucx_link_fail(ucx_link *link, ucs_status_t fault)
{
    if (link->fault != UCS_OK)
        return;
    link->fault = fault;
    link->worker->has_new_fault = true;
}

static bool means_peer_is_gone(ucs_status_t fault)
{
    return fault == UCS_ERR_CONNECTION_RESET || fault == UCS_ERR_ENDPOINT_TIMEOUT ||
           fault == UCS_ERR_UNREACHABLE || fault == UCS_ERR_NOT_CONNECTED ||
           fault == UCS_ERR_REJECTED || fault == UCS_ERR_TIMED_OUT;
}

/* Tells the peer that we close the link, but live. Otherwise it would take us for dead, and over a
 * card only after a minute, or never. */
static void say_farewell(const ucx_link *link)
{
    enum { PATIENCE_NS = 200000000 };
    const ucp_request_param_t plain = {0};
    const uint64_t deadline = clock_now_ns() + PATIENCE_NS;
    ucs_status_ptr_t sending = ucp_am_send_nbx(link->ep, UCX_FAREWELL_ID, &ucx.farewell,
                                               sizeof ucx.farewell, NULL, 0, &plain);
    await(link->worker, sending, deadline);
    await(link->worker, ucp_ep_flush_nbx(link->ep, &plain), deadline);
}

/* Where the ep cannot be forced to close, our offers end when the peer declines them. */
static void report_fault(ucx_link *link)
{
    const bool is_gone = means_peer_is_gone(link->fault);
    if (link->has_sent_garbage)
        ucx.host->rejected(link->peer, "its message is malformed");
    else if (link->has_said_farewell)
        ucx.host->closed(link->peer, "it has had a fault of its own");
    else
        (is_gone ? ucx.host->lost : ucx.host->broken)(link->peer, ucs_status_string(link->fault));
    link->is_given_up = true;
    if (!is_gone && !link->has_said_farewell && link->ep)
        say_farewell(link);
    close_ep(link);
}

void ucx_links_report_faults(ucx_worker *worker)
{
    while (worker->has_new_fault) {
        worker->has_new_fault = false;
        for (ucx_link *link = worker->newest_link; link; link = link->older)
            if (worker->stage == UCX_OPEN && link->fault != UCS_OK && !link->is_given_up)
                report_fault(link);
    }
}

static void sever(void *link)
{
    UCX_ENTER(((ucx_link *)link)->worker);
    ucx_link_fail(link, UCS_ERR_CANCELED);
}

/* ---- Connecting ---- */

static void on_ep_fault(void *link, ucp_ep_h ep, ucs_status_t fault)
{
    (void)ep;
    ucx_link_fail(link, fault);
}

static ucs_status_t make_ep(ucx_link *link, const void *address, bool reports_faults)
{
    const ucp_ep_params_t parameters = {
        .field_mask = UCP_EP_PARAM_FIELD_REMOTE_ADDRESS | UCP_EP_PARAM_FIELD_ERR_HANDLING_MODE |
                      UCP_EP_PARAM_FIELD_ERR_HANDLER,
        .address = address,
        .err_mode = reports_faults ? UCP_ERR_HANDLING_MODE_PEER : UCP_ERR_HANDLING_MODE_NONE,
        .err_handler = {on_ep_fault, link},
    };
    link->reports_faults = reports_faults;
    return ucp_ep_create(link->worker->ucp, &parameters, &link->ep);
}

/* UCX's own shared memory cannot report a peer's death, so it serves only if nothing else may. */
static bool may_have_only_shared_memory(void)
{
    const char *transports = getenv("UCX_TLS");
    return transports && (transports[0] == '^' || !strstr(transports, "tcp"));
}

/* A launcher ends the job when one of its ranks dies, so within a job reports of faults are not
 * worth the loss of RDMA. Both sides must choose alike. */
static bool wants_reports(int peer, const ucx_address *address)
{
    return peer >= ucx.host->job_size || !(ucx.reports_cost_rdma || address->reports_cost_rdma);
}

static void choose_traits(ucx_link *link)
{
    link->transport = ucx_transport_of(link->ep, &link->has_rdma);
    link->traits = (channel_traits){
        .pack_piece = link->transport->piece,
        .offer = link->has_rdma ? ucx_send_offer : NULL,
        .take = ucx_offer_take,
        .decline = ucx_offer_decline,
        .sever = sever,
    };
    link->worker->may_buffer_sends |=
        !link->transport->is_card && (ucx.has_card || getenv("UCX_ZCOPY_THRESH"));
    ucx.host->set_traits(link->peer, &link->traits);
}

int ucx_link_connect(void *worker, int peer, const void *bytes, size_t length, void **link)
{
    UCX_ENTER(worker);
    const ucx_address *address = bytes;
    if (length <= sizeof *address || address->length != length)
        return ucx.host->error(MPID_ERR_OTHER,
                               "a peer's address is cut short, or of another version of Sluice");
    ucx_link *made = ucx_link_of(worker, peer);
    if (!made)
        return UCX_ERROR(UCS_ERR_NO_MEMORY, "connect");
    ucs_status_t status = made->worker->stage == UCX_CLOSING || made->is_given_up
                              ? UCS_ERR_CANCELED
                              : make_ep(made, address->ucp, wants_reports(peer, address));
    if (status == UCS_ERR_UNREACHABLE && may_have_only_shared_memory())
        status = make_ep(made, address->ucp, false);
    /* UCX may find now or later that a peer is gone. Either way `poll` tells the device. */
    if (status == UCS_OK) {
        choose_traits(made);
    } else {
        made->ep = NULL;
        ucx_link_fail(made, status);
    }
    *link = made;
    return 0;
}

/* ---- Flushing and disconnecting ---- */

bool ucx_link_flush(void *opaque_link)
{
    ucx_link *link = opaque_link;
    UCX_ENTER(link->worker);
    ucx_burst_end(link->worker);
    if (link->flush && ucp_request_check_status(link->flush) != UCS_INPROGRESS) {
        ucp_request_free(link->flush);
        link->flush = NULL;
    }
    if (!link->flush && link->unflushed_bytes > 0 && link->fault == UCS_OK) {
        ucs_status_ptr_t request = ucp_ep_flush_nbx(link->ep, &(ucp_request_param_t){0});
        link->flush = UCS_PTR_IS_PTR(request) ? request : NULL;
        link->unflushed_bytes = 0;
    }
    return !link->flush || link->fault != UCS_OK;
}

/* All workers must answer meanwhile, since the peer may be flushing a link to another of them. */
static void await_flush(ucx_link *link, uint64_t deadline)
{
    while (!ucx_link_flush(link) && clock_now_ns() < deadline) {
        UCX_FOR_EACH_WORKER (other)
            ucp_worker_progress(other->ucp);
        progress_or_nap(link->worker);
    }
}

/* Over TCP a flush needs the peer's answer, and a peer of another job may never poll again once it
 * has disconnected. The few bytes that we have sent it since then fit its socket, where it can read
 * them after we are gone. So the wait for a few bytes is brief. */
void ucx_links_flush_all(void)
{
    enum { FEW_BYTES = 4 * KIB, BRIEFLY_NS = 50000000 };
    const uint64_t soon = clock_now_ns() + BRIEFLY_NS;
    UCX_FOR_EACH_WORKER (worker)
        for (ucx_link *link = worker->newest_link; link; link = link->older)
            await_flush(link, link->unflushed_bytes <= FEW_BYTES ? soon : UINT64_MAX);
}

void ucx_links_disconnect(ucx_worker *worker)
{
    for (ucx_link *link = worker->newest_link; link; link = link->older) {
        if (link->flush)
            ucp_request_free(link->flush);
        close_ep(link);
    }
}

void ucx_links_free(ucx_worker *worker)
{
    for (ucx_link *link; (link = worker->newest_link); free(link)) {
        worker->newest_link = link->older;
        ucx_early_packets_free(link);
    }
    free(worker->links.items);
}
