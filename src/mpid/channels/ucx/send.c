/* Sending a packet as one active message. */
#include <stdlib.h>
#include <string.h>

#include "mpid/channels/ucx/ucx.h"
#include "util/basics.h"

enum {
    /* Up to here a copy costs less than giving UCX two pieces. */
    JOIN_LIMIT = 512,
    /* Past this, packets wait in the device, which need not copy them. */
    MOST_UNDER_WAY = 32
};

typedef struct size_limits {
    size_t piece;      /* fits one of UCX's segments; it would gather more in a buffer of its own */
    size_t rendezvous; /* from here on, sparing the receiver a copy is worth the round trips */
} size_limits;

static const size_limits tcp_limits = {.piece = 65300, .rendezvous = 512 * KIB};
static const size_limits long_tcp_limits = {.piece = 196000, .rendezvous = 512 * KIB};
static const size_limits rdma_limits = {.piece = 8000, .rendezvous = 32 * KIB};

/* What must live until UCX is done with a message. */
typedef struct departure {
    ucx_link *link;
    void *lender;
    ucx_region *region;
    char bytes[]; /* label and head; in a joined packet the data too */
} departure;

typedef enum { JOINED, SPLIT, RENDEZVOUS } packet_form;

static const size_limits *own_limits(void)
{
    if (!ucx.is_tcp_only)
        return &rdma_limits;
    return ucx.has_long_segments ? &long_tcp_limits : &tcp_limits;
}

static packet_form choose_form(const channel_packet *packet, const size_limits *limits)
{
    if (!packet->lender || !packet->data_stays || packet->length == 0)
        return JOINED;
    if (packet->awaited && packet->length >= limits->rendezvous)
        return RENDEZVOUS;
    return packet->length <= JOIN_LIMIT && !packet->memory_handle ? JOINED : SPLIT;
}

/* The kernel copies a page-aligned buffer into a socket, just behind UCX's few bytes of header, at
 * a fraction of its usual speed on AMD processors. A short first piece gets the rest off that. */
static size_t eager_length(const channel_packet *packet, const size_limits *limits)
{
    enum { PAGE = 4 * KIB, SHORT_PIECE = 8000 };
    if (packet->length > tcp_limits.piece && (uintptr_t)packet->data % PAGE == 0 && cpu_is_amd())
        return SHORT_PIECE;
    return size_min(packet->length, limits->piece);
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

static departure *make_departure(ucx_link *link, const channel_packet *packet, size_t joined)
{
    departure *made = malloc(sizeof *made + sizeof(ucx_label) + packet->head_size + joined);
    if (!made)
        return NULL;
    *made = (departure){.link = link, .lender = packet->lender};
    ucx_write_packet(made->bytes, link, packet, joined, false);
    return made;
}

static void free_departure(departure *gone)
{
    ucx_region_release(gone->region);
    free(gone);
}

static void on_sent(void *request, ucs_status_t status, void *user_data)
{
    departure *gone = user_data;
    void *lender = gone->lender;
    gone->link->sends_under_way--;
    if (status != UCS_OK)
        ucx_link_fail(gone->link, status);
    free_departure(gone);
    ucp_request_free(request);
    ucx_links_report_faults();
    if (lender)
        ucx.host->give_back(lender);
}

ucp_request_param_t ucx_send_parameters(ucp_send_nbx_callback_t callback, void *user_data,
                                        bool is_rendezvous)
{
    return (ucp_request_param_t){
        .op_attr_mask = UCP_OP_ATTR_FIELD_CALLBACK | UCP_OP_ATTR_FIELD_USER_DATA |
                        UCP_OP_ATTR_FIELD_FLAGS | UCP_OP_ATTR_FIELD_MEMORY_TYPE,
        .cb.send = callback,
        .user_data = user_data,
        .flags = is_rendezvous ? UCP_AM_SEND_FLAG_RNDV : UCP_AM_SEND_FLAG_EAGER,
        .memory_type = UCS_MEMORY_TYPE_HOST,
    };
}

static ucs_status_ptr_t start(departure *leaving, const channel_packet *packet, packet_form form,
                              size_t length)
{
    ucp_request_param_t parameters = ucx_send_parameters(on_sent, leaving, form == RENDEZVOUS);
    ucp_ep_h endpoint = leaving->link->endpoint;
    const size_t header_size = sizeof(ucx_label) + packet->head_size;
    if (form == JOINED)
        return ucp_am_send_nbx(endpoint, UCX_MESSAGE_ID, NULL, 0, leaving->bytes,
                               header_size + length, &parameters);
    leaving->region = ucx_region_use(packet->memory_handle, &parameters);
    return ucp_am_send_nbx(endpoint, UCX_MESSAGE_ID, leaving->bytes, header_size, packet->data,
                           length, &parameters);
}

ssize_t ucx_send(void *opaque_link, const channel_packet *packet)
{
    ucx_link *link = opaque_link;
    if (link->fault != UCS_OK || link->sends_under_way >= MOST_UNDER_WAY ||
        ucx.stage == UCX_CLOSING)
        return CHANNEL_FULL;
    if (ucx_burst_take(link, packet))
        return (ssize_t)packet->length;

    const size_limits *limits = own_limits();
    const packet_form form = choose_form(packet, limits);
    const size_t length = form == RENDEZVOUS ? packet->length : eager_length(packet, limits);
    departure *leaving = make_departure(link, packet, form == JOINED ? length : 0);
    ucs_status_ptr_t request =
        leaving ? start(leaving, packet, form, length) : UCS_STATUS_PTR(UCS_ERR_NO_MEMORY);

    if (UCS_PTR_IS_PTR(request)) {
        link->sends_under_way++; // NOLINT(clang-analyzer-unix.Malloc): on_sent frees it
        if (packet->lender)
            ucx.host->borrow(packet->lender);
    } else if (leaving) {
        free_departure(leaving);
    }
    if (UCS_PTR_IS_ERR(request)) {
        ucx_link_fail(link, UCS_PTR_STATUS(request));
        return CHANNEL_FULL;
    }
    link->next_to_send++;
    link->unflushed_bytes += sizeof(ucx_header) + length;
    return (ssize_t)length;
}
