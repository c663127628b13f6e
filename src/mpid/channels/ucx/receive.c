/* Delivering active messages as packets, in the order in which they were sent.
 *
 * Nearly all are delivered at once, out of UCX's buffer. A packet that has overtaken another waits
 * among its link's arrivals. A message is held until UCX's handler has returned if the courier has
 * received it, or if it starts a rendezvous, which the handler could not turn down later on. */
#include <stdlib.h>
#include <string.h>

#include "mpid/channels/ucx/ucx.h"

typedef struct message {
    unsigned id;
    bool is_rendezvous;
    const char *header;
    size_t header_size;
    void *data; /* of a rendezvous, UCX's descriptor */
    size_t length;
} message;

typedef struct held_message {
    MPID_Link link;
    message message;
    char bytes[];
} held_message;

typedef struct arrival {
    MPID_Link order;
    ucx_header header;
    const void *data; /* `own_data`, or an offer */
    size_t length;
    char own_data[];
} arrival;

static MPID_Link held = LIST_EMPTY_AT(held);
static size_t held_bytes;
static bool has_dropped_one;

static bool is_open(const ucx_link *link)
{
    return !link->is_lost && ucx.stage != UCX_CLOSING;
}

static void deliver(ucx_link *link, const ucx_header *header, const void *data, size_t length)
{
    link->next_to_deliver++;
    ucx.host->deliver(link->peer, header->label.kind, header->head, data, length);
}

/* ---- Restoring the order ---- */

/* How many packets must be delivered before it. Sequence numbers wrap around. */
static uint32_t distance(const ucx_link *link, const MPID_Link *order)
{
    return CONTAINER_OF(order, arrival, order)->header.label.sequence - link->next_to_deliver;
}

static void keep(ucx_link *link, const ucx_header *header, const void *data, size_t length)
{
    arrival *early = malloc(sizeof *early + length);
    if (!early) {
        ucx_link_fail(link, UCS_ERR_NO_MEMORY);
        return;
    }
    *early = (arrival){.header = *header, .data = data, .length = length};
    if (length > 0)
        early->data = memcpy(early->own_data, data, length);
    MPID_Link *later = &link->arrivals;
    while (later->previous != &link->arrivals &&
           distance(link, later->previous) > distance(link, &early->order))
        later = later->previous;
    list_append(later, &early->order);
}

static void accept_in_order(ucx_link *link, const ucx_header *header, const void *data,
                            size_t length)
{
    if (header->label.sequence != link->next_to_deliver) {
        keep(link, header, data, length);
        return;
    }
    deliver(link, header, data, length);
    LIST_FOR_EACH (order, &link->arrivals) {
        arrival *first = CONTAINER_OF(order, arrival, order);
        if (distance(link, order) > 0 || !is_open(link))
            return;
        list_remove(order);
        deliver(link, &first->header, first->data, first->length);
        free(first);
    }
}

void ucx_receive_abandon(ucx_link *link)
{
    LIST_FOR_EACH (order, &link->arrivals)
        free(CONTAINER_OF(order, arrival, order));
}

/* ---- Reading messages ---- */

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

/* NULL for a stranger, and for a peer whose packets are of no use any more. */
static ucx_link *link_from(MPID_Name sender)
{
    const int peer = ucx.host->find_peer(sender);
    ucx_link *link = peer < 0 ? NULL : ucx_link_of(peer);
    if (peer >= 0 && !link)
        ucx.host->broken(peer, ucs_status_string(UCS_ERR_NO_MEMORY));
    return link && is_open(link) ? link : NULL;
}

/* One packet, or a bundle of them. */
static void accept_joined(const char *bytes, size_t left)
{
    ucx_header header;
    for (size_t used; (used = read_header(&header, bytes, left)) > 0;) {
        const size_t length = header.label.bundled > 0 ? header.label.bundled : left - used;
        ucx_link *link = link_from(header.label.sender);
        if (length > left - used || !link)
            return;
        accept_in_order(link, &header, bytes + used, length);
        bytes += used + length;
        left -= used + length;
    }
}

static void accept_offer(ucx_link *link, const ucx_header *header, const message *offered)
{
    const void *offer = ucx_offer_new(link, offered->data, offered->length);
    if (offer)
        accept_in_order(link, header, offer, 0);
}

static void accept_message(const message *came)
{
    if (came->header_size == 0 && !came->is_rendezvous) {
        accept_joined(came->data, came->length);
        return;
    }
    ucx_header header;
    const bool is_ours = read_header(&header, came->header, came->header_size) > 0;
    ucx_link *link = is_ours ? link_from(header.label.sender) : NULL;
    if (!link) {
        if (came->is_rendezvous)
            ucp_am_data_release(ucx.worker, came->data);
    } else if (came->is_rendezvous && came->id == UCX_OFFER_ID) {
        accept_offer(link, &header, came);
    } else if (came->is_rendezvous) {
        ucx_fetch_awaited(link, &header, came->data, came->length);
    } else if (came->id == UCX_FAREWELL_ID) {
        link->peer_has_left = true;
        ucx_link_fail(link, UCS_ERR_CONNECTION_RESET);
    } else {
        accept_in_order(link, &header, came->data, came->length);
    }
}

/* ---- Holding them ---- */

static size_t size_to_hold(const message *came)
{
    return sizeof(held_message) + came->header_size + (came->is_rendezvous ? 0 : came->length);
}

static bool hold(const message *came)
{
    held_message *copy = malloc(size_to_hold(came));
    has_dropped_one |= !copy;
    if (!copy)
        return false;
    copy->message = *came;
    if (came->header_size > 0)
        copy->message.header = memcpy(copy->bytes, came->header, came->header_size);
    if (!came->is_rendezvous && came->length > 0)
        copy->message.data = memcpy(copy->bytes + came->header_size, came->data, came->length);
    list_append(&held, &copy->link);
    held_bytes += size_to_hold(came);
    return true;
}

ucs_status_t ucx_receive(void *id, const void *header, size_t header_size, void *data,
                         size_t length, const ucp_am_recv_param_t *details)
{
    const bool is_rendezvous = details->recv_attr & UCP_AM_RECV_ATTR_FLAG_RNDV;
    const message came = {(uintptr_t)id, is_rendezvous, header, header_size, data, length};
    if (LIKELY(!is_rendezvous && held_bytes == 0 && !ucx_courier_is_caller()))
        accept_message(&came);
    else if (hold(&came) && is_rendezvous)
        return UCS_INPROGRESS;
    return UCS_OK;
}

bool ucx_receive_held(void)
{
    const bool has_any = held_bytes > 0;
    LIST_FOR_EACH (link, &held) {
        held_message *first = CONTAINER_OF(link, held_message, link);
        list_remove(link);
        held_bytes -= size_to_hold(&first->message);
        accept_message(&first->message);
        free(first);
    }
    /* Whose it was is not known, so nothing can be relied on. */
    if (UNLIKELY(has_dropped_one))
        ucx.host->fail(UCX_ERROR(UCS_ERR_NO_MEMORY, "keep a message that has arrived"));
    has_dropped_one = false;
    return has_any;
}

size_t ucx_receive_held_bytes(void)
{
    return held_bytes;
}
