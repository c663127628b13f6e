/* The device as channels see it: each packet that arrives goes to its side of the protocols. */
#include <stdarg.h>
#include <stdio.h>

#include "mpid/failure.h"
#include "mpid/network.h"
#include "mpid/receive.h"
#include "mpid/request.h"
#include "mpid/send.h"
#include "util/limit.h"

OUT_OF_LINE static bool dispatch(peer *from, uint8_t kind, const void *head, const void *data,
                                 size_t length)
{
    const packet_eager *eager = head;
    const packet_placed *placed = head;
    const uint64_t *word = head;
    switch (kind) {
    case PACKET_EAGER:
        return receive_on_eager(from, &eager->envelope, eager->length, data, length);
    case PACKET_OFFER:
        return receive_on_offer(from, head, data, length);
    case PACKET_MORE:
        return receive_on_more(from, data, length);
    case PACKET_DATA:
        return receive_on_data(head, data, length);
    case PACKET_PLACED:
        receive_count(request_at(placed->receiver), placed->bytes);
        return true;
    case PACKET_CANCEL:
        receive_on_cancel(from, *word);
        return false;
    case PACKET_CLEAR:
        send_on_clear(from, head);
        return false;
    case PACKET_PULLED:
        send_on_pulled(from, head);
        return true;
    case PACKET_RESEND:
        send_on_resend(from, head);
        return false;
    case PACKET_TAKEN:
        send_on_taken(from, head);
        return ((const packet_taken *)head)->sender != 0;
    case PACKET_CANCELLED:
        send_on_cancelled(request_at(*word));
        return false;
    case PACKET_CREDIT:
        from->credit += *word;
        return false;
    case PACKET_PRESENCE:
        from->has_left = *word == 0;
        return false;
    default:
        failure_note(from, peer_error(from, MPID_ERR_INTERN, "sent a packet of an unknown kind",
                                      "does it run another version of Sluice?"));
        return false;
    }
}

OUT_OF_LINE static void run_out_of_memory(void)
{
    failure_note_all(MPID_Error(MPID_ERR_NO_MEM, "out of memory for another peer"));
}

bool shm_deliver(int id, uint8_t kind, const void *head, const void *data, size_t length)
{
    peer *from = peer_get(id);
    if (UNLIKELY(!from))
        run_out_of_memory();
    if (UNLIKELY(!from || from->error))
        return false;
    if (LIKELY(kind == PACKET_SMALL))
        return receive_on_eager(from, head, length, data, length);
    return dispatch(from, kind, head, data, length);
}

void shm_fail(int id, int error)
{
    peer *other = peer_get(id);
    if (other)
        failure_note(other, error);
    else
        run_out_of_memory();
}

static void *place(int id, uint8_t kind, const void *head, size_t length, void **memory_handle)
{
    (void)length; /* a sender keeps within the length that it was cleared for */
    if (kind != PACKET_DATA || peer_table[id]->error)
        return NULL;
    const packet_data *data = head;
    const MPID_Request *request = request_at(data->receiver);
    *memory_handle = request_memory_handle(request);
    return request->data.layout ? NULL : (char *)request->data.base + data->offset;
}

static void offered(int id, uint8_t kind, const void *head, void *channel_offer, size_t length)
{
    peer *from = peer_get(id);
    packet_offer offer = *(const packet_offer *)head;
    offer.address = (uintptr_t)channel_offer;
    if (!from)
        run_out_of_memory();
    else if (kind != PACKET_READABLE || offer.prefix > offer.length ||
             length != offer.length - offer.prefix)
        failure_note(from, peer_error(from, MPID_ERR_INTERN, "sent a malformed offer",
                                      "its lengths differ"));
    else if (!from->error)
        receive_on_offer(from, &offer, "", 0);
}

static void *lender_of(const void *head)
{
    return request_at(((const packet_data *)head)->receiver);
}

static void taken(int id, void *lender, size_t length)
{
    if (!peer_table[id]->error)
        receive_count(lender, length);
}

static void set_traits(int id, const channel_traits *traits)
{
    peer_table[id]->traits = traits;
}

static void give_up(int id, int error_class, const char *what, const char *why)
{
    peer *other = peer_get(id);
    char cause[256];
    snprintf(cause, sizeof cause, "%s", why);
    limit_name_if_near(cause, sizeof cause);
    if (!other)
        run_out_of_memory();
    else if (!other->error)
        failure_note(other, peer_error(other, error_class, what, cause));
}

static void lost(int id, const char *why)
{
    give_up(id, MPID_ERR_PROC_ABORTED, "is lost", why);
}

static void closed(int id, const char *why)
{
    give_up(id, MPID_ERR_OTHER, "has closed the link", why);
}

static void broken(int id, const char *why)
{
    /* Only over a link can the channel tell the peer. */
    if (peer_get(id))
        peer_connect(peer_table[id]);
    give_up(id, MPID_ERR_OTHER, "is cut off by a fault in this process", why);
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

channel_host device_host = {
    .deliver = shm_deliver,
    .place = place,
    .borrow = request_borrow,
    .give_back = request_give_back,
    .lost = lost,
    .find_peer = MPID_Peer_find,
    .error = channel_error,
    .fail = failure_note_all,
    .broken = broken,
    .set_traits = set_traits,
    .taken = taken,
    .lender_of = lender_of,
    .closed = closed,
    .offered = offered,
};
