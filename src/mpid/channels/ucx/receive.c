/* Delivering active messages as packets, in the order in which they were sent.
 *
 * Nearly all are delivered at once, out of UCX's buffer. One waits among the link's arrivals if it
 * has overtaken another, or while the data of a rendezvous is fetched, its own or an earlier one.
 */
#include <stdlib.h>
#include <string.h>

#include "mpid/channels/ucx/ucx.h"

typedef struct arrival {
    MPID_Link order;
    ucx_link *link;
    ucx_header header;
    enum { OFFERED, FETCHING, COMPLETE } stage;
    void *data; /* while OFFERED, UCX's description of it */
    size_t length;
    void *own_buffer;
    ucx_region *region;
} arrival;

static void deliver_arrivals(ucx_link *link);

static void deliver(ucx_link *link, const ucx_header *header, const void *data, size_t length)
{
    link->next_to_deliver++;
    ucx.host->deliver(link->peer, header->label.kind, header->head, data, length);
}

static bool is_open(const ucx_link *link)
{
    return !link->is_lost && ucx.stage != UCX_CLOSING;
}

static void free_arrival(arrival *old)
{
    list_remove(&old->order);
    ucx_region_release(old->region);
    free(old->own_buffer);
    free(old);
}

/* ---- Rendezvous ---- */

static void end_fetch(arrival *fetched, ucs_status_t status)
{
    fetched->stage = COMPLETE;
    if (status != UCS_OK)
        ucx_link_fail(fetched->link, status);
    /* Without it the sequence has a gap, which nothing gets past. */
    if (status != UCS_OK || !is_open(fetched->link))
        free_arrival(fetched);
}

static void on_fetched(void *request, ucs_status_t status, size_t length, void *user_data)
{
    (void)length;
    arrival *fetched = user_data;
    ucx_link *link = fetched->link;
    ucp_request_free(request);
    end_fetch(fetched, status);
    deliver_arrivals(link);
}

static void fetch(arrival *offer)
{
    void *description = offer->data, *memory_handle = NULL;
    offer->data = ucx.host->place(offer->link->peer, offer->header.label.kind, offer->header.head,
                                  offer->length, &memory_handle);
    if (!offer->data) {
        memory_handle = NULL;
        offer->data = offer->own_buffer = malloc(offer->length);
    }
    if (!offer->data) {
        ucp_am_data_release(ucx.worker, description);
        end_fetch(offer, UCS_ERR_NO_MEMORY);
        return;
    }
    ucp_request_param_t parameters = {
        .op_attr_mask = UCP_OP_ATTR_FIELD_CALLBACK | UCP_OP_ATTR_FIELD_USER_DATA |
                        UCP_OP_ATTR_FIELD_MEMORY_TYPE,
        .cb.recv_am = on_fetched,
        .user_data = offer,
        .memory_type = UCS_MEMORY_TYPE_HOST,
    };
    offer->region = ucx_region_use(memory_handle, &parameters);
    offer->stage = FETCHING;
    ucs_status_ptr_t request =
        ucp_am_recv_data_nbx(ucx.worker, description, offer->data, offer->length, &parameters);
    if (!UCS_PTR_IS_PTR(request))
        end_fetch(offer, UCS_PTR_STATUS(request));
}

/* ---- Order ---- */

static void deliver_arrivals(ucx_link *link)
{
    while (!list_is_empty(&link->arrivals) && is_open(link)) {
        arrival *first = CONTAINER_OF(link->arrivals.next, arrival, order);
        if (first->header.label.sequence != link->next_to_deliver || first->stage == FETCHING)
            return;
        if (first->stage == OFFERED) {
            fetch(first);
        } else {
            deliver(link, &first->header, first->data, first->length);
            free_arrival(first);
        }
    }
}

/* How many packets must be delivered before it. Sequence numbers wrap around. */
static uint32_t distance(const MPID_Link *order)
{
    const arrival *waiting = CONTAINER_OF(order, arrival, order);
    return waiting->header.label.sequence - waiting->link->next_to_deliver;
}

static bool enqueue(ucx_link *link, const ucx_header *header, bool is_offer, void *data,
                    size_t length)
{
    const size_t copied = is_offer ? 0 : length;
    arrival *added = malloc(sizeof *added + copied);
    if (!added)
        return false;
    *added = (arrival){.link = link,
                       .header = *header,
                       .stage = is_offer ? OFFERED : COMPLETE,
                       .data = is_offer ? data : memcpy(added + 1, data, copied),
                       .length = length};
    MPID_Link *later = &link->arrivals;
    while (later->previous != &link->arrivals &&
           distance(later->previous) > distance(&added->order))
        later = later->previous;
    list_append(later, &added->order);
    return true;
}

/* Makes an aligned copy of a label and its head. Returns their size, or 0 if they are not ours. */
static size_t read_header(ucx_header *header, const char *bytes, size_t available)
{
    if (available < sizeof header->label)
        return 0;
    memcpy(&header->label, bytes, sizeof header->label);
    const size_t head_size = header->label.head_size;
    if (head_size > CHANNEL_HEAD_MAX || head_size > available - sizeof header->label)
        return 0;
    memcpy(header->head, bytes + sizeof header->label, head_size);
    return sizeof header->label + head_size;
}

ucs_status_t ucx_receive(void *unused, const void *header_bytes, size_t header_size, void *data,
                         size_t length, const ucp_am_recv_param_t *details)
{
    (void)unused;
    const bool is_joined = header_size == 0;
    const bool is_offer = details->recv_attr & UCP_AM_RECV_ATTR_FLAG_RNDV;
    ucx_header header;
    const size_t used = is_joined ? read_header(&header, data, is_offer ? 0 : length)
                                  : read_header(&header, header_bytes, header_size);
    if (is_joined) {
        data = (char *)data + used;
        length -= used;
    }
    const int peer = used > 0 ? ucx.host->find_peer(header.label.sender) : -1;
    if (peer < 0)
        return UCS_OK; /* a stranger's */
    ucx_link *link = ucx_link_of(peer);
    if (!link) {
        ucx.host->lost(peer, ucs_status_string(UCS_ERR_NO_MEMORY));
        return UCS_OK;
    }
    if (!is_open(link))
        return UCS_OK;

    if (!is_offer && header.label.sequence == link->next_to_deliver) {
        deliver(link, &header, data, length);
    } else if (!enqueue(link, &header, is_offer, data, length)) {
        ucx_link_fail(link, UCS_ERR_NO_MEMORY);
        return UCS_OK;
    }
    deliver_arrivals(link);
    return is_offer ? UCS_INPROGRESS : UCS_OK;
}

void ucx_receive_abandon(ucx_link *link)
{
    LIST_FOR_EACH (order, &link->arrivals) {
        arrival *waiting = CONTAINER_OF(order, arrival, order);
        if (waiting->stage == OFFERED)
            ucp_am_data_release(ucx.worker, waiting->data);
        if (waiting->stage != FETCHING)
            free_arrival(waiting);
    }
}
