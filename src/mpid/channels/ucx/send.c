/* Sending a packet as one active message. */
#include <stdlib.h>
#include <string.h>

#include "machine/copy.h"
#include "mpid/channels/ucx/ucx.h"

/* Up to here a copy costs less than giving UCX two pieces. */
enum { COPY_LIMIT = 512 };
/* Over TCP, a rendezvous saves the receiver a copy. From this length on that pays for its trips. */
enum { LEAST_RENDEZVOUS = 512 * KIB, LONG_TCP_PIECE = 196000 };
/* Until it is matched, each offer keeps one of the receiver's pinned buffers. */
enum { MOST_OPEN_OFFERS = 256 };

typedef enum { COPIED, ZERO_COPY, RENDEZVOUS, OFFER } packet_form;

/* What must live until UCX is done with a message. */
typedef struct send_operation {
    ucx_operation operation;
    packet_form form;
    size_t load;
    char bytes[]; /* label and head; in a copied packet the data too */
} send_operation;

static packet_form choose_form(const ucx_link *link, const channel_packet *packet)
{
    if (!packet->lender || !packet->data_stays || packet->length == 0)
        return COPIED;
    /* With a card, long data gets here only if it cannot be registered, so UCX has to copy it. */
    if (packet->awaited && packet->length >= LEAST_RENDEZVOUS && !link->transport->is_card)
        return RENDEZVOUS;
    return packet->length <= COPY_LIMIT && !packet->memory_handle ? COPIED : ZERO_COPY;
}

/* Linux copies data into a socket just behind UCX's 13 bytes at the start of a page, which is the
 * slow case of copy_in_runs if the data starts a page too. A short first piece gets the rest off
 * that. It halves the time of 256 KiB on Zen 3, and adds 4% on Zen 5. */
static size_t eager_length(const ucx_link *link, const channel_packet *packet)
{
    const size_t piece = link->transport->piece;
    if (link->transport->is_card || packet->length <= piece)
        return size_min(packet->length, piece);
    if ((uintptr_t)packet->data % (4 * (size_t)KIB) == 0)
        return COPY_SKEW;
    return size_min(packet->length, ucx.has_long_segments ? LONG_TCP_PIECE : piece);
}

size_t ucx_write_packet(char *to, const ucx_link *link, const channel_packet *packet, size_t copied,
                        bool is_bundled)
{
    const ucx_label label = {.sender = ucx.host->self,
                             .sequence = link->next_to_send,
                             .kind = packet->kind,
                             .head_size = packet->head_size,
                             .bundled = is_bundled ? copied : 0};
    memcpy(to, &label, sizeof label);
    if (packet->head_size > 0)
        memcpy(to + sizeof label, packet->head, packet->head_size);
    if (copied > 0)
        memcpy(to + sizeof label + packet->head_size, packet->data, copied);
    return sizeof label + packet->head_size + copied;
}

static void end_send(ucx_operation *operation)
{
    const send_operation *sent = CONTAINER_OF(operation, send_operation, operation);
    operation->link->awaited_load -= sent->load;
    operation->link->open_offers -= sent->form == OFFER;
}

static send_operation *make_send(ucx_link *link, const channel_packet *packet, packet_form form,
                                 size_t length, ucx_region *region)
{
    const size_t copied = form == COPIED ? length : 0;
    send_operation *made = malloc(sizeof *made + sizeof(ucx_label) + packet->head_size + copied);
    if (!made)
        return NULL;
    const bool is_urgent = !packet->awaited && packet->length <= CHANNEL_SMALL_DATA;
    *made = (send_operation){{.link = link,
                              .region = region,
                              .lender = packet->lender,
                              .is_urgent = is_urgent,
                              .end = end_send},
                             .form = form,
                             .load = packet->awaited ? size_max(length, UCX_LEAST_LOAD) : 0};
    ucx_write_packet(made->bytes, link, packet, copied, false);
    return made;
}

static ucs_status_ptr_t start(send_operation *sending, const channel_packet *packet, size_t length)
{
    ucp_ep_h ep = sending->operation.link->ep;
    const size_t header_size = sizeof(ucx_label) + packet->head_size;
    ucp_request_param_t parameters = ucx_operation_parameters(&sending->operation, false);
    parameters.op_attr_mask |= UCP_OP_ATTR_FIELD_FLAGS;
    parameters.flags = sending->form >= RENDEZVOUS ? UCP_AM_SEND_FLAG_RNDV : UCP_AM_SEND_FLAG_EAGER;
    if (sending->form == COPIED)
        return ucp_am_send_nbx(ep, UCX_PACKET_ID, NULL, 0, sending->bytes, header_size + length,
                               &parameters);
    return ucp_am_send_nbx(ep, sending->form == OFFER ? UCX_OFFER_ID : UCX_PACKET_ID,
                           sending->bytes, header_size, packet->data, length, &parameters);
}

/* Takes the region over. Returns false if the link has failed. */
static bool post(ucx_link *link, const channel_packet *packet, packet_form form, size_t length,
                 ucx_region *region)
{
    send_operation *sending = make_send(link, packet, form, length, region);
    ucs_status_ptr_t request =
        sending ? start(sending, packet, length) : UCS_STATUS_PTR(UCS_ERR_NO_MEMORY);
    link->next_to_send += form != RENDEZVOUS;
    link->unflushed_bytes += sizeof(ucx_header) + length;
    if (!UCS_PTR_IS_PTR(request)) {
        ucx_region_release(region);
        free(sending);
        if (UCS_PTR_IS_ERR(request))
            ucx_link_fail(link, UCS_PTR_STATUS(request));
        return !UCS_PTR_IS_ERR(request);
    }
    link->awaited_load += sending->load;
    link->open_offers += form == OFFER;
    ucx_operation_track(&sending->operation, request);
    return true;
}

static bool is_usable(const ucx_link *link)
{
    return link->fault == UCS_OK && link->worker->stage != UCX_CLOSING;
}

ssize_t ucx_send(void *opaque_link, const channel_packet *packet)
{
    ucx_link *link = opaque_link;
    UCX_ENTER(link->worker);
    /* Credit does not bound awaited packets. They wait in the device, where others can overtake. */
    if (!is_usable(link) || (packet->awaited && link->awaited_load >= UCX_MOST_LOAD))
        return CHANNEL_FULL;
    if (ucx_burst_take(link, packet))
        return (ssize_t)packet->length;

    const packet_form form = choose_form(link, packet);
    const size_t length =
        form == RENDEZVOUS ? size_min(packet->length, UCX_LONG_PIECE) : eager_length(link, packet);
    ucx_region *region = form == COPIED ? NULL : ucx_region_use(packet->memory_handle);
    return post(link, packet, form, length, region) ? (ssize_t)length : CHANNEL_FULL;
}

bool ucx_send_offer(void *opaque_link, const channel_packet *packet)
{
    ucx_link *link = opaque_link;
    UCX_ENTER(link->worker);
    ucx_burst_end(link->worker);
    if (!is_usable(link) || link->open_offers >= MOST_OPEN_OFFERS ||
        packet->length < UCX_LEAST_ZERO_COPY)
        return false;
    ucx_region *region = ucx_region_get(packet->memory_handle, packet->data, packet->length);
    return region && post(link, packet, OFFER, packet->length, region);
}
