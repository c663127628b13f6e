/* The receiver's side of UCX's rendezvous, which brings data straight to the program's buffer. The
 * receive is borrowed meanwhile, so it cannot end, even by a fault, while UCX may write to it. */
#include <stdlib.h>

#include "mpid/channels/ucx/ucx.h"

typedef struct fetch {
    ucx_operation operation;
    MPID_Link untaken; /* of an offer */
    void *descriptor;
    size_t length;
    void *to, *lender;
    ucx_region *region;
    ucx_header header; /* of an awaited packet */
    char own_data[];   /* for one that has no place */
} fetch;

static fetch *make_fetch(ucx_link *link, void *descriptor, size_t length, size_t own_size,
                         void (*end)(ucx_operation *))
{
    fetch *made = malloc(sizeof *made + own_size);
    if (made) {
        *made = (fetch){{.link = link, .end = end}, .descriptor = descriptor, .length = length};
    } else {
        ucx_link_fail(link, UCS_ERR_NO_MEMORY);
        ucp_am_data_release(link->worker->ucp, descriptor);
    }
    return made;
}

static void start(fetch *coming, const ucp_request_param_t *parameters)
{
    if (coming->lender)
        ucx.host->borrow(coming->lender);
    ucx_operation_track(&coming->operation,
                        ucp_am_recv_data_nbx(coming->operation.link->worker->ucp,
                                             coming->descriptor, coming->to, coming->length,
                                             parameters));
}

static bool has_arrived(const fetch *ended)
{
    return !ended->operation.has_failed && !ended->operation.link->is_given_up &&
           ended->operation.link->worker->stage != UCX_CLOSING;
}

static void free_fetch(fetch *ended)
{
    ucx_region_release(ended->region);
    if (ended->lender)
        ucx.host->give_back(ended->lender);
    free(ended);
}

/* ---- Awaited packets ---- */

static void end_awaited(ucx_operation *operation)
{
    fetch *ended = CONTAINER_OF(operation, fetch, operation);
    if (has_arrived(ended))
        ucx.host->deliver(operation->link->peer, ended->header.label.kind, ended->header.head,
                          ended->to, ended->length);
    free_fetch(ended);
}

void ucx_fetch_awaited(ucx_link *link, const ucx_header *header, void *descriptor, size_t length)
{
    void *handle = NULL;
    void *place = ucx.host->place(link->peer, header->label.kind, header->head, length, &handle);
    fetch *coming = make_fetch(link, descriptor, length, place ? 0 : length, end_awaited);
    if (!coming)
        return;
    ucp_request_param_t parameters = ucx_operation_parameters(&coming->operation, true);
    coming->header = *header;
    coming->to = place ? place : coming->own_data;
    if (place) {
        coming->lender = ucx.host->lender_of(header->head);
        coming->region = ucx_region_use(handle, &parameters);
    }
    start(coming, &parameters);
}

/* ---- Offers ---- */

static void end_taken(ucx_operation *operation)
{
    fetch *ended = CONTAINER_OF(operation, fetch, operation);
    if (has_arrived(ended))
        ucx.host->taken(operation->link->peer, ended->lender, ended->length);
    free_fetch(ended);
}

void *ucx_offer_new(ucx_link *link, void *descriptor, size_t length)
{
    fetch *offer = make_fetch(link, descriptor, length, 0, end_taken);
    if (offer)
        list_append(&link->worker->untaken_offers, &offer->untaken);
    return offer;
}

bool ucx_offer_take(void *opaque_offer, void *to, void *memory_handle, void *lender)
{
    fetch *offer = opaque_offer;
    UCX_ENTER(offer->operation.link->worker);
    ucp_request_param_t parameters = ucx_operation_parameters(&offer->operation, true);
    if (offer->operation.link->fault == UCS_OK)
        offer->region = ucx_region_get(memory_handle, to, offer->length, &parameters);
    if (!offer->region)
        return false;
    list_remove(&offer->untaken);
    offer->to = to;
    offer->lender = lender;
    start(offer, &parameters);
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

void ucx_offers_decline_all(ucx_worker *worker, const ucx_link *from)
{
    LIST_FOR_EACH (link, &worker->untaken_offers) {
        fetch *offer = CONTAINER_OF(link, fetch, untaken);
        if (!from || offer->operation.link == from)
            ucx_offer_decline(offer);
    }
}
