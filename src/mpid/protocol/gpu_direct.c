#include "mpid/protocol/gpu_direct.h"

#include "mpid/channels/shm/shm.h"
#include "mpid/core/settings.h"
#include "mpid/protocol/gpu_part.h"
#include "mpid/protocol/outbox.h"
#include "mpid/protocol/receive.h"

/* A piece takes several times as long to copy as to offer. Each receiver may hold up two. */
enum { MOST_PACKED = 32 * MIB, SCRATCH_A_PEER = 2 * MOST_PACKED };

/* Every receiver takes contiguous bytes. One copy also moves rows to rows of the same width, which
 * is then what it asks for, or to contiguous memory. */
static const uint64_t ANY_ROWS = UINT64_MAX, NO_ROWS = UINT64_MAX - 1;

/* ---- The sender ---- */

static bool lend(transfer *send, const gpu_allocation *allocation, const gpu_rows *rows,
                 packet_offer *offer)
{
    gpu_ticket ticket;
    if (!gpu_share_lend(allocation, &ticket))
        return false;
    gpu_part_of(send)->ticket = ticket.number;
    gpu_part_of(send)->length = rows->count * rows->width;
    *offer = (packet_offer){.receiver = send->peers_id,
                            .offset = send->begin,
                            .table = ticket.table,
                            .ticket = ticket.number,
                            .start = rows->address - allocation->start,
                            .rows = rows->count,
                            .width = rows->width,
                            .pitch = rows->pitch};
    return true;
}

static bool lend_buffer(transfer *send, packet_offer *offer)
{
    gpu_allocation allocation;
    gpu_rows rows;
    return send->begin == 0 && gpu->find(gpu_first_byte(&send->data), &allocation) == 0 &&
           allocation.can_export && gpu_rows_of(&send->data, send->end, &allocation, &rows) &&
           (rows.count == 1 || send->address == ANY_ROWS || send->address == rows.width) &&
           (gpu_note_use(&allocation) || send->is_persistent) &&
           gpu_await_default_stream(&send->data, allocation.context) == MPID_SUCCESS &&
           lend(send, &allocation, &rows, offer);
}

static bool lend_packed(transfer *send, size_t length, packet_offer *offer)
{
    gpu_part *held = gpu_part_of(send);
    gpu_allocation allocation;
    gpu_queue *queue;
    if (MPID_Gpu_alloc(length, &send->data, &held->scratch) != MPID_SUCCESS)
        return false;
    held->length = length;
    send->peer->gpu_scratch += gpu_scratch_size(length);
    const gpu_rows packed = {(uintptr_t)held->scratch, 1, length, 0};
    if (gpu->find(packed.address, &allocation) != MPID_SUCCESS ||
        !lend(send, &allocation, &packed, offer) || gpu_queue_take(&send->data, &queue) != 0)
        return false;
    stats_add(&gpu_stats.bytes_packed, length);
    return gpu_queue_give_back(
               queue, gpu_gather(queue, &send->data, send->begin, packed.address, length)) == 0;
}

/* If the GPU has failed, staging fails too, and reports it. */
bool gpu_direct_offer(transfer *send)
{
    const size_t length = size_min(send->end - send->begin, MOST_PACKED);
    if (send->peer->gpu_scratch + gpu_scratch_size(length) > SCRATCH_A_PEER)
        return false;
    packet_offer offer;
    if (gpu_part_make(send) == MPID_SUCCESS &&
        (lend_buffer(send, &offer) || lend_packed(send, length, &offer))) {
        transfer_move(send, STAGE_AWAITING);
        outbox_control(send->peer, PACKET_OFFER, &offer, sizeof offer);
    } else {
        gpu_part_end(send);
        send->address = 0;
    }
    return true;
}

void gpu_direct_on_taken(peer *from, const packet_taken *taken)
{
    transfer *send = transfer_find(from, taken->sender, false);
    if (!send)
        return;
    if (send->stage != STAGE_AWAITING || !send->holding || !gpu_part_of(send)->ticket) {
        peer_reject(from, "it takes a piece that was not offered");
        return;
    }
    const size_t length = taken->is_refused ? 0 : gpu_part_of(send)->length;
    gpu_part_end(send);
    send->begin += length;
    send->missing -= length;
    if (taken->is_refused)
        send->address = 0;
    if (send->missing == 0) {
        transfer_finish(send);
    } else {
        list_remove(&send->queue);
        transfer_enter(send, STAGE_PUSHING, &from->pushes);
    }
    outbox_flush(from);
}

/* ---- The receiver ---- */

uint64_t gpu_direct_ask(transfer *receive)
{
    const size_t length = status_of(receive)->bytes;
    gpu_allocation allocation;
    gpu_rows rows;
    if (!settings.gpu_ipc || !MPID_Data_is_on_gpu(&receive->data) || length == 0 ||
        gpu->find(gpu_first_byte(&receive->data), &allocation) != MPID_SUCCESS)
        return 0;
    if (!gpu_rows_of(&receive->data, length, &allocation, &rows))
        return NO_ROWS;
    return rows.count == 1 ? ANY_ROWS : rows.width;
}

/* Returns false if the rows do not suit the buffer. */
static bool start_copy(transfer *receive, size_t offset, const gpu_rows *from)
{
    gpu_queue *queue = gpu_part_of(receive)->queue;
    const size_t length = from->count * from->width;
    gpu_rows to;
    if (from->count == 1) {
        gpu_part_note(receive, gpu_scatter(queue, &receive->data, offset, from->address, length));
        return true;
    }
    if (offset > 0 || !gpu_rows_of(&receive->data, length, &queue->allocation, &to) ||
        (to.count > 1 && to.width != from->width))
        return false;
    const gpu_strip strip = {.to = to.address,
                             .from = from->address,
                             .to_pitch = to.count > 1 ? to.pitch : (ptrdiff_t)from->width,
                             .from_pitch = from->pitch,
                             .width = from->width,
                             .rows = from->count};
    gpu_part_note(receive, gpu_copy_strip(queue, &strip));
    return true;
}

static bool start_pulling(transfer *receive, const packet_offer *offer)
{
    gpu_allocation mapped;
    if (gpu_part_take_queue(receive) != MPID_SUCCESS)
        return false;
    gpu_part *held = gpu_part_of(receive);
    held->length = offer->rows * offer->width;
    held->mapping =
        gpu_share_map(receive->peer->neighbour, (gpu_ticket){offer->table, offer->ticket},
                      held->queue->context, &mapped);
    if (!held->mapping)
        return false;
    const gpu_rows from = {mapped.start + offer->start, offer->rows, offer->width, offer->pitch};
    return gpu_holds_rows(&mapped, &from) && start_copy(receive, offer->offset, &from);
}

/* A sender that has given the link up may have reused its buffer during the copy. */
static void end_piece(transfer *receive, bool is_copied)
{
    const size_t length = is_copied ? gpu_part_of(receive)->length : 0;
    gpu_part_end(receive);
    const packet_taken taken = {receive->peers_id,
                                !is_copied || !shm_read_is_valid(receive->peer->link)};
    outbox_control(receive->peer, PACKET_TAKEN, &taken, sizeof taken);
    transfer_move(receive, STAGE_RECEIVING);
    if (!taken.is_refused) {
        stats_add(&gpu_stats.bytes_by_ipc, length);
        receive_count(receive, length);
    }
}

void gpu_direct_on_offer(peer *from, const packet_offer *shared)
{
    const packet_offer offer = *shared;
    size_t length;
    if (__builtin_mul_overflow(offer.rows, offer.width, &length))
        length = SIZE_MAX;
    transfer *receive = receive_find(from, offer.receiver, offer.offset, length);
    if (!receive)
        return;
    if (receive->way != WAY_GPU || !MPID_Data_is_on_gpu(&receive->data) || receive->holding ||
        length == 0) {
        peer_reject(from, "it offers a piece that was not asked for");
        return;
    }
    const bool may_keep_queue = !gpu_queues_are_scarce();
    const bool has_started = start_pulling(receive, &offer);
    if (has_started && may_keep_queue)
        transfer_move(receive, STAGE_PULLING);
    else
        end_piece(receive, has_started);
}

bool gpu_direct_poll(transfer *receive)
{
    bool is_idle;
    gpu_part_note(receive, gpu_queue_test(gpu_part_of(receive)->queue, &is_idle));
    if (is_idle)
        end_piece(receive, true);
    return is_idle;
}
