/* Bundling a burst of small packets to one peer, since over TCP each message costs a system call.
 *
 * The first packets of a burst go at once, so a program that starts a few sends and then computes
 * loses nothing. Later ones gather in a bundle, which goes when it is full, when any other packet
 * is sent, at the next poll, or else with the courier. Until then their sends are not complete. */
#include <stdlib.h>

#include "mpid/channels/ucx/ucx.h"

/* A bundle fits one of TCP's segments. Copying a packet into it is cheaper than a system call. */
enum { SENT_AT_ONCE = 16, MOST_PACKETS = 16, BUNDLE_BYTES = 56 * KIB };
enum { LONGEST_PACKET = sizeof(ucx_header) + CHANNEL_SMALL_DATA };

typedef struct ucx_bundle {
    ucx_operation operation;
    size_t size;
    int count;
    void *lenders[MOST_PACKETS];
    char bytes[BUNDLE_BYTES];
} bundle;

static void end_bundle(ucx_operation *operation)
{
    bundle *sent = CONTAINER_OF(operation, bundle, operation);
    for (int i = 0; i < sent->count; i++)
        ucx.host->give_back(sent->lenders[i]);
}

static void send_bundle(ucx_worker *worker)
{
    bundle *full = worker->burst.bundle;
    ucx_link *link = full->operation.link;
    worker->burst.bundle = NULL;
    ucp_request_param_t parameters = ucx_operation_parameters(&full->operation, false);
    parameters.op_attr_mask |= UCP_OP_ATTR_FIELD_FLAGS;
    parameters.flags = UCP_AM_SEND_FLAG_EAGER;
    link->unflushed_bytes += full->size;
    ucx_operation_track(&full->operation,
                        link->fault != UCS_OK
                            ? UCS_STATUS_PTR(link->fault)
                            : ucp_am_send_nbx(link->ep, UCX_PACKET_ID, NULL, 0, full->bytes,
                                              full->size, &parameters));
}

void ucx_burst_end(ucx_worker *worker)
{
    if (worker->burst.bundle)
        send_bundle(worker);
    worker->burst.length = 0;
}

/* The bundle that is being filled, or a new one; NULL if none can be had. */
static bundle *bundle_for(ucx_link *link)
{
    ucx_worker *worker = link->worker;
    bundle *made;
    if (!worker->burst.bundle && ucx_courier_is_ready(worker) && (made = malloc(sizeof *made))) {
        made->operation = (ucx_operation){.link = link, .is_urgent = true, .end = end_bundle};
        made->size = 0;
        made->count = 0;
        worker->burst.bundle = made;
    }
    return worker->burst.bundle;
}

bool ucx_burst_take(ucx_link *link, const channel_packet *packet)
{
    ucx_worker *worker = link->worker;
    const bool is_small = !link->transport->is_card && packet->lender && !packet->memory_handle &&
                          packet->length > 0 && packet->length <= CHANNEL_SMALL_DATA;
    if (!is_small || link != worker->burst.link)
        ucx_burst_end(worker);
    worker->burst.link = link;
    bundle *open = is_small && ++worker->burst.length > SENT_AT_ONCE ? bundle_for(link) : NULL;
    if (!open)
        return false;
    open->size += ucx_write_packet(open->bytes + open->size, link, packet, packet->length, true);
    open->lenders[open->count++] = packet->lender;
    link->next_to_send++;
    ucx.host->borrow(packet->lender);
    if (open->count == MOST_PACKETS || open->size > BUNDLE_BYTES - LONGEST_PACKET)
        send_bundle(worker);
    return true;
}
