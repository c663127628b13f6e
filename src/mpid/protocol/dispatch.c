/* The device as channels see it: each packet that arrives goes to its side of the protocols. */
#include <stdarg.h>
#include <stdio.h>

#include "hang/census.h"
#include "mpid/buffer/registry.h"
#include "mpid/channels/network.h"
#include "mpid/channels/shm/shm.h"
#include "mpid/protocol/direct.h"
#include "mpid/protocol/gpu_direct.h"
#include "mpid/protocol/receive.h"
#include "mpid/protocol/send.h"
#include "util/limit.h"

/* ---- Packets ---- */

static void on_pushed(peer *from, const packet_copied *pushed)
{
    const size_t bytes = pushed->bytes;
    transfer *receive = receive_find(from, pushed->id, 0, bytes);
    if (receive && receive->way != WAY_PIPELINED && (receive->flags & FLAG_DIVIDES))
        receive_count(receive, bytes);
    else if (receive)
        peer_reject(from, "it reports a copy that it cannot have made");
}

static void on_presence(const peer *from, bool is_present)
{
    if (from->id < MPIR_Process.size)
        atomic_store_explicit(&device.fates[from->id].has_left, !is_present, memory_order_relaxed);
}

static void on_census(peer *from, const void *packet)
{
    if (from->endpoint->number == 0 && census_deliver(from->id, packet))
        on_presence(from, true);
    else
        peer_reject(from, "it is of a census that its sender has no part in");
}

static void on_close(peer *from, const char *why)
{
    from->knows_failure = true;
    peer_fail(from, peer_error(from, MPID_ERR_OTHER, "has closed the link", why));
}

/* For packets without data. Returns whether they may have completed a transfer. */
static bool dispatch_control(peer *from, uint8_t kind, const void *head)
{
    const uint64_t *word = head;
    switch (kind) {
    case PACKET_CTS:
        send_on_cts(from, head);
        return false;
    case PACKET_PUSHED:
        on_pushed(from, head);
        return true;
    case PACKET_PULLED:
        direct_on_pulled(from, head);
        return true;
    case PACKET_RESEND:
        direct_on_resend(from, head);
        return false;
    case PACKET_FIN:
        send_on_fin(from, head);
        return ((const packet_fin *)head)->sender != NO_ID;
    case PACKET_OFFER:
        gpu_direct_on_offer(from, head);
        return false;
    case PACKET_TAKEN:
        gpu_direct_on_taken(from, head);
        return true;
    case PACKET_FAILED:
        receive_on_failed(from, *word);
        return true;
    case PACKET_CREDIT:
        from->credit += *word;
        return false;
    case PACKET_CANCEL:
        receive_on_cancel(from, *word);
        return false;
    case PACKET_CANCELLED:
        send_on_cancelled(from, *word);
        return false;
    case PACKET_PRESENCE:
        on_presence(from, *word != 0);
        return false;
    case PACKET_CLOSE:
        on_close(from, "it has had a fault of its own, such as lack of memory");
        return false;
    case PACKET_CENSUS:
        on_census(from, head);
        return false;
    default:
        peer_reject(from, "it is of an unknown kind");
        return false;
    }
}

OUT_OF_LINE static bool dispatch(peer *from, uint8_t kind, const void *head, const void *data,
                                 size_t length)
{
    switch (kind) {
    case PACKET_EAGER:
        return receive_on_eager(from, head, data, length);
    case PACKET_RTS:
        return receive_on_rts(from, head, data, length);
    case PACKET_MORE:
        return receive_on_more(from, data, length);
    case PACKET_DATA:
        return receive_on_data(from, head, data, length);
    default:
        return dispatch_control(from, kind, head);
    }
}

bool shm_deliver(peer *from, uint8_t kind, const void *head, const void *data, size_t length)
{
    if (UNLIKELY(from->error))
        return false;
    if (LIKELY(kind == PACKET_SMALL))
        return receive_on_small(from, head, data, length);
    return dispatch(from, kind, head, data, length);
}

/* ---- The host of the other channels ---- */

/* The calling worker's peer, unless that has failed. */
static peer *live_peer(int id)
{
    endpoint *home = network_caller();
    peer *other = id >= 0 && id < home->peer_count && (id < MPIR_Process.size || home->peers[id])
                      ? peer_get(home, id)
                      : NULL;
    return other && !other->error ? other : NULL;
}

/* The same, for a packet that has come, which it counts: see outbox_count. */
static peer *sender_of(int id, uint8_t kind)
{
    peer *from = live_peer(id);
    if (from && kind != PACKET_CENSUS) {
        from->endpoint->changes++;
        from->endpoint->in_flight--;
    }
    return from;
}

static bool deliver(int id, uint8_t kind, const void *head, const void *data, size_t length)
{
    peer *from = sender_of(id, kind);
    if (from && from->route <= ROUTE_SHM)
        peer_reject(from, "it has come by the wrong route");
    return from && shm_deliver(from, kind, head, data, length);
}

static void offered(int id, uint8_t kind, const void *head, void *offer, size_t length)
{
    peer *from = sender_of(id, kind);
    if (from && kind == PACKET_RTS && from->route == ROUTE_NETWORK)
        receive_on_offer(from, head, offer, length);
    else if (from)
        peer_reject(from, "it offers data, but is no request to send");
}

static void *place(int id, uint8_t kind, const void *head, size_t length, void **memory_handle)
{
    const packet_data *data = head;
    peer *from = kind == PACKET_DATA ? live_peer(id) : NULL;
    const transfer *receive =
        from ? receive_find(from, data->receiver, data->offset, length) : NULL;
    char *buffer = receive ? MPID_Data_address(&receive->data) : NULL;
    if (!buffer)
        return NULL;
    *memory_handle = registry_handle_of(receive);
    return buffer + data->offset;
}

static void *lender_of(const void *head)
{
    return transfer_with_id(network_caller(), ((const packet_data *)head)->receiver);
}

static void taken(int id, void *lender, size_t length)
{
    if (live_peer(id))
        receive_count(lender, length);
}

static void set_traits(int id, const channel_traits *traits)
{
    network_caller()->peers[id]->traits = traits;
}

static void give_up(peer *other, int error_class, const char *what, const char *why)
{
    char cause[256];
    snprintf(cause, sizeof cause, "%s", why);
    limit_name_if_near(cause, sizeof cause);
    peer_fail(other, peer_error(other, error_class, what, cause));
}

static void lost(int id, const char *why)
{
    peer *other = live_peer(id);
    if (!other)
        return;
    give_up(other, MPID_ERR_PROC_ABORTED, "is lost", why);
    if (id < MPIR_Process.size)
        atomic_store_explicit(&device.fates[id].death, other->error, memory_order_relaxed);
}

static void closed(int id, const char *why)
{
    peer *other = live_peer(id);
    if (other)
        on_close(other, why);
}

static void broken(int id, const char *why)
{
    peer *other = live_peer(id);
    if (!other)
        return;
    link_connect(other); /* only over a link can the channel tell the peer */
    give_up(other, MPID_ERR_OTHER, "is cut off by a fault in this process", why);
}

static void rejected(int id, const char *why)
{
    peer *other = live_peer(id);
    if (!other)
        return;
    link_connect(other); /* as above */
    peer_reject(other, why);
}

/* A network library seldom says that it has run out of descriptors or address space. */
__attribute__((format(printf, 2, 3))) static int channel_error(int error_class, const char *format,
                                                               ...)
{
    char text[400];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    limit_name_if_near(text, sizeof text);
    return MPID_Error(error_class, "%s", text);
}

static void accept_gpu_memory(void)
{
    device.network_takes_gpu = true;
}

static bool is_on_gpu(const void *address)
{
    const MPID_Data byte = MPID_Data_classify(address, 1, NULL);
    return MPID_Data_is_on_gpu(&byte);
}

channel_host device_host = {
    .deliver = deliver,
    .place = place,
    .borrow = transfer_lend,
    .give_back = transfer_end_loan,
    .lost = lost,
    .find_peer = MPID_Peer_find,
    .error = channel_error,
    .fail = device_fail,
    .broken = broken,
    .set_traits = set_traits,
    .taken = taken,
    .lender_of = lender_of,
    .closed = closed,
    .offered = offered,
    .rejected = rejected,
    .accept_gpu_memory = accept_gpu_memory,
    .is_on_gpu = is_on_gpu,
};
