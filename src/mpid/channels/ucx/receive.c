/* Checking active messages, and delivering their packets in the order in which they were sent.
 *
 * Nearly all are delivered at once, out of UCX's buffer. A packet that has overtaken another waits
 * among its link's early packets. A whole message is held for later if it arrives outside `poll`,
 * or if it starts a rendezvous: UCX lets us decline that only after its callback has returned. */
#include <stdlib.h>
#include <string.h>

#include "mpid/channels/ucx/ucx.h"

/* Both of these point into UCX's buffer at first. A copy that has to wait is on a list, and points
 * to its own `bytes`. */

typedef struct message {
    MPID_Link link;
    unsigned id;
    bool is_rendezvous;
    const char *header;
    size_t header_size;
    void *data; /* of a rendezvous, UCX's descriptor */
    size_t length;
    char bytes[];
} message;

typedef struct packet {
    MPID_Link order;
    ucx_header header;
    bool is_offer;
    void *data; /* or the offer */
    size_t length;
    char bytes[];
} packet;

static bool is_open(const ucx_link *link)
{
    return !link->is_given_up && !link->has_sent_garbage && link->worker->stage != UCX_CLOSING;
}

static void reject(ucx_link *link)
{
    link->has_sent_garbage = true;
    ucx_link_fail(link, UCS_ERR_INVALID_PARAM);
}

static void deliver(ucx_link *link, const packet *next)
{
    const ucx_header *header = &next->header;
    link->next_to_deliver++;
    if (next->is_offer)
        ucx.host->offered(link->peer, header->label.kind, header->head, next->data, next->length);
    else
        ucx.host->deliver(link->peer, header->label.kind, header->head, next->data, next->length);
}

/* ---- Restoring the order ---- */

/* How many packets must be delivered before it. Sequence numbers wrap around. */
static int32_t distance(const ucx_link *link, const packet *early)
{
    return (int32_t)(early->header.label.sequence - link->next_to_deliver);
}

static packet *packet_at(MPID_Link *order)
{
    return CONTAINER_OF(order, packet, order);
}

static void keep_early(ucx_link *link, const packet *came)
{
    const int32_t ahead = distance(link, came);
    MPID_Link *before = link->early_packets.previous;
    while (before != &link->early_packets && distance(link, packet_at(before)) > ahead)
        before = before->previous;
    if (ahead < 0 ||
        (before != &link->early_packets && distance(link, packet_at(before)) == ahead)) {
        reject(link); /* its number has been used */
        return;
    }
    packet *early = malloc(sizeof *early + (came->is_offer ? 0 : came->length));
    if (!early) {
        ucx_link_fail(link, UCS_ERR_NO_MEMORY);
        return;
    }
    *early = *came;
    if (!came->is_offer && came->length > 0)
        early->data = memcpy(early->bytes, came->data, came->length);
    list_append(before->next, &early->order);
}

static void accept_in_order(ucx_link *link, const packet *came)
{
    if (distance(link, came) != 0) {
        keep_early(link, came);
        return;
    }
    deliver(link, came);
    LIST_FOR_EACH (order, &link->early_packets) {
        if (distance(link, packet_at(order)) > 0 || !is_open(link))
            return;
        list_remove(order);
        deliver(link, packet_at(order));
        free(packet_at(order));
    }
}

void ucx_early_packets_free(ucx_link *link)
{
    LIST_FOR_EACH (order, &link->early_packets)
        free(packet_at(order));
}

/* ---- Reading messages ---- */

/* The link of the label that starts these bytes. NULL for a stranger, and for a closed link. */
static ucx_link *link_from(ucx_worker *worker, const char *bytes, size_t available)
{
    MPID_Name sender;
    if (available < sizeof(ucx_label) || worker->stage == UCX_CLOSING)
        return NULL;
    memcpy(&sender, bytes + offsetof(ucx_label, sender), sizeof sender);
    const int peer = ucx.host->find_peer(sender);
    ucx_link *link = peer < 0 ? NULL : ucx_link_of(worker, peer);
    if (peer >= 0 && !link)
        ucx.host->broken(peer, ucs_status_string(UCS_ERR_NO_MEMORY));
    return link && is_open(link) ? link : NULL;
}

/* Makes an aligned copy of a label and its head. Returns their size, or 0 if they are malformed. */
static size_t read_header(ucx_header *header, const char *bytes, size_t available)
{
    if (available < sizeof header->label)
        return 0;
    *header = (ucx_header){0};
    memcpy(&header->label, bytes, sizeof header->label);
    const size_t head_size = header->label.head_size;
    if (head_size > CHANNEL_HEAD_MAX || head_size > available - sizeof header->label)
        return 0;
    memcpy(header->head, bytes + sizeof header->label, head_size);
    return sizeof header->label + head_size;
}

/* One copied packet, or a bundle of them. Returns false if it is malformed. */
static bool accept_copied(ucx_link *link, char *bytes, size_t left)
{
    packet came;
    came.is_offer = false;
    while (left > 0 && is_open(link)) {
        const size_t used = read_header(&came.header, bytes, left);
        if (used == 0 || came.header.label.bundled > left - used)
            return false;
        came.data = bytes + used;
        came.length = came.header.label.bundled > 0 ? came.header.label.bundled : left - used;
        accept_in_order(link, &came);
        bytes += used + came.length;
        left -= used + came.length;
    }
    return true;
}

/* Returns false if it is malformed. Otherwise it has taken a rendezvous over. */
static bool accept_with_header(ucx_link *link, const message *whole)
{
    packet came = {.data = whole->data, .length = whole->length};
    if (read_header(&came.header, whole->header, whole->header_size) != whole->header_size)
        return false;
    if (whole->id == UCX_PACKET_ID && !whole->is_rendezvous) {
        accept_in_order(link, &came);
    } else if (whole->id == UCX_PACKET_ID && whole->length <= UCX_LONG_PIECE) {
        ucx_fetch_awaited(link, &came.header, whole->data, whole->length);
    } else if (whole->id == UCX_OFFER_ID && whole->is_rendezvous) {
        came.is_offer = true;
        if ((came.data = ucx_offer_new(link, whole->data, whole->length)))
            accept_in_order(link, &came);
    } else if (whole->id == UCX_FAREWELL_ID && !whole->is_rendezvous) {
        link->has_said_farewell = true;
        ucx_link_fail(link, UCS_ERR_CONNECTION_RESET);
    } else {
        return false;
    }
    return true;
}

static void accept_message(ucx_worker *worker, const message *came)
{
    const bool is_copied = came->header_size == 0 && !came->is_rendezvous;
    ucx_link *link = is_copied ? link_from(worker, came->data, came->length)
                               : link_from(worker, came->header, came->header_size);
    if (LIKELY(link && (is_copied ? accept_copied(link, came->data, came->length)
                                  : accept_with_header(link, came))))
        return;
    if (link)
        reject(link);
    if (came->is_rendezvous)
        ucp_am_data_release(worker->ucp, came->data);
}

/* ---- Holding them ---- */

static size_t size_to_hold(const message *came)
{
    return sizeof *came + came->header_size + (came->is_rendezvous ? 0 : came->length);
}

static bool hold(ucx_worker *worker, const message *came)
{
    message *copy = malloc(size_to_hold(came));
    worker->held.has_dropped_one |= !copy;
    if (!copy)
        return false;
    *copy = *came;
    if (came->header_size > 0)
        copy->header = memcpy(copy->bytes, came->header, came->header_size);
    if (!came->is_rendezvous && came->length > 0)
        copy->data = memcpy(copy->bytes + came->header_size, came->data, came->length);
    list_append(&worker->held.messages, &copy->link);
    worker->held.bytes += size_to_hold(came);
    return true;
}

ucs_status_t ucx_receive(void *handler, const void *header, size_t header_size, void *data,
                         size_t length, const ucp_am_recv_param_t *details)
{
    const struct ucx_handler *called = handler;
    ucx_worker *worker = called->worker;
    const bool is_rendezvous = details->recv_attr & UCP_AM_RECV_ATTR_FLAG_RNDV;
    const message came = {{0}, called->id, is_rendezvous, header, header_size, data, length};
    if (LIKELY(!is_rendezvous && worker->held.bytes == 0 && worker->is_polling))
        accept_message(worker, &came);
    else if (hold(worker, &came) && is_rendezvous)
        return UCS_INPROGRESS;
    return UCS_OK;
}

bool ucx_receive_held(ucx_worker *worker)
{
    const bool has_any = worker->held.bytes > 0;
    LIST_FOR_EACH (link, &worker->held.messages) {
        message *first = CONTAINER_OF(link, message, link);
        list_remove(link);
        worker->held.bytes -= size_to_hold(first);
        accept_message(worker, first);
        free(first);
    }
    /* We do not know which peer had sent it, so no link can be trusted. */
    if (UNLIKELY(worker->held.has_dropped_one) && worker->stage != UCX_CLOSING)
        ucx.host->fail(UCX_ERROR(UCS_ERR_NO_MEMORY, "keep a message that has arrived"));
    worker->held.has_dropped_one = false;
    return has_any;
}
