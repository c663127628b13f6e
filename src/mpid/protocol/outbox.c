#include "mpid/protocol/outbox.h"

#include <stdlib.h>
#include <string.h>

#include "mpid/buffer/registry.h"
#include "mpid/channels/network.h"
#include "mpid/channels/shm/shm.h"
#include "mpid/protocol/gpu_staged.h"
#include "mpid/protocol/send.h"

/* On a node, scattered data is packed in pieces that stay in the L1 cache. */
enum { NEAR_PACKING_SIZE = 8 * KIB };

typedef struct control_packet {
    uint8_t kind, head_size;
    uint64_t head[CHANNEL_HEAD_MAX / 8];
} control_packet;

/* Scattered bytes that were packed for a channel which then took only some of them, or none. */
typedef struct leftover {
    const transfer *send;
    size_t begin, end;
    char bytes[];
} leftover;

static ssize_t send_packet(peer *to, const channel_packet *packet)
{
    ssize_t sent;
    if (!to->link)
        sent = CHANNEL_FULL;
    else if (to->route != ROUTE_SHM)
        sent = to->channel->send(to->link, packet);
    else if (to->endpoint->outbox.is_spilling)
        sent = shm_send_or_spill(to->link, packet);
    else
        sent = shm_send(to->link, packet);
    if (sent != CHANNEL_FULL)
        outbox_count(to, packet->kind);
    return sent;
}

static void drop_leftover(peer *to)
{
    free(to->leftover);
    to->leftover = NULL;
}

static bool has_controls(const peer *to)
{
    return to->control_first != to->control_end;
}

static void update_backlog(peer *to)
{
    const bool waits = has_controls(to) || !list_is_empty(&to->sends) ||
                       !list_is_empty(&to->pushes) || to->close_waits;
    if (waits == !list_is_empty(&to->backlog))
        return;
    if (waits) {
        list_append(&to->endpoint->backlog, &to->backlog);
    } else {
        list_remove(&to->backlog);
        list_init(&to->backlog);
        drop_leftover(to);
    }
    to->small_bound = waits ? 0 : to->ring_bound;
}

/* ---- Control packets ---- */

static control_packet *append_control(peer *to)
{
    if (to->control_end == to->control_capacity) {
        const size_t count = to->control_end - to->control_first, capacity = 2 * count + 8;
        control_packet *moved = malloc(capacity * sizeof *moved);
        if (!moved)
            return NULL;
        if (count > 0)
            memcpy(moved, to->controls + to->control_first, count * sizeof *moved);
        free(to->controls);
        to->controls = moved;
        to->control_first = 0;
        to->control_end = count;
        to->control_capacity = capacity;
    }
    return &to->controls[to->control_end++];
}

static void send_or_queue(peer *to, const channel_packet *packet)
{
    if (!link_ensure(to) || (!has_controls(to) && send_packet(to, packet) != CHANNEL_FULL))
        return;
    control_packet *waiting = append_control(to);
    if (!waiting) {
        peer_fail(to, peer_error(to, MPID_ERR_NO_MEM, "cannot be answered", "out of memory"));
        return;
    }
    waiting->kind = packet->kind;
    waiting->head_size = packet->head_size;
    memcpy(waiting->head, packet->head, packet->head_size);
    update_backlog(to);
}

void outbox_control(peer *to, uint8_t kind, const void *head, size_t head_size)
{
    send_or_queue(to, &(channel_packet){.kind = kind, .head_size = head_size, .head = head});
}

void outbox_cts(transfer *receive, const packet_cts *cts)
{
    const channel_packet packet = {
        .kind = PACKET_CTS, .head_size = sizeof *cts, .head = cts, .lender = receive};
    send_or_queue(receive->peer, &packet);
}

static bool flush_controls(peer *to)
{
    for (; has_controls(to); to->control_first++) {
        const control_packet *waiting = &to->controls[to->control_first];
        const channel_packet packet = {
            .kind = waiting->kind, .head_size = waiting->head_size, .head = waiting->head};
        if (send_packet(to, &packet) == CHANNEL_FULL)
            return false;
    }
    return true;
}

/* ---- Pieces of messages ---- */

/* How much the channel best takes at a time of data that it has to copy. */
static size_t piece_for(const peer *to)
{
    if (to->route != ROUTE_NETWORK)
        return NEAR_PACKING_SIZE;
    const size_t for_link = to->traits->pack_piece;
    return size_min(device.network->pack_piece, for_link > 0 ? for_link : SIZE_MAX);
}

/* Scattered data is packed here first: stores of a few bytes straight into a lane are slow. Returns
 * how much of the endpoint's buffer to use, or 0 if memory has run out. */
static size_t packing_size(const peer *to)
{
    endpoint *home = to->endpoint;
    const size_t wanted = piece_for(to);
    char *larger = wanted > home->outbox.packing_size
                       ? aligned_alloc(CACHE_LINE, size_round_up(wanted, CACHE_LINE))
                       : NULL;
    if (larger) {
        free(home->outbox.packing_buffer);
        home->outbox.packing_buffer = larger;
        home->outbox.packing_size = wanted;
    }
    return size_min(wanted, home->outbox.packing_size);
}

/* Without memory for it, the bytes are packed again. */
static void keep_leftover(const transfer *send, const void *bytes, size_t length)
{
    peer *to = send->peer;
    drop_leftover(to);
    to->leftover = malloc(sizeof *to->leftover + length);
    if (!to->leftover)
        return;
    *to->leftover = (leftover){send, send->begin, send->begin + length};
    memcpy(to->leftover->bytes, bytes, length);
}

static bool send_data(transfer *send, const channel_packet *packet)
{
    const ssize_t sent = send_packet(send->peer, packet);
    if (sent == CHANNEL_FULL)
        return false;
    send->begin += (size_t)sent;
    return true;
}

static bool send_leftover(transfer *send, channel_packet *packet, const leftover *packed)
{
    packet->data = packed->bytes + (send->begin - packed->begin);
    packet->length = size_min(packet->length, packed->end - send->begin);
    const bool went = send_data(send, packet);
    if (send->begin == packed->end)
        drop_leftover(send->peer);
    return went;
}

static bool send_scattered(transfer *send, channel_packet *packet)
{
    const leftover *packed = send->peer->leftover;
    const size_t begin = send->begin;
    if (packed && packed->send == send && packed->begin <= begin && begin < packed->end)
        return send_leftover(send, packet, packed);
    endpoint *home = send->peer->endpoint;
    char last_resort[256];
    const size_t size = packing_size(send->peer);
    char *buffer = size > 0 ? home->outbox.packing_buffer : last_resort;
    packet->data = buffer;
    packet->length = size_min(packet->length, size > 0 ? size : sizeof last_resort);
    MPID_Pack(&send->data, begin, buffer, packet->length);
    home->stats.bytes_packed += packet->length;
    const bool went = send_data(send, packet);
    const size_t sent = send->begin - begin;
    if (sent < packet->length)
        keep_leftover(send, buffer + sent, packet->length - sent);
    return went;
}

static bool send_from_gpu(transfer *send, channel_packet *packet)
{
    const peer *to = send->peer;
    packet->length = size_min(packet->length, to->route == ROUTE_SHM ? send->step : piece_for(to));
    if (!gpu_staged_fetch(send, packet))
        return false;
    const bool went = send_data(send, packet);
    gpu_staged_sent(send);
    return went;
}

bool outbox_send_piece(transfer *send, uint8_t kind, const void *head, size_t head_size)
{
    channel_packet packet = {.kind = kind,
                             .head_size = head_size,
                             .head = head,
                             .length = send->end - send->begin,
                             .lender = send,
                             .awaited = kind == PACKET_DATA};
    if (packet.length == 0)
        return send_data(send, &packet);
    if (!MPID_Data_is_addressable(&send->data))
        return (MPID_Data_is_on_gpu(&send->data) ? send_from_gpu : send_scattered)(send, &packet);
    packet.data = (const char *)MPID_Data_address(&send->data) + send->begin;
    packet.data_stays = true;
    if (send->peer->route == ROUTE_SHM)
        packet.length = size_min(packet.length, send->step);
    else
        packet.memory_handle = registry_handle_of(send);
    return send_data(send, &packet);
}

/* ---- Whose turn it is ---- */

static void send_close(peer *to)
{
    to->endpoint->outbox.is_spilling = true;
    const ssize_t sent = send_packet(to, &(channel_packet){.kind = PACKET_CLOSE});
    to->endpoint->outbox.is_spilling = false;
    to->close_waits = sent == CHANNEL_FULL && to->link;
}

/* New messages come before the rest of matched ones, which they hold up by a prefix at most. */
bool outbox_flush(peer *to)
{
    const uint64_t before = to->endpoint->outbox.packets_sent;
    if (UNLIKELY(to->close_waits))
        send_close(to);
    while (!to->error && flush_controls(to)) {
        if (!list_is_empty(&to->sends)) {
            if (!send_prefix(transfer_at(to->sends.next)))
                break;
        } else if (list_is_empty(&to->pushes) || !send_rest(transfer_at(to->pushes.next))) {
            break;
        }
    }
    update_backlog(to);
    return to->endpoint->outbox.packets_sent != before;
}

OUT_OF_LINE bool outbox_flush_all(endpoint *home)
{
    bool sent = false;
    LIST_FOR_EACH (link, &home->backlog)
        sent |= outbox_flush(CONTAINER_OF(link, peer, backlog));
    return sent;
}

void outbox_add(transfer *send)
{
    peer *to = send->peer;
    /* It is of an earlier use of this request, which was cancelled. */
    if (to->leftover && to->leftover->send == send)
        drop_leftover(to);
    transfer_enter(send, STAGE_QUEUED, &to->sends);
    outbox_flush(to);
}

OUT_OF_LINE void outbox_spill(peer *to)
{
    to->endpoint->outbox.is_spilling = true;
    while (flush_controls(to) && !list_is_empty(&to->sends) &&
           send_prefix(transfer_at(to->sends.next)))
        continue;
    to->endpoint->outbox.is_spilling = false;
    update_backlog(to);
}

/* A peer that lives would otherwise wait for us for ever. */
void outbox_close(peer *to)
{
    const int cause = MPID_Error_class(to->error);
    const bool must_tell = !to->knows_failure && cause != MPID_ERR_PROC_ABORTED;
    to->knows_failure = true;
    to->control_first = to->control_end;
    /* A bad packet can come before we have needed a link to its sender. */
    if (must_tell && cause == MPID_ERR_INTERN && !to->link)
        link_make(to);
    if (to->traits->sever)
        to->traits->sever(to->link);
    else if (must_tell)
        send_close(to);
    update_backlog(to);
}
