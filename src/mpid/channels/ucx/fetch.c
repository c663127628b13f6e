/* The receiver's side of UCX's rendezvous, which brings data straight to the program's buffer. The
 * receive is borrowed meanwhile, so it cannot end, even by a fault, while UCX may write to it. */
#include <stdlib.h>

#include "mpid/channels/ucx/ucx.h"

typedef struct fetch {
    ucx_operation operation;
    bool is_offer;
    MPID_Link untaken; /* of an offer */
    void *descriptor, *to;
    size_t length;
    ucx_header header; /* of an awaited packet */
    char own_data[];   /* for one that has no place */
} fetch;

static void end_fetch(ucx_operation *operation)
{
    const fetch *ended = CONTAINER_OF(operation, fetch, operation);
    const ucx_link *link = operation->link;
    if (operation->has_failed || link->is_given_up || link->worker->stage == UCX_CLOSING)
        return;
    if (ended->is_offer)
        ucx.host->taken(link->peer, operation->lender, ended->length);
    else
        ucx.host->deliver(link->peer, ended->header.label.kind, ended->header.head, ended->to,
                          ended->length);
}

static fetch *make_fetch(ucx_link *link, void *descriptor, size_t length, size_t own_size)
{
    fetch *made = malloc(sizeof *made + own_size);
    if (made) {
        *made =
            (fetch){{.link = link, .end = end_fetch}, .descriptor = descriptor, .length = length};
    } else {
        ucx_link_fail(link, UCS_ERR_NO_MEMORY);
        ucp_am_data_release(link->worker->ucp, descriptor);
    }
    return made;
}

static void start(fetch *coming, void *to, ucx_region *region, void *lender)
{
    ucx_operation *operation = &coming->operation;
    coming->to = to;
    operation->region = region;
    operation->lender = lender;
    const ucp_request_param_t parameters = ucx_operation_parameters(operation, true);
    ucx_operation_track(operation,
                        ucp_am_recv_data_nbx(operation->link->worker->ucp, coming->descriptor, to,
                                             coming->length, &parameters));
}

void ucx_fetch_awaited(ucx_link *link, const ucx_header *header, void *descriptor, size_t length)
{
    void *handle = NULL;
    void *place = ucx.host->place(link->peer, header->label.kind, header->head, length, &handle);
    fetch *coming = make_fetch(link, descriptor, length, place ? 0 : length);
    if (!coming)
        return;
    coming->header = *header;
    if (place)
        start(coming, place, ucx_region_use(handle), ucx.host->lender_of(header->head));
    else
        start(coming, coming->own_data, NULL, NULL);
}

/* ---- Offers ---- */

void *ucx_offer_new(ucx_link *link, void *descriptor, size_t length)
{
    fetch *offer = make_fetch(link, descriptor, length, 0);
    if (offer) {
        offer->is_offer = true;
        list_append(&link->untaken_offers, &offer->untaken);
    }
    return offer;
}

bool ucx_offer_take(void *opaque_offer, void *to, void *memory_handle, void *lender)
{
    fetch *offer = opaque_offer;
    const ucx_link *link = offer->operation.link;
    UCX_ENTER(link->worker);
    ucx_region *region =
        link->fault == UCS_OK ? ucx_region_get(memory_handle, to, offer->length) : NULL;
    if (!region)
        return false;
    list_remove(&offer->untaken);
    start(offer, to, region, lender);
    return true;
}

void ucx_offer_decline(void *opaque_offer)
{
    fetch *offer = opaque_offer;
    ucx_worker *worker = offer->operation.link->worker;
    UCX_ENTER(worker);
    list_remove(&offer->untaken);
    ucp_am_data_release(worker->ucp, offer->descriptor);
    free(offer);
}

void ucx_offers_decline_all(ucx_link *link)
{
    LIST_FOR_EACH (untaken, &link->untaken_offers)
        ucx_offer_decline(CONTAINER_OF(untaken, fetch, untaken));
}
