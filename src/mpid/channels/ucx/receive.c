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
    bool is_complete;
    void *data; /* its place, or else `own_data` */
    size_t length;
    ucx_region *region;
    char own_data[];
} arrival;

static bool is_open(const ucx_link *link)
{
    return !link->is_lost && ucx.stage != UCX_CLOSING;
}

static void deliver(ucx_link *link, const ucx_header *header, const void *data, size_t length)
{
    link->next_to_deliver++;
    ucx.host->deliver(link->peer, header->label.kind, header->head, data, length);
}

/* ---- Packets that wait ---- */

/* How many packets must be delivered before it. Sequence numbers wrap around. */
static uint32_t distance(const MPID_Link *order)
{
    const arrival *waiting = CONTAINER_OF(order, arrival, order);
    return waiting->header.label.sequence - waiting->link->next_to_deliver;
}

/* The caller fills its data. Without memory for it, the link fails. */
static arrival *add_arrival(ucx_link *link, const ucx_header *header, void *place, size_t length)
{
    arrival *added = malloc(sizeof *added + (place ? 0 : length));
    if (!added) {
        ucx_link_fail(link, UCS_ERR_NO_MEMORY);
        return NULL;
    }
    *added = (arrival){.link = link, .header = *header, .length = length};
    added->data = place ? place : added->own_data;
    MPID_Link *later = &link->arrivals;
    while (later->previous != &link->arrivals &&
           distance(later->previous) > distance(&added->order))
        later = later->previous;
    list_append(later, &added->order);
    return added;
}

static void free_arrival(arrival *old)
{
    list_remove(&old->order);
    ucx_region_release(old->region);
    free(old);
}

static void deliver_arrivals(ucx_link *link)
{
    LIST_FOR_EACH (order, &link->arrivals) {
        arrival *first = CONTAINER_OF(order, arrival, order);
        if (!first->is_complete || distance(order) > 0 || !is_open(link))
            return;
        deliver(link, &first->header, first->data, first->length);
        free_arrival(first);
    }
}

static void keep(ucx_link *link, const ucx_header *header, const void *data, size_t length)
{
    arrival *early = add_arrival(link, header, NULL, length);
    if (!early)
        return;
    if (length > 0)
        memcpy(early->data, data, length);
    early->is_complete = true;
}

/* ---- Rendezvous ---- */

static void end_fetch(arrival *fetched, ucs_status_t status)
{
    fetched->is_complete = status == UCS_OK;
    if (status != UCS_OK)
        ucx_link_fail(fetched->link, status);
}

static void on_fetched(void *request, ucs_status_t status, size_t length, void *user_data)
{
    (void)length;
    arrival *fetched = user_data;
    ucp_request_free(request);
    end_fetch(fetched, status);
    deliver_arrivals(fetched->link);
}

static void fetch(ucx_link *link, const ucx_header *header, void *offer, size_t length)
{
    void *memory_handle = NULL;
    void *place =
        ucx.host->place(link->peer, header->label.kind, header->head, length, &memory_handle);
    arrival *coming = add_arrival(link, header, place, length);
    if (!coming)
        return;
    ucp_request_param_t parameters = {
        .op_attr_mask = UCP_OP_ATTR_FIELD_CALLBACK | UCP_OP_ATTR_FIELD_USER_DATA |
                        UCP_OP_ATTR_FIELD_MEMORY_TYPE,
        .cb.recv_am = on_fetched,
        .user_data = coming,
        .memory_type = UCS_MEMORY_TYPE_HOST,
    };
    coming->region = ucx_region_use(place ? memory_handle : NULL, &parameters);
    ucs_status_ptr_t request =
        ucp_am_recv_data_nbx(ucx.worker, offer, coming->data, length, &parameters);
    if (!UCS_PTR_IS_PTR(request))
        end_fetch(coming, UCS_PTR_STATUS(request));
}

/* ---- UCX's handler ---- */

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

static void accept_packet(const ucx_header *header, void *data, size_t length, bool is_offer)
{
    const int peer = ucx.host->find_peer(header->label.sender);
    if (peer < 0)
        return; /* a stranger's */
    ucx_link *link = ucx_link_of(peer);
    if (!link) {
        ucx.host->lost(peer, ucs_status_string(UCS_ERR_NO_MEMORY));
        return;
    }
    if (!is_open(link))
        return;

    if (is_offer)
        fetch(link, header, data, length);
    else if (header->label.sequence == link->next_to_deliver)
        deliver(link, header, data, length);
    else
        keep(link, header, data, length);
    deliver_arrivals(link);
}

/* One packet, or a bundle of them. */
static void accept_joined(char *bytes, size_t left)
{
    ucx_header header;
    for (size_t used; (used = read_header(&header, bytes, left)) > 0;) {
        const size_t length = header.label.bundled > 0 ? header.label.bundled : left - used;
        if (length > left - used)
            return;
        accept_packet(&header, bytes + used, length, false);
        bytes += used + length;
        left -= used + length;
    }
}

ucs_status_t ucx_receive(void *unused, const void *header_bytes, size_t header_size, void *data,
                         size_t length, const ucp_am_recv_param_t *details)
{
    (void)unused;
    const bool is_offer = details->recv_attr & UCP_AM_RECV_ATTR_FLAG_RNDV;
    ucx_header header;
    if (header_size == 0 && !is_offer)
        accept_joined(data, length);
    else if (read_header(&header, header_bytes, header_size) > 0)
        accept_packet(&header, data, length, is_offer);
    return UCS_OK;
}

void ucx_receive_abandon(ucx_link *link)
{
    LIST_FOR_EACH (order, &link->arrivals)
        free_arrival(CONTAINER_OF(order, arrival, order));
}
