/* Bundling a burst of small packets to one peer, since over TCP each message costs a system call.
 *
 * The first packets of a burst go at once, so a program that starts a few sends and then computes
 * loses nothing. Later ones gather in a bundle, which goes when it is full, when any other packet
 * is sent, and at the next poll. Until then their sends are not complete. */
#include <stdlib.h>
#include <string.h>

#include "mpid/channels/ucx/ucx.h"

enum { SENT_AT_ONCE = 16, MOST_PACKETS = 16, MOST_DATA = 256 };

typedef struct bundle {
    MPID_Link finished;
    ucx_link *link;
    size_t size;
    int count;
    void *lenders[MOST_PACKETS];
    char bytes[MOST_PACKETS * (sizeof(ucx_header) + MOST_DATA)];
} bundle;

static ucx_link *burst_link;
static unsigned burst_length;
static bundle *gathering;
/* Those that UCX is done with. Loans may be given back only from `poll`. */
static MPID_Link finished = LIST_EMPTY_AT(finished);

static void finish(bundle *sent, ucs_status_t status)
{
    if (status != UCS_OK)
        ucx_link_fail(sent->link, status);
    list_append(&finished, &sent->finished);
}

static void on_sent(void *request, ucs_status_t status, void *user_data)
{
    bundle *sent = user_data;
    sent->link->sends_under_way--;
    finish(sent, status);
    ucp_request_free(request);
}

static void send_bundle(void)
{
    bundle *full = gathering;
    ucx_link *link = full->link;
    gathering = NULL;
    const ucp_request_param_t parameters = ucx_send_parameters(on_sent, full, false);
    ucs_status_ptr_t request = link->fault != UCS_OK
                                   ? UCS_STATUS_PTR(link->fault)
                                   : ucp_am_send_nbx(link->endpoint, UCX_MESSAGE_ID, NULL, 0,
                                                     full->bytes, full->size, &parameters);
    link->unflushed_bytes += full->size;
    if (UCS_PTR_IS_PTR(request))
        link->sends_under_way++;
    else
        finish(full, UCS_PTR_STATUS(request));
}

void ucx_burst_end(void)
{
    if (gathering)
        send_bundle();
    burst_length = 0;
}

static bool start_bundle(ucx_link *link)
{
    gathering = malloc(sizeof *gathering);
    if (gathering) {
        gathering->link = link;
        gathering->size = 0;
        gathering->count = 0;
    }
    return gathering != NULL;
}

bool ucx_burst_take(ucx_link *link, const channel_packet *packet)
{
    const bool is_small = ucx.is_tcp_only && packet->lender && !packet->memory_handle &&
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

bool ucx_burst_give_back(void)
{
    const bool has_any = !list_is_empty(&finished);
    LIST_FOR_EACH (link, &finished) {
        bundle *sent = CONTAINER_OF(link, bundle, finished);
        for (int i = 0; i < sent->count; i++)
            ucx.host->give_back(sent->lenders[i]);
        free(sent);
    }
    list_init(&finished);
    return has_any;
}

bool ucx_burst_is_pending(void)
{
    return gathering || !list_is_empty(&finished);
}
