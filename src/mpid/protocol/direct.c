#include "mpid/protocol/direct.h"

#include "mpid/channels/shm/shm.h"
#include "mpid/match/match.h"
#include "mpid/node/alloc_mem.h"
#include "mpid/node/heap.h"
#include "mpid/node/kernel_copy.h"
#include "mpid/protocol/claim.h"
#include "mpid/protocol/gpu_direct.h"
#include "mpid/protocol/outbox.h"
#include "mpid/protocol/receive.h"
#include "mpid/protocol/send.h"
#include "util/valgrind.h"

/* What a side claims at a time: when it copies from buffer to buffer, and when to a lane. */
enum { DIRECT_CLAIM = MIB, LANE_CLAIM = 64 * KIB };
/* In WAY_PIPELINED the lane is the faster way. So the receiver takes over only when the sender has
 * sent nothing for a while, and starts with a small range in case the sender comes back. */
enum { SILENCE_NS = 2000, FIRST_TAKE_OVER = 256 * KIB, LARGEST_TAKE_OVER = 4 * MIB };
/* The receiver's half is this much larger, since the sender must first hear of the receive. */
enum { HEAD_START = 4 * KIB };

/* The peer writes the word too, so what comes out of it is checked. */
static bool is_within(transfer *part, claim_range range, size_t length)
{
    if (range.begin <= range.end && range.end <= length && range.end - range.begin <= part->missing)
        return true;
    peer_reject(part->peer, "it has divided a message wrongly");
    return false;
}

/* Copies between the same range of the two buffers. */
static bool copy_range(const transfer *part, copy_direction direction, size_t begin, size_t length)
{
    endpoint *home = part->peer->endpoint;
    const uint64_t there = part->address + begin;
    if (part->way != WAY_MAPPED) {
        char *here = (char *)MPID_Data_address(&part->data) + begin;
        if (kernel_copy(part->peer->neighbour, direction, there, here, length) != 0)
            return false;
        *(direction == COPY_TO_THERE ? &home->stats.bytes_pushed : &home->stats.bytes_pulled) +=
            length;
        return true;
    }
    void *mapped = heap_reach(&home->heap, there, length);
    if (!mapped)
        return false;
    if (direction == COPY_TO_THERE ? MPID_Pack(&part->data, begin, mapped, length)
                                   : MPID_Unpack(&part->data, begin, mapped, length))
        return false;
    home->stats.bytes_mapped += length;
    return true;
}

/* ---- The sender ---- */

void direct_announce(transfer *send, message_head *head)
{
    const void *buffer = MPID_Data_address(&send->data);
    head->address = head->way == WAY_MAPPED ? alloc_mem_key(&send->data) : (uintptr_t)buffer;
    if (buffer && head->length > head->prefix && head->length <= CLAIM_MAX_LENGTH)
        send->claim = head->claim = (int16_t)shm_claim_lend(send->peer->link);
}

void direct_take_claim_back(transfer *send)
{
    if (send->claim != NO_CLAIM)
        shm_claim_take_back(send->peer->link, send->claim);
    send->claim = NO_CLAIM;
}

static bool copy_to_receiver(const transfer *send, size_t begin, size_t length)
{
    const bool is_copied =
        shm_begin_write(send->peer->link) && copy_range(send, COPY_TO_THERE, begin, length);
    shm_end_write(send->peer->link);
    return is_copied;
}

/* Whatever does not go at once is given back, for the receiver to take if we then go away. */
bool direct_push(transfer *send)
{
    _Atomic uint64_t *word = shm_own_claim(send->peer->link, send->claim);
    const claim_range range = claim_front(word, send->address ? DIRECT_CLAIM : LANE_CLAIM);
    const size_t length = range.end - range.begin;
    if (length == 0 || !is_within(send, range, send->data.bytes)) {
        transfer_move(send, STAGE_AWAITING);
        return true;
    }
    if (send->address && copy_to_receiver(send, range.begin, length)) {
        send->begin = send->end = range.end;
        send->missing -= length;
        const packet_copied pushed = {send->peers_id, length};
        outbox_control(send->peer, PACKET_PUSHED, &pushed, sizeof pushed);
        return true;
    }
    send->address = 0;
    send->begin = range.begin;
    send->end = range.end;
    const bool went = send_data_packet(send);
    claim_return_front(word, send->end - send->begin);
    send->end = send->begin;
    return went;
}

/* The send that the receiver has claimed that range of; or NULL. */
static transfer *divided_send(peer *from, uint64_t id, claim_range range)
{
    transfer *send = transfer_find(from, id, false);
    if (!send)
        return NULL;
    if ((send->flags & FLAG_DIVIDES) && send->begin == send->end && range.begin < range.end)
        return is_within(send, range, send->data.bytes) ? send : NULL;
    peer_reject(from, "it names a range that it cannot have claimed");
    return NULL;
}

void direct_on_pulled(peer *from, const packet_copied *pulled)
{
    const claim_range as_long = {0, pulled->bytes};
    transfer *send = divided_send(from, pulled->id, as_long);
    if (send && (send->missing -= as_long.end) == 0) {
        transfer_finish(send);
        outbox_flush(from);
    }
}

void direct_on_resend(peer *from, const packet_resend *resend)
{
    const claim_range range = {resend->begin, resend->end};
    transfer *send = divided_send(from, resend->sender, range);
    if (!send)
        return;
    send->begin = range.begin;
    send->end = range.end;
    list_remove(&send->queue);
    transfer_enter(send, STAGE_PUSHING, &from->pushes);
    outbox_flush(from);
}

/* ---- The receiver ---- */

static bool copy_from_sender(const transfer *receive, size_t begin, size_t length)
{
    return copy_range(receive, COPY_FROM_THERE, begin, length) &&
           shm_read_is_valid(receive->peer->link);
}

bool direct_read_whole(transfer *receive, const message_head *head)
{
    receive->address = head->address;
    const bool can_divide = head->claim != NO_CLAIM && alloc_mem_key(&receive->data);
    if (can_divide || !copy_from_sender(receive, 0, status_of(receive)->bytes))
        return false;
    receive->flags |= FLAG_READ_WHOLE;
    return true;
}

static _Atomic uint64_t *word_of(const transfer *receive)
{
    return shm_peers_claim(receive->peer->link, receive->claim);
}

static size_t own_half(size_t length)
{
    const size_t half = length / 2 + size_min(length / 16, HEAD_START);
    return size_min(half / CACHE_LINE * CACHE_LINE, DIRECT_CLAIM);
}

void direct_divide(transfer *receive, const message_head *head, packet_cts *cts)
{
    const void *buffer = MPID_Data_address(&receive->data);
    if (head->claim == NO_CLAIM || !buffer || cts->length > CLAIM_MAX_LENGTH ||
        (head->way != WAY_MAPPED && !kernel_copy_works(receive->peer->neighbour)))
        return;
    const bool takes_over = head->way == WAY_PIPELINED;
    receive->begin = cts->length - (takes_over ? 0 : own_half(cts->length));
    receive->end = cts->length;
    receive->address = head->address;
    receive->step = takes_over ? FIRST_TAKE_OVER : DIRECT_CLAIM;
    receive->flags |= FLAG_DIVIDES;
    claim_open(word_of(receive), head->prefix, receive->begin);
    cts->divides = true;
    if (head->way == WAY_MAPPED)
        cts->address = alloc_mem_key(&receive->data);
    else if (head->way == WAY_KERNEL && !RUNNING_ON_VALGRIND) /* it would not see the writes */
        cts->address = (uintptr_t)buffer;
}

void direct_allow_pulling(transfer *receive)
{
    if (!(receive->flags & FLAG_DIVIDES))
        return;
    transfer_move(receive, STAGE_PULLING);
    receive->peer->next_look = clock_now_ns() + SILENCE_NS;
}

/* Returns how much it copied. What it cannot read, it asks the sender for, and claims no more. */
static size_t pull_range(transfer *receive, claim_range range)
{
    if (copy_from_sender(receive, range.begin, range.end - range.begin)) {
        const packet_copied pulled = {receive->peers_id, range.end - range.begin};
        outbox_control(receive->peer, PACKET_PULLED, &pulled, sizeof pulled);
        return pulled.bytes;
    }
    const packet_resend resend = {receive->peers_id, range.begin, range.end};
    outbox_control(receive->peer, PACKET_RESEND, &resend, sizeof resend);
    transfer_move(receive, STAGE_RECEIVING);
    return 0;
}

size_t direct_pull_first_share(transfer *receive)
{
    const claim_range range = {receive->begin, receive->end};
    return range.begin < range.end ? pull_range(receive, range) : 0;
}

static bool is_silent(peer *from, uint64_t now)
{
    if (now < from->next_look)
        return false;
    if (!shm_is_sending(from->link))
        return true;
    from->next_look = now + SILENCE_NS;
    return false;
}

/* A rank that takes queued messages one at a time holds all their senders up. If they share CPUs,
 * waiting for each to run again would cost a turn of them all. */
static bool is_bottleneck(const endpoint *home)
{
    return MPIR_Process.crowded && !list_is_empty(&home->unexpected) && !match_has_receives(home);
}

OUT_OF_LINE bool direct_pull(endpoint *home)
{
    const uint64_t now = clock_now_ns();
    LIST_FOR_EACH (link, &home->transfers[STAGE_PULLING]) {
        transfer *receive = transfer_at(link);
        if (receive->way == WAY_GPU) {
            if (gpu_direct_poll(receive))
                return true;
            continue;
        }
        const bool takes_over = receive->way == WAY_PIPELINED;
        if (takes_over && !is_bottleneck(home) && !is_silent(receive->peer, now))
            return false;
        const claim_range range = claim_back(word_of(receive), receive->step);
        if (range.begin == range.end || !is_within(receive, range, status_of(receive)->bytes)) {
            transfer_move(receive, STAGE_RECEIVING);
            continue;
        }
        if (takes_over)
            receive->step = size_min(2 * (size_t)receive->step, LARGEST_TAKE_OVER);
        receive_count(receive, pull_range(receive, range));
        return true;
    }
    return false;
}
