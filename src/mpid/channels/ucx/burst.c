/* Bundling a burst of small packets to one peer, since over TCP each message costs a system call.
 *
 * The first packets of a burst go at once, so a program that starts a few sends and then computes
 * loses nothing. Later ones gather in a bundle, which goes when it is full, when any other packet
 * is sent, at the next poll, or else with the courier. Until then their sends are not complete. */
#include <stdlib.h>

#include "mpid/channels/ucx/ucx.h"

enum { SENT_AT_ONCE = 16, MOST_PACKETS = 16, MOST_DATA = 256 };

typedef struct bundle {
    ucx_operation operation;
    size_t size;
    int count;
    void *lenders[MOST_PACKETS];
    char bytes[MOST_PACKETS * (sizeof(ucx_header) + MOST_DATA)];
} bundle;

static ucx_link *burst_link;
static unsigned burst_length;
static bundle *gathering;

static void end_bundle(ucx_operation *operation)
{
    bundle *sent = CONTAINER_OF(operation, bundle, operation);
    for (int i = 0; i < sent->count; i++)
        ucx.host->give_back(sent->lenders[i]);
    free(sent);
}

static void send_bundle(void)
{
    bundle *full = gathering;
    ucx_link *link = full->operation.link;
    gathering = NULL;
    ucp_request_param_t parameters = ucx_operation_parameters(&full->operation, false);
    parameters.op_attr_mask |= UCP_OP_ATTR_FIELD_FLAGS;
    parameters.flags = UCP_AM_SEND_FLAG_EAGER;
    link->unflushed_bytes += full->size;
    ucx_operation_track(&full->operation,
                        link->fault != UCS_OK
                            ? UCS_STATUS_PTR(link->fault)
                            : ucp_am_send_nbx(link->endpoint, UCX_PACKET_ID, NULL, 0, full->bytes,
                                              full->size, &parameters));
}

void ucx_burst_end(void)
{
    if (gathering)
        send_bundle();
    burst_length = 0;
}

static bool start_bundle(ucx_link *link)
{
    gathering = ucx_courier_is_ready() ? malloc(sizeof *gathering) : NULL;
    if (gathering) {
        gathering->operation = (ucx_operation){.link = link, .is_urgent = true, .end = end_bundle};
        gathering->size = 0;
        gathering->count = 0;
    }
    return gathering != NULL;
}

bool ucx_burst_take(ucx_link *link, const channel_packet *packet)
{
    const bool is_small = !link->transport->is_card && packet->lender && !packet->memory_handle &&
                          packet->length > 0 && packet->length <= MOST_DATA;
    if (!is_small || link != burst_link)
        ucx_burst_end();
    burst_link = link;
    if (!is_small || ++burst_length <= SENT_AT_ONCE || (!gathering && !start_bundle(link)))
        return false;
    char *end = gathering->bytes + gathering->size;
    gathering->size += ucx_write_packet(end, link, packet, packet->length, true);
    gathering->lenders[gathering->count++] = packet->lender;
    link->next_to_send++;
    ucx.host->borrow(packet->lender);
    if (gathering->count == MOST_PACKETS)
        send_bundle();
    return true;
}

bool ucx_burst_is_gathering(void)
{
    return gathering != NULL;
}
