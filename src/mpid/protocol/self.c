#include "mpid/protocol/self.h"

#include "mpid/match/match.h"
#include "mpid/protocol/credit.h"
#include "mpid/protocol/receive.h"

static void hand_over(transfer *receive, const MPID_Envelope *envelope, const MPID_Data *data)
{
    const size_t wanted = receive_describe(receive, envelope, data->bytes);
    transfer_end_with(receive, MPID_Copy(&receive->data, data, wanted));
}

OUT_OF_LINE bool self_deliver(endpoint *home, const MPID_Envelope *envelope, const MPID_Data *data)
{
    transfer *receive = match_take_receive(home, envelope);
    if (!receive)
        return false;
    stats_count(&home->stats.eager[ROUTE_SELF], data->bytes);
    hand_over(receive, envelope, data);
    return true;
}

/* Nobody else can post the receive, so a standard send is copied whenever credit allows. */
static message_head head_of(const transfer *send)
{
    const size_t bytes = send->data.bytes;
    const bool is_standard = send->kind == KIND_SEND;
    if (is_standard && bytes <= UINT32_MAX && send->peer->credit >= bytes + MESSAGE_CHARGE)
        return (message_head){send->envelope, bytes, .prefix = bytes, .way = WAY_EAGER};
    return (message_head){send->envelope, bytes, send->id, .way = WAY_PIPELINED,
                          .lacks_credit = is_standard && bytes <= settings.eager_limit};
}

/* Returns false if memory has run out. */
static bool keep_unexpected(transfer *send)
{
    peer *self = send->peer;
    if (!transfer_take_id(send))
        return false;
    const message_head head = head_of(send);
    MPID_Message *message = message_new(self, &head);
    if (!message)
        return false;
    if (message->state == MESSAGE_LOST) {
        message_free(message);
        return false;
    }
    if ((status_of(send)->error = MPID_Pack(&send->data, 0, message->prefix, head.prefix))) {
        message_free(message);
        return true;
    }
    if (head.lacks_credit)
        credit_note_starved(message);
    match_keep(message);
    self->credit -= credit_charge(&head);
    send->way = head.way;
    stats_count(&self->endpoint->stats.eager[ROUTE_SELF], head.length);
    return true;
}

void self_send(transfer *send, peer *self)
{
    transfer_bind(send, self);
    transfer_enter(send, STAGE_AWAITING, &self->endpoint->transfers[STAGE_AWAITING]);
    if (!self_deliver(self->endpoint, &send->envelope, &send->data) && !keep_unexpected(send))
        status_of(send)->error = MPID_Error(MPID_ERR_NO_MEM, "out of memory for a message to self");
    /* Unless it waits for its receive, it is over: delivered, copied, or failed. */
    if (send->way == WAY_EAGER)
        transfer_finish(send);
}

OUT_OF_LINE void self_receive(transfer *receive, const MPID_Message *message)
{
    peer *self = message->from;
    const message_head *head = &message->head;
    self->owed += credit_charge(head);
    credit_give_back(self);
    if (head->way == WAY_EAGER) {
        const MPID_Data copy = MPID_Data_host(message->prefix, head->length);
        hand_over(receive, &head->envelope, &copy);
    } else if (self->error) {
        transfer_fail(receive, self->error);
    } else {
        transfer *send = transfer_find(self, head->sender, false);
        hand_over(receive, &head->envelope, &send->data);
        transfer_finish(send);
    }
}

void self_cancel(transfer *send)
{
    MPID_Message *message = match_find_send(send->peer, send->id);
    if (!message)
        return;
    match_remove_message(message);
    message_free(message);
    status_of(send)->cancelled = true;
    transfer_finish(send);
}
