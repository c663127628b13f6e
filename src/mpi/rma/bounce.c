#include "mpi/rma/bounce.h"

#include "mpi/rma/transfer.h"

/* A slot's state is one of these, plus STAGES times the serial of its offer. */
enum { OFFERED, TAKEN, DONE, WITHDRAWN, STAGES };

/* In a virtual machine on Zen 5, the kernel takes 2 us to start a copy, and then 1 ns for 10 bytes.
 * An origin waits for the server as long as the start, and a third as long as the bytes. */
enum { PATIENCE_NS = 2000, BYTES_A_NS = 32 };

static MPIR_Bounce_buffer *buffer_of(const MPIR_Win *win, int rank)
{
    return &win->bounce_buffers[win->targets[rank].member];
}

static struct MPIR_Bounce_slot *slot_of(const MPIR_Win *win, int origin, uint64_t serial)
{
    return &buffer_of(win, origin)->slots[serial % MPIR_BOUNCE_SLOTS];
}

/* Taking acquires the slot's bytes, and the origin's earlier accesses. */
static bool end_offer(struct MPIR_Bounce_slot *slot, uint64_t serial, int stage)
{
    return atomic_compare_exchange_strong(&slot->state, &(uint64_t){serial * STAGES + OFFERED},
                                          serial * STAGES + (uint64_t)stage);
}

void MPIR_Bounce_serve(MPIR_Win *win, int origin, const MPIR_Packet *packet)
{
    struct MPIR_Bounce_slot *slot = slot_of(win, origin, packet->serial);
    const uintptr_t address = MPIR_Win_self(win)->base + (uintptr_t)packet->spans[0].iov_base;
    const MPID_Data data = MPID_Data_classify((void *)address, packet->spans[0].iov_len, NULL);
    /* GPU memory is not served. The origin withdraws its offer, as if this rank were not in MPI. */
    if (!MPID_Data_is_addressable(&data))
        return;
    if (!end_offer(slot, packet->serial, TAKEN)) {
        atomic_fetch_add_explicit(&buffer_of(win, win->rank)->missed, 1, memory_order_relaxed);
        return;
    }
    if (packet->kind == MPIR_PACKET_BOUNCED_PUT)
        MPID_Unpack(&data, 0, slot->bytes, data.bytes);
    else
        MPID_Pack(&data, 0, slot->bytes, data.bytes);
    /* Releases the copy to the origin. */
    atomic_store_explicit(&slot->state, packet->serial * STAGES + DONE, memory_order_release);
    MPID_Wake(&win->comm->device, origin);
}

/* ---- The origin ---- */

typedef struct Move {
    MPIR_Win *win;
    int rank;
    size_t offset;
    const MPID_Data *local;
    bool is_put;
    uint64_t first_serial;
    size_t offered, awaited; /* where the next piece to offer starts, and the next to wait for */
} Move;

static uint64_t serial_at(const Move *move, size_t start)
{
    return move->first_serial + start / MPIR_BOUNCE_BYTES;
}

static struct MPIR_Bounce_slot *slot_at(const Move *move, size_t start)
{
    return slot_of(move->win, move->win->rank, serial_at(move, start));
}

static size_t length_at(const Move *move, size_t start)
{
    return size_min(move->local->bytes - start, MPIR_BOUNCE_BYTES);
}

/* Returns false if there is no next piece, or no slot or memory for it. */
static bool offer_next(Move *move)
{
    const size_t start = move->offered;
    if (start >= move->local->bytes ||
        start - move->awaited == (size_t)MPIR_BOUNCE_SLOTS * MPIR_BOUNCE_BYTES)
        return false;
    MPIR_Transfer *transfer = MPIR_Transfer_new(move->win, move->rank, MPIR_Packet_size(1, 0));
    if (!transfer)
        return false;
    MPIR_Packet *packet = (MPIR_Packet *)transfer->bytes;
    *packet =
        (MPIR_Packet){.kind = move->is_put ? MPIR_PACKET_BOUNCED_PUT : MPIR_PACKET_BOUNCED_GET,
                      .serial = serial_at(move, start),
                      .span_count = 1};
    packet->spans[0] = (struct iovec){(void *)(move->offset + start), length_at(move, start)};
    struct MPIR_Bounce_slot *slot = slot_at(move, start);
    if (move->is_put)
        MPID_Pack(move->local, start, slot->bytes, length_at(move, start));
    /* Releases the bytes, or that the last ones have been read. */
    atomic_store_explicit(&slot->state, packet->serial * STAGES + OFFERED, memory_order_release);
    MPIR_Transfer_send(transfer, NULL, MPIR_TAG_PACKET);
    move->offered += MPIR_BOUNCE_BYTES;
    return true;
}

static bool is_done(const Move *move)
{
    /* Acquires the server's copy. */
    return atomic_load_explicit(&slot_at(move, move->awaited)->state, memory_order_acquire) ==
           serial_at(move, move->awaited) * STAGES + DONE;
}

static bool is_done_or_dead(void *argument)
{
    const Move *move = argument;
    return is_done(move) || MPIR_Win_known_death_of(move->win, move->rank);
}

/* Waits so long for the target to take the oldest piece under way, and otherwise withdraws it.
 * Returns whether it was copied. If not, it never will be. */
static bool await_piece(Move *move, uint64_t patience_ns)
{
    /* The target may be waiting for this rank's server in the same way. */
    for (const uint64_t end = clock_now_ns() + patience_ns; !is_done(move) && clock_now_ns() < end;)
        MPID_Progress();
    if (is_done(move))
        return true;
    const uint64_t missed =
        atomic_load_explicit(&buffer_of(move->win, move->rank)->missed, memory_order_relaxed);
    if (end_offer(slot_at(move, move->awaited), serial_at(move, move->awaited), WITHDRAWN)) {
        move->win->targets[move->rank].awaited_misses = missed + 1;
        return false;
    }
    (void)MPID_Wait_until(is_done_or_dead, move, &move->win->comm->device);
    return is_done(move);
}

/* Goes on until the end, or until the target misses a piece. Returns how many bytes were moved. */
static size_t move_pieces(Move *move)
{
    const uint64_t patience_ns = PATIENCE_NS + move->local->bytes / BYTES_A_NS;
    for (;;) {
        while (offer_next(move))
            continue;
        const size_t start = move->awaited;
        if (start == move->offered)
            return size_min(start, move->local->bytes);
        const bool is_copied = await_piece(move, patience_ns);
        move->awaited += MPIR_BOUNCE_BYTES;
        if (!is_copied)
            return start;
        if (!move->is_put)
            MPID_Unpack(move->local, start, slot_at(move, start)->bytes, length_at(move, start));
    }
}

/* A target that has not yet found the last withdrawn offer is still away. */
static bool may_bounce(const MPIR_Win *win, int rank)
{
    const MPIR_Target *target = &win->targets[rank];
    return target->locks && !MPIR_Process.crowded && !win->is_bouncing &&
           atomic_load_explicit(&buffer_of(win, rank)->missed, memory_order_relaxed) >=
               target->awaited_misses;
}

size_t MPIR_Bounce(MPIR_Win *win, int rank, size_t offset, const MPID_Data *local, bool is_put)
{
    if (!win->bounce_buffers || !MPID_Data_is_addressable(local) || !may_bounce(win, rank))
        return 0;
    win->is_bouncing = true;
    Move move = {win, rank, offset, local, is_put, .first_serial = win->last_serial + 1};
    win->last_serial = serial_at(&move, local->bytes);
    const size_t moved = move_pieces(&move);
    /* The kernel copies the rest, so no piece of that may still be under way. */
    for (; move.awaited < move.offered; move.awaited += MPIR_BOUNCE_BYTES)
        await_piece(&move, 0);
    win->is_bouncing = false;
    return moved;
}
