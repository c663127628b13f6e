/* The origin's side of access by messages: cuts an access into packets, and awaits the replies. */
#include <string.h>

#include "mpi/rma/transfer.h"

/* An origin that runs ahead of its targets waits once its transfers hold this much memory. */
enum { MOST_TRANSFER_BYTES = 8 * MIB };

/* The share of an access that goes in one packet. */
typedef struct Fragment {
    size_t offset, bytes; /* in the packed form */
    size_t span_count;
    struct iovec spans[MPIR_PACKET_SPANS];
} Fragment;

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

/* Lists the spans of up to `limit` bytes from the fragment's offset. */
static void list_spans(Fragment *fragment, const MPID_Data *target, size_t limit)
{
    MPID_Data head = *target;
    head.bytes = fragment->offset + size_min(limit, target->bytes - fragment->offset);
    fragment->span_count =
        MPID_Spans(&head, fragment->offset, fragment->spans, MPIR_PACKET_SPANS, &fragment->bytes);
}

/* The longest fragment from `offset` on that a packet holds, and that splits no value. */
static void cut(Fragment *fragment, const MPID_Data *target, size_t offset, size_t value_size)
{
    fragment->offset = offset;
    list_spans(fragment, target, MPIR_PACKET_PAYLOAD);
    if (fragment->bytes % value_size != 0)
        list_spans(fragment, target, fragment->bytes - fragment->bytes % value_size);
}

static void take_whole(Fragment *fragment, const MPID_Data *contiguous)
{
    fragment->offset = 0;
    list_spans(fragment, contiguous, SIZE_MAX);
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

static int failed_on_gpu(int rank)
{
    return MPIR_Error(MPI_ERR_OTHER, "an access failed at rank %d, in a copy to or from its GPU",
                      rank);
}

static MPIR_Transfer *new_reply(const MPIR_Access *access, size_t size)
{
    MPIR_Transfer *reply = new_transfer(access, size);
    if (reply) {
        reply->refusal = not_attached;
        reply->overrun = failed_on_gpu;
    }
    return reply;
}

/* The caller fills in the payload. */
static MPIR_Transfer *new_packet(const MPIR_Access *access, const MPIR_Packet *header,
                                 const Fragment *fragment, size_t payload)
{
    const size_t span_count = fragment ? fragment->span_count : 0;
    MPIR_Transfer *transfer = new_transfer(access, MPIR_Packet_size(span_count, payload));
    if (!transfer)
        return NULL;
    MPIR_Packet *packet = memcpy(transfer->bytes, header, sizeof *header);
    packet->span_count = span_count;
    if (fragment)
        memcpy(packet->spans, fragment->spans, span_count * sizeof *fragment->spans);
    return transfer;
}

static char *payload_of(MPIR_Transfer *packet)
{
    return MPIR_Packet_payload((MPIR_Packet *)packet->bytes);
}

/* After a failure the packet is gone. */
static int fill_payload(MPIR_Transfer *packet, const MPID_Data *operand, const Fragment *fragment)
{
    const int error = MPID_Pack(operand, fragment->offset, payload_of(packet), fragment->bytes);
    if (error)
        MPIR_Transfer_free(packet);
    return error;
}

/* ---- Sending. Each of these takes over `packet`, and fails if that is NULL. ---- */

static int send_packet(const MPIR_Access *access, MPIR_Transfer *packet)
{
    if (!packet)
        return no_memory();
    access->win->targets[access->rank].needs_flush = true;
    MPIR_Transfer_send(packet, NULL, MPIR_TAG_PACKET);
    return MPI_SUCCESS;
}

/* Also takes over `reply`, which receives into `data`, or into its own bytes if that is NULL. */
static int send_with_reply(MPIR_Transfer *packet, MPIR_Transfer *reply, const MPID_Data *data,
                           MPIR_Window_tag tag)
{
    if (!packet || !reply) {
        MPIR_Transfer_free(packet);
        MPIR_Transfer_free(reply);
        return no_memory();
    }
    /* The reply will show that the earlier packets were served, which saves a flush. But only
     * the reply to a flush says whether any of them has failed. */
    MPIR_Target *target = &packet->win->targets[packet->rank];
    if (!target->may_fail)
        target->needs_flush = false;
    MPIR_Transfer_receive(reply, data, tag);
    MPIR_Transfer_send(packet, NULL, MPIR_TAG_PACKET);
    return MPI_SUCCESS;
}

/* The reply is received straight into `result`. Only a later fragment of data with a layout cannot
 * be described to the device, and so is staged in the transfer. */
static int fetch(const MPIR_Access *access, MPIR_Transfer *packet, const Fragment *fragment,
                 const MPIR_Operand *result)
{
    const bool is_staged = MPID_Data_layout(&result->data) && fragment->offset > 0;
    MPIR_Transfer *reply = new_reply(access, is_staged ? fragment->bytes : 0);
    if (reply)
        reply->datatype = MPIR_Retain(result->type);
    if (reply && is_staged) {
        reply->destination = result->data;
        reply->destination_offset = fragment->offset;
    }
    const MPID_Data share =
        MPID_Data_at(&result->data, (ptrdiff_t)fragment->offset, fragment->bytes);
    return send_with_reply(packet, reply, is_staged ? NULL : &share, MPIR_TAG_REPLY);
}

static int send_range_checks(const MPIR_Access *access, uint64_t serial)
{
    const MPIR_Packet header = {.kind = MPIR_PACKET_RANGE_CHECK, .serial = serial};
    Fragment fragment;
    for (fragment.offset = 0; fragment.offset < access->data.bytes;
         fragment.offset += fragment.bytes) {
        TRY(await_room(access->win));
        list_spans(&fragment, &access->data, SIZE_MAX);
        TRY(send_packet(access, new_packet(access, &header, &fragment, 0)));
    }
    return MPI_SUCCESS;
}

/* Sends the access from its byte `start` on. Either `operand` or `result` may be NULL. */
static int send_in_fragments(const MPIR_Access *access, size_t start, MPIR_Packet *header,
                             const MPID_Data *operand, const MPIR_Operand *result)
{
    MPIR_Win *win = access->win;
    Fragment fragment;
    for (size_t offset = start; offset < access->data.bytes; offset += fragment.bytes) {
        TRY(await_room(win));
        cut(&fragment, &access->data, offset, size_max(header->arithmetic.size, 1));
        const bool is_first_of_several =
            offset == start && start + fragment.bytes < access->data.bytes;
        if (is_first_of_several && win->flavor == MPI_WIN_FLAVOR_DYNAMIC) {
            header->serial = ++win->last_serial;
            TRY(send_range_checks(access, header->serial));
        }
        MPIR_Transfer *packet = new_packet(access, header, &fragment, operand ? fragment.bytes : 0);
        if (packet && operand)
            TRY(fill_payload(packet, operand, &fragment));
        TRY(result ? fetch(access, packet, &fragment, result) : send_packet(access, packet));
    }
    return MPI_SUCCESS;
}

/* ---- Accesses ---- */

static int put_in_bulk(const MPIR_Access *access, const MPIR_Operand *origin)
{
    Fragment whole;
    take_whole(&whole, &access->data);
    MPIR_Transfer *bulk = new_transfer(access, 0);
    if (!bulk)
        return no_memory();
    bulk->datatype = MPIR_Retain(origin->type);

    /* A request waits only until the origin's buffer is free, and so not for the acknowledgement.
     */
    const MPIR_Access unrequested = {.win = access->win, .rank = access->rank};
    const MPIR_Packet header = {.kind = MPIR_PACKET_BULK_PUT};
    const int error = send_with_reply(new_packet(access, &header, &whole, 0),
                                      new_reply(&unrequested, 1), NULL, MPIR_TAG_ACK);
    if (error)
        MPIR_Transfer_free(bulk);
    else
        MPIR_Transfer_send(bulk, &origin->data, MPIR_TAG_BULK);
    return error;
}

int MPIR_Send_put(const MPIR_Access *access, const MPIR_Operand *origin)
{
    if (!access->data.layout && access->data.bytes > MPIR_PACKET_PAYLOAD)
        return put_in_bulk(access, origin);
    return send_in_fragments(access, 0, &(MPIR_Packet){.kind = MPIR_PACKET_PUT}, &origin->data,
                             NULL);
}

int MPIR_Send_get(const MPIR_Access *access, const MPIR_Operand *result)
{
    MPIR_Packet header = {.kind = MPIR_PACKET_GET};
    if (access->data.layout)
        return send_in_fragments(access, 0, &header, NULL, result);
    TRY(await_room(access->win));
    Fragment whole;
    take_whole(&whole, &access->data);
    return fetch(access, new_packet(access, &header, &whole, 0), &whole, result);
}

int MPIR_Send_accumulate(const MPIR_Access *access, MPIR_Arithmetic arithmetic,
                         const MPID_Data *operand, const MPIR_Operand *result)
{
    MPIR_Packet header = {.kind = result ? MPIR_PACKET_GET_ACCUMULATE : MPIR_PACKET_ACCUMULATE,
                          .arithmetic = arithmetic};
    const bool has_operand = arithmetic.operation != MPIR_OP_NO_OP;
    return send_in_fragments(access, 0, &header, has_operand ? operand : NULL, result);
}

int MPIR_Send_fetch_from(const MPIR_Access *access, size_t start, MPIR_Arithmetic no_op,
                         const MPIR_Operand *result)
{
    MPIR_Packet header = {.kind = MPIR_PACKET_GET_ACCUMULATE, .arithmetic = no_op};
    return send_in_fragments(access, start, &header, NULL, result);
}

int MPIR_Send_compare_and_swap(const MPIR_Access *access, const char *operands,
                               const MPIR_Operand *result)
{
    TRY(await_room(access->win));
    Fragment whole;
    take_whole(&whole, &access->data);
    const MPIR_Packet header = {.kind = MPIR_PACKET_COMPARE_AND_SWAP};
    MPIR_Transfer *packet = new_packet(access, &header, &whole, 2 * whole.bytes);
    if (packet)
        memcpy(payload_of(packet), operands, 2 * whole.bytes);
    return fetch(access, packet, &whole, result);
}

/* ---- Synchronization ---- */

int MPIR_Send_flush(MPIR_Win *win, int rank)
{
    const MPIR_Access access = {.win = win, .rank = rank};
    const MPIR_Packet header = {.kind = MPIR_PACKET_FLUSH};
    TRY(send_with_reply(new_packet(&access, &header, NULL, 0), new_reply(&access, 1), NULL,
                        MPIR_TAG_REPLY));
    win->targets[rank].needs_flush = false;
    return MPI_SUCCESS;
}

int MPIR_Send_lock(MPIR_Win *win, int rank, bool is_exclusive)
{
    const MPIR_Access access = {.win = win, .rank = rank};
    const MPIR_Packet header = {.kind = MPIR_PACKET_LOCK, .is_exclusive = is_exclusive};
    return send_with_reply(new_packet(&access, &header, NULL, 0), new_transfer(&access, 0), NULL,
                           MPIR_TAG_GRANT);
}

int MPIR_Send_unlock(MPIR_Win *win, int rank)
{
    const MPIR_Access access = {.win = win, .rank = rank};
    const MPIR_Packet header = {.kind = MPIR_PACKET_UNLOCK};
    return send_packet(&access, new_packet(&access, &header, NULL, 0));
}
