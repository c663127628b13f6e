#include "mpid/self.h"

#include "mpid/credit.h"
#include "mpid/receive.h"
#include "mpid/request.h"
#include "mpid/send.h"
#include "mpid/settings.h"

static peer *self(void)
{
    return peer_table[MPIR_Process.rank];
}

static void hand_over(MPID_Request *receive, const MPID_Envelope *envelope, const MPID_Data *data)
{
    MPID_Copy(&receive->data, data, receive_describe(receive, envelope, data->bytes));
    request_complete(receive);
}

/* Nobody else can post the receive, so a standard send is copied whenever credit allows. */
static void keep(MPID_Request *request)
{
    const size_t bytes = request->data.bytes;
    const bool is_eager = request->kind == KIND_SEND && self()->credit >= bytes + MESSAGE_CHARGE;
    const bool lacks_credit =
        !is_eager && request->kind == KIND_SEND && bytes <= settings.eager_limit;
    const packet_offer offer = {
        request->envelope,    bytes,        is_eager ? 0 : (uintptr_t)request,
        is_eager ? bytes : 0, lacks_credit, .claim = SHM_NO_WORD};
    MPID_Message *message = message_new(self(), &offer);
    if (!message) {
        request_fail(request, MPID_Error(MPID_ERR_NO_MEM, "out of memory for a message to self"));
        return;
    }
    match_keep(message);
    self()->credit -= offer_charge(&offer);
    if (is_eager) {
        MPID_Pack(&request->data, 0, message->prefix, bytes);
        request_complete(request);
    } else {
        request->stage = STAGE_AWAITING;
        request->transfer.claim = SHM_NO_WORD;
        request->transfer.loans = 0;
        list_append(&awaiting_sends, &request->queue);
    }
}

void self_send(MPID_Request *request)
{
    traffic *sent = &stats.sent[ROUTE_SELF][PROTOCOL_EAGER];
    sent->messages++;
    sent->bytes += request->data.bytes;
    MPID_Request *receive = match_take_receive(&request->envelope);
    if (receive) {
        hand_over(receive, &request->envelope, &request->data);
        request_complete(request);
    } else {
        keep(request);
    }
}

OUT_OF_LINE void self_receive(MPID_Request *request, const MPID_Message *message)
{
    const packet_offer *offer = &message->offer;
    self()->owed += offer_charge(offer);
    credit_give_back(self());
    if (!offer->sender) {
        const MPID_Data copy = {(void *)message->prefix, offer->length, NULL};
        hand_over(request, &offer->envelope, &copy);
    } else if (self()->error) {
        request_fail(request, self()->error);
    } else {
        hand_over(request, &offer->envelope, &request_at(offer->sender)->data);
        request_finish(request_at(offer->sender));
    }
}

void self_cancel(MPID_Request *request)
{
    MPID_Message *message = match_find_send(MPIR_Process.rank, (uintptr_t)request);
    if (message) {
        match_remove_message(message);
        message_free(message);
        send_on_cancelled(request);
    }
}
