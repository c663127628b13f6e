/* Sending. A send's `begin` and `end` are the range that it must send next: first the prefix, and
 * after the CTS either all the rest or, if the two sides divide it, each range that it claims. Then
 * it is over when no byte is `missing`, whichever side has copied it. */
#include "mpid/protocol/send.h"

#include "mpid/channels/shm/shm.h"
#include "mpid/core/settings.h"
#include "mpid/match/match.h"
#include "mpid/node/alloc_mem.h"
#include "mpid/node/kernel_copy.h"
#include "mpid/node/wake.h"
#include "mpid/protocol/credit.h"
#include "mpid/protocol/direct.h"
#include "mpid/protocol/gpu_direct.h"
#include "mpid/protocol/outbox.h"
#include "mpid/protocol/rdma.h"
#include "mpid/protocol/way.h"
#include "util/valgrind.h"

enum { LEAST_PIECE = 4 * KIB, MOST_PIECE = 64 * KIB, MANY_PIECES = 8, FEW_PIECES = 2 };

/* ---- The first packet ---- */

static way_facts facts_of(const transfer *send)
{
    const peer *to = send->peer;
    const bool is_near = to->route == ROUTE_SHM;
    const bool is_addressable = MPID_Data_is_addressable(&send->data);
    const size_t bytes = send->data.bytes;
    const size_t limit = is_near             ? settings.eager_limit
                         : to->traits->offer ? settings.rdma_eager_limit
                                             : settings.network_eager_limit;
    return (way_facts){
        .bytes = bytes,
        .eager_limit = limit,
        .is_synchronous = send->kind == KIND_SYNCHRONOUS_SEND,
        .has_credit = to->credit >= size_min(bytes, limit) + MESSAGE_CHARGE,
        .is_in_heap = is_near && alloc_mem_key(&send->data),
        .has_gpu_ipc = is_near && MPID_Data_is_on_gpu(&send->data) && settings.gpu_ipc,
        /* Valgrind would object to the padding of structs in a system call. */
        .has_kernel_copy = is_near && is_addressable && bytes > limit && !RUNNING_ON_VALGRIND &&
                           kernel_copy_works(to->neighbour),
        .has_rdma = !MPID_Data_layout(&send->data) && to->traits->offer,
    };
}

/* On a node, small pieces let the receiver copy one out while we copy the next in, but each is
 * slower to copy. They are of no use if the receiver is not running, or is busy: with our last
 * message in a stream, or with sending its own in an exchange. */
static size_t piece_size(endpoint *home, size_t bytes)
{
    if (MPIR_Process.crowded && node_is_crowded())
        return MOST_PIECE;
    const bool is_busy = shm_is_in_burst(home->shm) || match_newest_capacity(home) >= bytes / 2;
    const size_t share = bytes / (is_busy ? FEW_PIECES : MANY_PIECES);
    return size_min(size_max(share / LEAST_PIECE * LEAST_PIECE, LEAST_PIECE), MOST_PIECE);
}

static bool send_eager(transfer *send)
{
    peer *to = send->peer;
    const packet_eager head = {send->envelope, send->data.bytes};
    send->end = head.length;
    if (!outbox_send_piece(send, PACKET_EAGER, &head, sizeof head))
        return false;
    to->credit -= head.length + MESSAGE_CHARGE;
    stats_count(&to->endpoint->stats.eager[to->route], head.length);
    return true;
}

static bool send_rts(transfer *send, way chosen, const way_facts *facts)
{
    peer *to = send->peer;
    const bool is_short = facts->bytes <= facts->eager_limit;
    message_head head = {.envelope = send->envelope,
                         .length = facts->bytes,
                         .sender = send->id,
                         .way = chosen,
                         .lacks_credit = (chosen == WAY_PIPELINED || chosen == WAY_GPU) &&
                                         is_short && !facts->is_synchronous,
                         .claim = NO_CLAIM};
    if (chosen == WAY_PIPELINED && facts->has_credit)
        head.prefix = size_min(facts->bytes, facts->eager_limit);
    if (chosen == WAY_RDMA && to->credit >= RDMA_PREFIX + MESSAGE_CHARGE)
        head.prefix = RDMA_PREFIX;
    send->end = head.prefix;
    if (to->route == ROUTE_SHM)
        direct_announce(send, &head);
    if (!(chosen == WAY_RDMA ? rdma_offer(send, &head)
                             : outbox_send_piece(send, PACKET_RTS, &head, sizeof head))) {
        direct_take_claim_back(send);
        return false;
    }
    send->way = chosen;
    to->credit -= credit_charge(&head);
    stats_count(&to->endpoint->stats.rendezvous[to->route], head.length);
    to->endpoint->stats.rendezvous_by_way[chosen]++;
    return true;
}

/* The way is chosen only now, by the credit that there is when the message's turn has come. */
static bool send_first_packet(transfer *send)
{
    way_facts facts = facts_of(send);
    /* A send that cannot read its buffer takes the way that has no prefix: see packet.h. */
    if (UNLIKELY(status_of(send)->error))
        facts = (way_facts){facts.bytes, facts.eager_limit, .is_synchronous = facts.is_synchronous};
    way chosen = way_choose(&facts);
    if (send->peer->route == ROUTE_SHM)
        send->step = piece_size(send->peer->endpoint, facts.bytes);
    if (chosen == WAY_EAGER)
        return send_eager(send);
    if (send->id == NO_ID && !transfer_take_id(send)) {
        /* The link fails, since both sides may wait for answers before they look at this send. */
        peer_fail(send->peer,
                  peer_error(send->peer, MPID_ERR_NO_MEM, "cannot be sent to", "out of memory"));
        return false;
    }
    if (chosen == WAY_RDMA) {
        if (send_rts(send, chosen, &facts))
            return true;
        facts.has_rdma = false; /* the channel could not register the buffer */
        chosen = way_choose(&facts);
    }
    return send_rts(send, chosen, &facts);
}

void send_start(transfer *send, peer *to)
{
    transfer_bind(send, to);
    send->begin = 0;
    outbox_add(send);
}

/* ---- The prefix and the rest ---- */

static void ask_to_cancel(const transfer *send)
{
    outbox_control(send->peer, PACKET_CANCEL, &send->id, sizeof send->id);
}

static void begin_pushing(transfer *send)
{
    if (!(send->flags & FLAG_DIVIDES))
        send->end += send->missing;
    list_remove(&send->queue);
    transfer_enter(send, STAGE_PUSHING, &send->peer->pushes);
}

bool send_prefix(transfer *send)
{
    if (send->stage == STAGE_QUEUED && !send_first_packet(send))
        return false;
    send->stage = STAGE_PREFIX;
    while (send->begin < send->end)
        if (!outbox_send_piece(send, PACKET_MORE, NULL, 0))
            return false;
    if (send->way == WAY_EAGER) {
        transfer_finish(send);
    } else if (send->flags & FLAG_CLEARED) {
        begin_pushing(send);
    } else {
        transfer_move(send, STAGE_AWAITING);
        if (send->flags & FLAG_CANCELLING)
            ask_to_cancel(send);
    }
    return true;
}

bool send_data_packet(transfer *send)
{
    const packet_data head = {send->peers_id, send->begin};
    const bool went = outbox_send_piece(send, PACKET_DATA, &head, sizeof head);
    send->missing -= size_min(send->begin - head.offset, send->missing);
    return went;
}

bool send_rest(transfer *send)
{
    bool went = true;
    if (UNLIKELY(status_of(send)->error) && send->missing > 0) {
        outbox_control(send->peer, PACKET_FAILED, &send->peers_id, sizeof send->peers_id);
        transfer_finish(send);
        return true;
    }
    if (UNLIKELY(gpu_direct_is_asked(send)) && send->missing > 0)
        return gpu_direct_offer(send);
    if (send->begin < send->end)
        went = send_data_packet(send);
    else if (send->missing > 0)
        went = direct_push(send);
    if (send->missing == 0)
        transfer_finish(send);
    return went;
}

/* ---- The receiver's answers ---- */

/* The send that a CTS, FIN or CANCELLED names, or NULL. Each send gets only one of those. */
static transfer *answered_send(peer *from, uint64_t id)
{
    transfer *send = transfer_find(from, id, false);
    if (!send || (send->way != WAY_EAGER && !(send->flags & FLAG_CLEARED)))
        return send;
    peer_reject(from, "it answers a send that awaits no answer");
    return NULL;
}

void send_on_cts(peer *from, const packet_cts *cts)
{
    transfer *send = answered_send(from, cts->sender);
    if (!send)
        return;
    if (cts->length > send->data.bytes || (cts->divides && send->claim == NO_CLAIM)) {
        peer_reject(from, "it asks for more than the request to send allows");
        return;
    }
    send->peers_id = cts->receiver;
    send->missing = cts->length - size_min(send->end, cts->length);
    send->address = cts->address;
    send->flags |= FLAG_CLEARED | (cts->divides ? FLAG_DIVIDES : 0);
    if (!cts->divides)
        direct_take_claim_back(send);
    if (send->stage == STAGE_AWAITING) {
        begin_pushing(send);
        outbox_flush(from);
    }
}

void send_on_fin(peer *from, const packet_fin *fin)
{
    if (fin->claim != NO_CLAIM &&
        (from->route != ROUTE_SHM || !shm_claim_take_back(from->link, fin->claim))) {
        peer_reject(from, "it gives back a word that it was not lent");
        return;
    }
    transfer *send = fin->sender == NO_ID ? NULL : answered_send(from, fin->sender);
    if (send && send->stage == STAGE_AWAITING &&
        (send->way == WAY_MAPPED || send->way == WAY_RDMA)) {
        transfer_finish(send);
        outbox_flush(from);
    } else if (send) {
        peer_reject(from, "it ends a message that it cannot have read");
    }
}

/* ---- Cancelling ---- */

static void end_cancelled(transfer *send)
{
    direct_take_claim_back(send);
    status_of(send)->cancelled = true;
    transfer_finish(send);
}

void send_on_cancelled(peer *from, uint64_t sender)
{
    transfer *send = answered_send(from, sender);
    if (send && send->stage == STAGE_AWAITING && (send->flags & FLAG_CANCELLING))
        end_cancelled(send);
    else if (send)
        peer_reject(from, "it drops a message that was not cancelled");
}

void send_cancel(transfer *send)
{
    peer *to = send->peer;
    if (send->stage == STAGE_QUEUED) {
        end_cancelled(send);
        outbox_flush(to);
    } else if (send->way != WAY_EAGER && !(send->flags & (FLAG_CLEARED | FLAG_CANCELLING))) {
        send->flags |= FLAG_CANCELLING;
        if (send->stage == STAGE_AWAITING)
            ask_to_cancel(send);
    }
}
