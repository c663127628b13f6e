#include "mpid/protocol/credit.h"

#include <stdlib.h>

#include "mpid/channels/network.h"
#include "mpid/node/wake.h"
#include "mpid/protocol/outbox.h"
#include "mpid/protocol/receive.h"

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
    transfer *receive; /* the program's, once it has matched */
    char data[];
} buffered;

static void restart_clock(endpoint *home)
{
    home->credit.idle_ns = home->credit.polled_at = 0;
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
    from->endpoint->credit.granted -= taken_back;
    restart_clock(from->endpoint);
    send_credit(from, owed - taken_back);
}

void credit_revoke(peer *from)
{
    from->endpoint->credit.granted -= from->granted;
    from->granted = 0;
}

OUT_OF_LINE void credit_note_starved(MPID_Message *message)
{
    endpoint *home = message->from->endpoint;
    /* With no credit at all, the user has asked that nothing be buffered. */
    if (settings.eager_credit == 0)
        return;
    if (!credit_is_wanted(home))
        restart_clock(home);
    message->state = MESSAGE_STARVED;
    list_append(&home->credit.starved, &message->starved);
}

/* ---- Buffering ---- */

static size_t charge_for(size_t length)
{
    return length + MESSAGE_CHARGE + sizeof(buffered);
}

static bool buffer(MPID_Message *message)
{
    const message_head *head = &message->head;
    buffered *copy = head->length <= UINT32_MAX ? malloc(sizeof *copy + head->length) : NULL;
    if (!copy)
        return false;
    list_remove(&message->starved);
    message->state = MESSAGE_BUFFERED;
    message->buffered = copy;
    const MPID_Data data = MPID_Data_host(copy->data, head->length);
    transfer *fetch = transfer_prepare(&copy->fetch, message->from->endpoint->number, NULL,
                                       KIND_RECEIVE, &data, head->envelope, head->envelope.source);
    transfer_begin(fetch);
    receive_from_sender(fetch, message);
    return true;
}

static void hand_over(MPID_Request *fetched)
{
    buffered *copy = CONTAINER_OF(fetched, buffered, fetch);
    const transfer *fetch = transfer_of(fetched);
    transfer *receive = copy->receive;
    if (fetched->status.error) {
        transfer_fail(receive, fetched->status.error);
    } else {
        const size_t length = receive_describe(receive, &fetch->envelope, fetch->data.bytes);
        transfer_end_with(receive, MPID_Copy(&receive->data, &fetch->data, length));
    }
    transfer_endpoint(fetch)->credit.granted -= charge_for(fetch->data.bytes);
    restart_clock(transfer_endpoint(fetch));
    free(copy);
}

void credit_receive_buffered(transfer *receive, MPID_Message *message)
{
    buffered *copy = message->buffered;
    copy->receive = receive;
    receive->stage = STAGE_BUFFERING;
    if (copy->fetch.done)
        hand_over(&copy->fetch);
    else
        MPID_Request_notify_parallel(&copy->fetch, hand_over);
}

/* ---- Granting ---- */

static MPID_Message *oldest_starved(const endpoint *home)
{
    return CONTAINER_OF(home->credit.starved.next, MPID_Message, starved);
}

/* Buffers the starved messages. The rest of the grant is credit for the sender of the oldest. */
static bool grant(endpoint *home)
{
    peer *first = oldest_starved(home)->from;
    size_t spent = 0;
    restart_clock(home);
    while (credit_is_wanted(home) && spent < grant_size()) {
        const size_t charge = charge_for(oldest_starved(home)->head.length);
        if (!buffer(oldest_starved(home)))
            break;
        spent += charge;
    }
    const size_t left = credit_is_wanted(home) ? 0 : grant_size() - size_min(spent, grant_size());
    home->credit.granted += spent + left;
    first->granted += left;
    send_credit(first, left);
    return spent > 0;
}

static bool grant_after(endpoint *home, uint64_t more_idle_ns, uint64_t patience_ns)
{
    home->credit.idle_ns += more_idle_ns;
    return home->credit.idle_ns >= patience_ns && grant(home);
}

OUT_OF_LINE bool credit_note_waiting(endpoint *home, uint64_t idle_ns)
{
    if (node_resting() < node.count - 1)
        return grant_after(home, idle_ns, OTHERS_AWAKE_NS);
    return grant_after(home, idle_ns, network_is_open() ? NODE_ASLEEP_NS : ALL_ASLEEP_NS);
}

OUT_OF_LINE bool credit_note_polling(endpoint *home)
{
    const uint64_t now = clock_now_ns(), last = home->credit.polled_at;
    home->credit.polled_at = now;
    return grant_after(home, last > 0 ? now - last : 0,
                       POLLING_NS * (1 + home->credit.granted / grant_size()));
}
