/* Sending a packet as one active message. */
#include <stdlib.h>
#include <string.h>

#include "mpid/channels/ucx/ucx.h"
#include "util/basics.h"

/* Up to here a copy costs less than giving UCX two pieces. */
enum { JOIN_LIMIT = 512 };
/* Over TCP, from here on sparing the receiver a copy is worth the round trips. */
enum { LEAST_FETCHED = 512 * KIB, LONG_TCP_PIECE = 196000 };
/* Until it is matched, each offer keeps one of the receiver's pinned buffers. */
enum { MOST_OPEN_OFFERS = 256 };

typedef enum { JOINED, SPLIT, FETCHED, OFFERED } packet_form;

/* What must live until UCX is done with a message. */
typedef struct departure {
    ucx_operation operation;
    void *lender;
    ucx_region *region;
    packet_form form;
    size_t load;
    char bytes[]; /* label and head; in a joined packet the data too */
} departure;

static packet_form choose_form(const ucx_link *link, const channel_packet *packet)
{
    if (!packet->lender || !packet->data_stays || packet->length == 0)
        return JOINED;
    /* With a card, long data that comes this way is data that could not be offered. */
    if (packet->awaited && packet->length >= LEAST_FETCHED && !link->transport->is_card)
        return FETCHED;
    return packet->length <= JOIN_LIMIT && !packet->memory_handle ? JOINED : SPLIT;
}

/* The kernel copies a page-aligned buffer into a socket, just behind UCX's few bytes of header, at
 * a fraction of its usual speed on AMD processors. A short first piece gets the rest off that. */
static size_t eager_length(const ucx_link *link, const channel_packet *packet)
{
    enum { PAGE = 4 * KIB, SHORT_PIECE = 8000 };
    const size_t piece = link->transport->piece;
    if (link->transport->is_card || packet->length <= piece)
        return size_min(packet->length, piece);
    if ((uintptr_t)packet->data % PAGE == 0 && cpu_is_amd())
        return SHORT_PIECE;
    return size_min(packet->length, ucx.has_long_segments ? LONG_TCP_PIECE : piece);
}

size_t ucx_write_packet(char *to, const ucx_link *link, const channel_packet *packet, size_t joined,
                        bool is_bundled)
{
    const ucx_label label = {.sender = ucx.host->self,
                             .sequence = link->next_to_send,
                             .kind = packet->kind,
                             .head_size = packet->head_size,
                             .bundled = is_bundled ? joined : 0};
    memcpy(to, &label, sizeof label);
    if (packet->head_size > 0)
        memcpy(to + sizeof label, packet->head, packet->head_size);
    if (joined > 0)
        memcpy(to + sizeof label + packet->head_size, packet->data, joined);
    return sizeof label + packet->head_size + joined;
}

static void free_departure(departure *gone)
{
    ucx_region_release(gone->region);
    free(gone);
}

static void end_departure(ucx_operation *operation)
{
    departure *gone = CONTAINER_OF(operation, departure, operation);
    void *lender = gone->lender;
    operation->link->awaited_load -= gone->load;
    operation->link->open_offers -= gone->form == OFFERED;
    free_departure(gone);
    if (lender)
        ucx.host->give_back(lender);
}

static departure *make_departure(ucx_link *link, const channel_packet *packet, packet_form form,
                                 size_t length)
{
    const size_t joined = form == JOINED ? length : 0;
    departure *made = malloc(sizeof *made + sizeof(ucx_label) + packet->head_size + joined);
    if (!made)
        return NULL;
    const bool is_urgent = !packet->awaited && packet->length <= CHANNEL_SMALL_DATA;
    *made = (departure){.operation = {.link = link, .is_urgent = is_urgent, .end = end_departure},
                        .lender = packet->lender,
                        .form = form,
                        .load = packet->awaited ? size_max(length, UCX_LEAST_LOAD) : 0};
    ucx_write_packet(made->bytes, link, packet, joined, false);
    return made;
}

static ucs_status_ptr_t start(departure *leaving, const channel_packet *packet, size_t length,
                              ucp_request_param_t *parameters)
{
    ucp_ep_h endpoint = leaving->operation.link->endpoint;
    const size_t header_size = sizeof(ucx_label) + packet->head_size;
    parameters->op_attr_mask |= UCP_OP_ATTR_FIELD_FLAGS;
    parameters->flags = leaving->form >= FETCHED ? UCP_AM_SEND_FLAG_RNDV : UCP_AM_SEND_FLAG_EAGER;
    if (leaving->form == JOINED)
        return ucp_am_send_nbx(endpoint, UCX_PACKET_ID, NULL, 0, leaving->bytes,
                               header_size + length, parameters);
    return ucp_am_send_nbx(endpoint, leaving->form == OFFERED ? UCX_OFFER_ID : UCX_PACKET_ID,
                           leaving->bytes, header_size, packet->data, length, parameters);
}

/* Returns false if the link has failed. */
static bool depart(departure *leaving, const channel_packet *packet, size_t length,
                   ucp_request_param_t *parameters)
{
    ucx_link *link = leaving->operation.link;
    ucs_status_ptr_t request = start(leaving, packet, length, parameters);
    link->next_to_send += leaving->form != FETCHED;
    link->unflushed_bytes += sizeof(ucx_header) + length;
    if (!UCS_PTR_IS_PTR(request)) {
        free_departure(leaving);
        if (UCS_PTR_IS_ERR(request))
            ucx_link_fail(link, UCS_PTR_STATUS(request));
        return !UCS_PTR_IS_ERR(request);
    }
    link->awaited_load += leaving->load;
    link->open_offers += leaving->form == OFFERED;
    if (packet->lender)
        ucx.host->borrow(packet->lender);
    ucx_operation_track(&leaving->operation, request);
    return true;
}

static bool is_usable(const ucx_link *link)
{
    return link->fault == UCS_OK && ucx.stage != UCX_CLOSING;
}

ssize_t ucx_send(void *opaque_link, const channel_packet *packet)
{
    UCX_ENTER();
    ucx_link *link = opaque_link;
    /* Credit bounds all other packets. These wait in the device, where later ones can pass them. */
    if (!is_usable(link) || (packet->awaited && link->awaited_load >= UCX_MOST_LOAD))
        return CHANNEL_FULL;
    if (ucx_burst_take(link, packet))
        return (ssize_t)packet->length;

    const packet_form form = choose_form(link, packet);
    const size_t length =
        form == FETCHED ? size_min(packet->length, UCX_LONG_PIECE) : eager_length(link, packet);
    departure *leaving = make_departure(link, packet, form, length);
    if (!leaving) {
        ucx_link_fail(link, UCS_ERR_NO_MEMORY);
        return CHANNEL_FULL;
    }
    ucp_request_param_t parameters = ucx_operation_parameters(&leaving->operation, false);
    if (form != JOINED)
        leaving->region = ucx_region_use(packet->memory_handle, &parameters);
    return depart(leaving, packet, length, &parameters) ? (ssize_t)length : CHANNEL_FULL;
}

bool ucx_send_offer(void *opaque_link, const channel_packet *packet)
{
    UCX_ENTER();
    ucx_link *link = opaque_link;
    ucx_burst_end();
    if (!is_usable(link) || link->open_offers >= MOST_OPEN_OFFERS ||
        packet->length < UCX_LEAST_ZERO_COPY)
        return false;
    departure *leaving = make_departure(link, packet, OFFERED, packet->length);
    if (!leaving)
        return false;
    ucp_request_param_t parameters = ucx_operation_parameters(&leaving->operation, false);
    leaving->region =
        ucx_region_get(packet->memory_handle, packet->data, packet->length, &parameters);
    if (leaving->region)
        return depart(leaving, packet, packet->length, &parameters);
    free(leaving);
    return false;
}
