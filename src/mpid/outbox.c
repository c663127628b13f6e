#include "mpid/outbox.h"

#include <stdlib.h>
#include <string.h>

#include "mpid/failure.h"
#include "mpid/network.h"
#include "mpid/request.h"
#include "mpid/send.h"

typedef struct control_packet {
    uint8_t kind, head_size;
    uint64_t head[CHANNEL_HEAD_MAX / 8];
} control_packet;

MPID_Link backlogged_peers = LIST_EMPTY_AT(backlogged_peers);

/* Scattered bytes that were packed for a channel which then took only some of them, or none. */
typedef struct leftover {
    const MPID_Request *request;
    size_t begin, end;
    char bytes[];
} leftover;

static uint64_t packets_sent;
static bool is_spilling;

static ssize_t send_packet(peer *to, const channel_packet *packet)
{
    ssize_t sent = CHANNEL_FULL;
    if (to->route == ROUTE_SHM)
        sent = is_spilling ? shm_send_or_spill(to->link, packet) : shm_send(to->link, packet);
    else if (to->link)
        sent = to->channel->send(to->link, packet);
    packets_sent += sent != CHANNEL_FULL;
    return sent;
}

static void drop_leftover(peer *to)
{
    free(to->leftover);
    to->leftover = NULL;
}

static void update_backlog(peer *to)
{
    const bool waits =
        outbox_has_controls(to) || !list_is_empty(&to->sends) || !list_is_empty(&to->pushes);
    if (waits == !list_is_empty(&to->backlog))
        return;
    if (waits) {
        list_append(&backlogged_peers, &to->backlog);
    } else {
        list_remove(&to->backlog);
        list_init(&to->backlog);
        drop_leftover(to);
    }
    to->small_bound = waits ? 0 : peer_small_bound(to);
}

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
    const int error = peer_connect(to);
    if (error != MPID_SUCCESS) {
        failure_note(to, error);
        return;
    }
    if (!outbox_has_controls(to) && send_packet(to, packet) != CHANNEL_FULL)
        return;
    control_packet *waiting = append_control(to);
    if (!waiting) {
        failure_note(to, peer_error(to, MPID_ERR_NO_MEM, "cannot be answered", "out of memory"));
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

void outbox_answer(peer *to, MPID_Request *receive, const packet_clear *clear)
{
    send_or_queue(to, &(channel_packet){.kind = PACKET_CLEAR,
                                        .head_size = sizeof *clear,
                                        .head = clear,
                                        .lender = receive});
}

/* Scattered data is packed here first: stores of a few bytes straight into a lane are slow. */
static void *packing_buffer(const peer *to, size_t *size)
{
    static _Alignas(CACHE_LINE) char small[8 * KIB];
    static void *large;
    if (to->route == ROUTE_NETWORK && (large || (large = malloc(network_channel->pack_piece)))) {
        const size_t for_link = to->traits->pack_piece;
        *size = size_min(network_channel->pack_piece, for_link > 0 ? for_link : SIZE_MAX);
        return large;
    }
    *size = sizeof small;
    return small;
}

/* Without memory for it, the bytes are packed again. */
static void keep_leftover(peer *to, const MPID_Request *request, const void *bytes, size_t length)
{
    drop_leftover(to);
    to->leftover = malloc(sizeof *to->leftover + length);
    if (!to->leftover)
        return;
    *to->leftover = (leftover){request, request->transfer.begin, request->transfer.begin + length};
    memcpy(to->leftover->bytes, bytes, length);
}

static bool send_data(peer *to, MPID_Request *request, const channel_packet *packet)
{
    const ssize_t sent = send_packet(to, packet);
    if (sent == CHANNEL_FULL)
        return false;
    request->transfer.begin += (size_t)sent;
    return true;
}

static bool send_scattered(peer *to, MPID_Request *request, channel_packet *packet)
{
    const leftover *packed = to->leftover;
    const size_t begin = request->transfer.begin;
    if (packed && packed->request == request && packed->begin <= begin && begin < packed->end) {
        packet->data = packed->bytes + (begin - packed->begin);
        packet->length = size_min(packet->length, packed->end - begin);
        const bool went = send_data(to, request, packet);
        if (request->transfer.begin == packed->end)
            drop_leftover(to);
        return went;
    }
    size_t size;
    char *buffer = packing_buffer(to, &size);
    packet->data = buffer;
    packet->length = size_min(packet->length, size);
    MPID_Pack(&request->data, begin, buffer, packet->length);
    stats.bytes_packed += packet->length;
    const bool went = send_data(to, request, packet);
    const size_t sent = request->transfer.begin - begin;
    if (sent < packet->length)
        keep_leftover(to, request, buffer + sent, packet->length - sent);
    return went;
}

bool outbox_send_piece(peer *to, MPID_Request *request, uint8_t kind, const void *head,
                       size_t head_size)
{
    channel_packet packet = {.kind = kind,
                             .head_size = head_size,
                             .head = head,
                             .length = request->transfer.end - request->transfer.begin,
                             .lender = request,
                             .awaited = kind == PACKET_DATA};
    if (request->data.layout)
        return send_scattered(to, request, &packet);
    if (packet.length > 0) {
        packet.data = (const char *)request->data.base + request->transfer.begin;
        packet.data_stays = true;
        if (to->route == ROUTE_SHM)
            packet.length = size_min(packet.length, request->transfer.step);
        else
            packet.memory_handle = request_memory_handle(request);
    }
    return send_data(to, request, &packet);
}

bool outbox_offer_to_read(peer *to, MPID_Request *request, const packet_offer *offer)
{
    const channel_packet packet = {.kind = PACKET_READABLE,
                                   .head_size = sizeof *offer,
                                   .head = offer,
                                   .data = (const char *)request->data.base + offer->prefix,
                                   .data_stays = true,
                                   .length = offer->length - offer->prefix,
                                   .lender = request,
                                   .memory_handle = request_memory_handle(request)};
    const bool went = to->traits->offer(to->link, &packet);
    packets_sent += went;
    return went;
}

static bool flush_controls(peer *to)
{
    for (; outbox_has_controls(to); to->control_first++) {
        const control_packet *waiting = &to->controls[to->control_first];
        const channel_packet packet = {
            .kind = waiting->kind, .head_size = waiting->head_size, .head = waiting->head};
        if (send_packet(to, &packet) == CHANNEL_FULL)
            return false;
    }
    return true;
}

/* Envelopes come before the rest of matched messages, since each is held up by a prefix at most. */
bool outbox_flush(peer *to)
{
    const uint64_t before = packets_sent;
    while (flush_controls(to)) {
        if (!list_is_empty(&to->sends)) {
            if (!send_prefix(to, request_of(to->sends.next)))
                break;
        } else if (list_is_empty(&to->pushes) || !send_rest(to, request_of(to->pushes.next))) {
            break;
        }
    }
    update_backlog(to);
    return packets_sent != before;
}

void outbox_add(peer *to, MPID_Request *request)
{
    /* It is of an earlier use of this request, which was cancelled. */
    if (to->leftover && to->leftover->request == request)
        drop_leftover(to);
    request->stage = STAGE_QUEUED;
    list_append(&to->sends, &request->queue);
    outbox_flush(to);
}

OUT_OF_LINE void outbox_spill(peer *to)
{
    is_spilling = true;
    while (flush_controls(to) && !list_is_empty(&to->sends) &&
           send_prefix(to, request_of(to->sends.next)))
        continue;
    is_spilling = false;
    update_backlog(to);
}

void outbox_clear(peer *to)
{
    to->control_first = to->control_end;
    update_backlog(to);
    to->small_bound = peer_small_bound(to);
}
