/* The origin's side of access by messages: cuts an access into packets, and awaits the answers. */
#include <string.h>

#include "mpi/rma/transfer.h"

/* An origin that runs ahead of its targets waits once its transfers hold this much memory. */
enum { MOST_TRANSFER_BYTES = 8 * MIB };

/* The share of an access that goes in one packet. */
typedef struct Piece {
    size_t offset, bytes; /* in the packed form */
    size_t span_count;
    struct iovec spans[MPIR_PACKET_SPANS];
} Piece;

static int no_memory(void)
{
    return MPIR_No_memory("a one-sided operation");
}

static bool has_room(void *win)
{
    return ((MPIR_Win *)win)->transfer_bytes < MOST_TRANSFER_BYTES;
}

static int await_room(MPIR_Win *win)
{
    return has_room(win) ? MPI_SUCCESS : MPID_Wait_until(has_room, win, &win->comm->device);
}

/* Lists the spans of up to `limit` bytes from the piece's offset. */
static void list_spans(Piece *piece, const MPID_Data *place, size_t limit)
{
    MPID_Data head = *place;
    head.bytes = piece->offset + size_min(limit, place->bytes - piece->offset);
    piece->span_count =
        MPID_Spans(&head, piece->offset, piece->spans, MPIR_PACKET_SPANS, &piece->bytes);
}

/* The longest piece from `offset` on that a packet holds, and that splits no value. */
static void cut(Piece *piece, const MPID_Data *place, size_t offset, size_t value_size)
{
    piece->offset = offset;
    list_spans(piece, place, MPIR_PACKET_PAYLOAD);
    if (piece->bytes % value_size != 0)
        list_spans(piece, place, piece->bytes - piece->bytes % value_size);
}

static void take_whole(Piece *piece, const MPID_Data *contiguous_place)
{
    piece->offset = 0;
    list_spans(piece, contiguous_place, SIZE_MAX);
}

/* ---- The transfers of an access. Each of these may return NULL. ---- */

static MPIR_Transfer *new_transfer(const MPIR_Access *access, size_t size)
{
    MPIR_Transfer *transfer = MPIR_Transfer_new(access->win, access->rank, size);
    if (transfer) {
        transfer->pending = &access->win->targets[access->rank].pending;
        transfer->request = access->request;
    }
    return transfer;
}

static int not_attached(int rank)
{
    return MPIR_Error(MPI_ERR_RMA_RANGE,
                      "an access named memory that rank %d has not attached to the window", rank);
}

static MPIR_Transfer *new_answer(const MPIR_Access *access, size_t size)
{
    MPIR_Transfer *answer = new_transfer(access, size);
    if (answer)
        answer->refusal = not_attached;
    return answer;
}

/* The caller fills in the payload. */
static MPIR_Transfer *new_packet(const MPIR_Access *access, const MPIR_Packet *header,
                                 const Piece *piece, size_t payload)
{
    const size_t span_count = piece ? piece->span_count : 0;
    MPIR_Transfer *transfer = new_transfer(access, MPIR_Packet_size(span_count, payload));
    if (!transfer)
        return NULL;
    MPIR_Packet *packet = memcpy(transfer->bytes, header, sizeof *header);
    packet->span_count = span_count;
    if (piece)
        memcpy(packet->spans, piece->spans, span_count * sizeof *piece->spans);
    return transfer;
}

static char *payload_of(MPIR_Transfer *packet)
{
    return MPIR_Packet_payload((MPIR_Packet *)packet->bytes);
}

/* ---- Sending. Each of these takes over `packet`, and fails if that is NULL. ---- */

static int tell(const MPIR_Access *access, MPIR_Transfer *packet)
{
    if (!packet)
        return no_memory();
    access->win->targets[access->rank].is_unconfirmed = true;
    MPIR_Transfer_send(packet, NULL, MPIR_TAG_PACKET);
    return MPI_SUCCESS;
}

/* The same for `answer`, which receives into `data` if there is any. */
static int ask(MPIR_Transfer *packet, MPIR_Transfer *answer, const MPID_Data *data,
               MPIR_Window_tag tag)
{
    if (!packet || !answer) {
        MPIR_Transfer_free(packet);
        MPIR_Transfer_free(answer);
        return no_memory();
    }
    /* The answer will show that the earlier packets were served, which saves a flush. A dynamic
     * window still needs one, since only its reply says whether any of them was refused. */
    if (packet->win->flavor != MPI_WIN_FLAVOR_DYNAMIC)
        packet->win->targets[packet->rank].is_unconfirmed = false;
    MPIR_Transfer_receive(answer, data, tag);
    MPIR_Transfer_send(packet, NULL, MPIR_TAG_PACKET);
    return MPI_SUCCESS;
}

/* The reply goes straight to its share of `result`, unless that starts inside a layout. */
static int fetch(const MPIR_Access *access, MPIR_Transfer *packet, const Piece *piece,
                 const MPIR_Operand *result)
{
    const bool is_staged = result->data.layout && piece->offset > 0;
    MPIR_Transfer *reply = new_answer(access, is_staged ? piece->bytes : 0);
    if (reply)
        reply->datatype = MPIR_Retain(result->type);
    if (reply && is_staged) {
        reply->destination = result->data;
        reply->destination_offset = piece->offset;
    }
    const MPID_Data share = {(void *)((uintptr_t)result->data.base + piece->offset), piece->bytes,
                             result->data.layout};
    return ask(packet, reply, is_staged ? NULL : &share, MPIR_TAG_REPLY);
}

static int survey(const MPIR_Access *access, uint64_t serial)
{
    const MPIR_Packet header = {.kind = MPIR_PACKET_SURVEY, .serial = serial};
    Piece piece;
    for (piece.offset = 0; piece.offset < access->place.bytes; piece.offset += piece.bytes) {
        TRY(await_room(access->win));
        list_spans(&piece, &access->place, SIZE_MAX);
        TRY(tell(access, new_packet(access, &header, &piece, 0)));
    }
    return MPI_SUCCESS;
}

/* Either `operand` or `result` may be NULL. */
static int send_in_pieces(const MPIR_Access *access, MPIR_Packet *header, const MPID_Data *operand,
                          const MPIR_Operand *result)
{
    MPIR_Win *win = access->win;
    Piece piece;
    for (size_t offset = 0; offset < access->place.bytes; offset += piece.bytes) {
        TRY(await_room(win));
        cut(&piece, &access->place, offset, size_max(header->arithmetic.size, 1));
        const bool is_first_of_several = offset == 0 && piece.bytes < access->place.bytes;
        if (is_first_of_several && win->flavor == MPI_WIN_FLAVOR_DYNAMIC) {
            header->serial = ++win->surveyed_accesses;
            TRY(survey(access, header->serial));
        }
        MPIR_Transfer *packet = new_packet(access, header, &piece, operand ? piece.bytes : 0);
        if (packet && operand)
            MPID_Pack(operand, offset, payload_of(packet), piece.bytes);
        TRY(result ? fetch(access, packet, &piece, result) : tell(access, packet));
    }
    return MPI_SUCCESS;
}

/* ---- Accesses ---- */

static int put_in_bulk(const MPIR_Access *access, const MPIR_Operand *origin)
{
    Piece whole;
    take_whole(&whole, &access->place);
    MPIR_Transfer *bulk = new_transfer(access, 0);
    if (!bulk)
        return no_memory();
    bulk->datatype = MPIR_Retain(origin->type);

    /* A request waits only until the origin's buffer is free, and so not for the receipt. */
    const MPIR_Access unrequested = {.win = access->win, .rank = access->rank};
    const MPIR_Packet header = {.kind = MPIR_PACKET_BULK_PUT};
    const int error = ask(new_packet(access, &header, &whole, 0), new_answer(&unrequested, 1), NULL,
                          MPIR_TAG_RECEIPT);
    if (error)
        MPIR_Transfer_free(bulk);
    else
        MPIR_Transfer_send(bulk, &origin->data, MPIR_TAG_BULK);
    return error;
}

int MPIR_Send_put(const MPIR_Access *access, const MPIR_Operand *origin)
{
    if (!access->place.layout && access->place.bytes > MPIR_PACKET_PAYLOAD)
        return put_in_bulk(access, origin);
    return send_in_pieces(access, &(MPIR_Packet){.kind = MPIR_PACKET_PUT}, &origin->data, NULL);
}

int MPIR_Send_get(const MPIR_Access *access, const MPIR_Operand *result)
{
    MPIR_Packet header = {.kind = MPIR_PACKET_GET};
    if (access->place.layout)
        return send_in_pieces(access, &header, NULL, result);
    TRY(await_room(access->win));
    Piece whole;
    take_whole(&whole, &access->place);
    return fetch(access, new_packet(access, &header, &whole, 0), &whole, result);
}

int MPIR_Send_accumulate(const MPIR_Access *access, MPIR_Arithmetic arithmetic,
                         const MPID_Data *operand, const MPIR_Operand *result)
{
    MPIR_Packet header = {.kind = result ? MPIR_PACKET_GET_ACCUMULATE : MPIR_PACKET_ACCUMULATE,
                          .arithmetic = arithmetic};
    const bool has_operand = arithmetic.operation != MPIR_OP_NO_OP;
    return send_in_pieces(access, &header, has_operand ? operand : NULL, result);
}

int MPIR_Send_compare_and_swap(const MPIR_Access *access, const void *replacement,
                               const void *expected, const MPIR_Operand *result)
{
    TRY(await_room(access->win));
    Piece whole;
    take_whole(&whole, &access->place);
    const MPIR_Packet header = {.kind = MPIR_PACKET_COMPARE_AND_SWAP};
    MPIR_Transfer *packet = new_packet(access, &header, &whole, 2 * whole.bytes);
    if (packet) {
        memcpy(payload_of(packet), replacement, whole.bytes);
        memcpy(payload_of(packet) + whole.bytes, expected, whole.bytes);
    }
    return fetch(access, packet, &whole, result);
}

/* ---- Synchronization ---- */

int MPIR_Send_flush(MPIR_Win *win, int rank)
{
    const MPIR_Access access = {.win = win, .rank = rank};
    const MPIR_Packet header = {.kind = MPIR_PACKET_FLUSH};
    TRY(ask(new_packet(&access, &header, NULL, 0), new_answer(&access, 1), NULL, MPIR_TAG_REPLY));
    win->targets[rank].is_unconfirmed = false;
    return MPI_SUCCESS;
}

int MPIR_Send_lock(MPIR_Win *win, int rank, bool is_exclusive)
{
    const MPIR_Access access = {.win = win, .rank = rank};
    const MPIR_Packet header = {.kind = MPIR_PACKET_LOCK, .is_exclusive = is_exclusive};
    return ask(new_packet(&access, &header, NULL, 0), new_transfer(&access, 0), NULL,
               MPIR_TAG_GRANT);
}

int MPIR_Send_unlock(MPIR_Win *win, int rank)
{
    const MPIR_Access access = {.win = win, .rank = rank};
    const MPIR_Packet header = {.kind = MPIR_PACKET_UNLOCK};
    return tell(&access, new_packet(&access, &header, NULL, 0));
}
