#include "mpid/credit.h"

#include <stdlib.h>

#include "mpid/network.h"
#include "mpid/outbox.h"
#include "mpid/receive.h"
#include "mpid/request.h"

/* How long this rank must have been idle before a grant. If all other ranks sleep, nothing else can
 * end its wait; of those on other nodes that is not known. A rank that only tests may be busy in
 * between, so its time is multiplied by the number of the grant: its memory then grows only with
 * the square root of the time. */
enum {
    ALL_ASLEEP_NS = 1000000,
    NODE_ASLEEP_NS = 10000000,
    OTHERS_AWAKE_NS = 150000000,
    POLLING_NS = 250000000
};
enum { LEAST_GRANT = MIB };

/* A starved message's data, which a receive of our own fetches. */
typedef struct buffered {
    MPID_Request fetch;
    MPID_Envelope envelope;
    MPID_Request *receive; /* the program's, once it has matched */
    char data[];
} buffered;

MPID_Link starved_messages = LIST_EMPTY_AT(starved_messages);

static size_t granted;     /* and not yet taken back, from all senders */
static uint64_t idle_for;  /* since the last grant, or since the program last made room */
static uint64_t last_poll; /* in that time; or 0 */

static void restart_clock(void)
{
    idle_for = last_poll = 0;
}

static size_t grant_size(void)
{
    return size_max(settings.eager_credit, LEAST_GRANT);
}

static void send_credit(peer *to, uint64_t bytes)
{
    if (to->route == ROUTE_SELF)
        to->credit += bytes;
    else if (bytes > 0)
        outbox_control(to, PACKET_CREDIT, &bytes, sizeof bytes);
}

OUT_OF_LINE void credit_give_back(peer *from)
{
    const size_t owed = from->owed, taken_back = size_min(owed, from->granted);
    from->owed = 0;
    from->granted -= taken_back;
    granted -= taken_back;
    restart_clock();
    send_credit(from, owed - taken_back);
}

void credit_revoke(peer *from)
{
    granted -= from->granted;
    from->granted = 0;
}

void credit_note_starved(MPID_Message *message)
{
    if (!credit_is_wanted())
        restart_clock();
    message->state = MESSAGE_STARVED;
    list_append(&starved_messages, &message->starved);
}

/* ---- Buffering ---- */

static size_t charge_for(size_t length)
{
    return length + MESSAGE_CHARGE + sizeof(buffered);
}

static bool buffer(MPID_Message *message)
{
    const packet_offer *offer = &message->offer;
    buffered *copy = malloc(sizeof *copy + offer->length);
    if (!copy)
        return false;
    list_remove(&message->starved);
    message->state = MESSAGE_BUFFERED;
    message->buffered = copy;
    copy->envelope = offer->envelope;
    request_prepare(&copy->fetch, KIND_RECEIVE, &(MPID_Data){copy->data, offer->length, NULL},
                    offer->envelope, offer->envelope.source, NULL);
    request_begin(&copy->fetch);
    receive_from_sender(&copy->fetch, message);
    return true;
}

static void hand_over(MPID_Request *fetch)
{
    buffered *copy = CONTAINER_OF(fetch, buffered, fetch);
    MPID_Request *receive = copy->receive;
    if (fetch->status.error) {
        request_fail(receive, fetch->status.error);
    } else {
        const size_t length = receive_describe(receive, &copy->envelope, fetch->data.bytes);
        MPID_Copy(&receive->data, &fetch->data, length);
        request_complete(receive);
    }
    granted -= charge_for(fetch->data.bytes);
    restart_clock();
    free(copy);
}

void credit_receive_buffered(MPID_Request *request, MPID_Message *message)
{
    buffered *copy = message->buffered;
    copy->receive = request;
    request->stage = STAGE_NONE;
    if (copy->fetch.done)
        hand_over(&copy->fetch);
    else
        MPID_Request_notify(&copy->fetch, hand_over);
}

/* ---- Granting ---- */

static MPID_Message *oldest_starved(void)
{
    return CONTAINER_OF(starved_messages.next, MPID_Message, starved);
}

/* Buffers the starved messages. The rest of the grant is credit for the sender of the oldest. */
static bool grant(void)
{
    peer *first = peer_table[oldest_starved()->peer];
    size_t spent = 0;
    restart_clock();
    while (credit_is_wanted() && spent < grant_size()) {
        const size_t charge = charge_for(oldest_starved()->offer.length);
        if (!buffer(oldest_starved()))
            break;
        spent += charge;
    }
    const size_t left = credit_is_wanted() ? 0 : grant_size() - size_min(spent, grant_size());
    granted += spent + left;
    first->granted += left;
    send_credit(first, left);
    return spent > 0;
}

static bool grant_after(uint64_t more_idle_ns, uint64_t patience_ns)
{
    idle_for += more_idle_ns;
    return idle_for >= patience_ns && grant();
}

OUT_OF_LINE bool credit_note_waiting(uint64_t idle_ns)
{
    if (!shm_others_rest())
        return grant_after(idle_ns, OTHERS_AWAKE_NS);
    return grant_after(idle_ns, network_is_open() ? NODE_ASLEEP_NS : ALL_ASLEEP_NS);
}

OUT_OF_LINE bool credit_note_polling(void)
{
    const uint64_t now = clock_now_ns(), since = last_poll > 0 ? now - last_poll : 0;
    last_poll = now;
    return grant_after(since, POLLING_NS * (1 + granted / grant_size()));
}
