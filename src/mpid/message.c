/* The memory of messages that have come before their receives. */
#include <stdlib.h>

#include "mpid/receive.h"
#include "util/list.h"

/* Small ones come in bursts, so some are kept for reuse. */
enum { SMALL_PREFIX = 64, MOST_KEPT = 1024 };

static MPID_Link kept = LIST_EMPTY_AT(kept);
static int kept_count;

MPID_Message *message_new(const peer *from, const packet_offer *offer)
{
    MPID_Message *message;
    if (offer->prefix <= SMALL_PREFIX && kept_count > 0) {
        message = CONTAINER_OF(kept.previous, MPID_Message, queue);
        list_remove(&message->queue);
        kept_count--;
    } else if (!(message = malloc(sizeof *message + size_max(offer->prefix, SMALL_PREFIX)))) {
        return NULL;
    }
    message->offer = *offer;
    message->arrived = 0;
    message->peer = from->id;
    return message;
}

void message_free(MPID_Message *message)
{
    if (message->offer.prefix <= SMALL_PREFIX && kept_count < MOST_KEPT) {
        list_append(&kept, &message->queue);
        kept_count++;
    } else {
        free(message);
    }
}

MPID_Message *message_of_send(const peer *from, uint64_t sender)
{
    LIST_FOR_EACH (link, &early_messages) {
        MPID_Message *message = CONTAINER_OF(link, MPID_Message, queue);
        if (message->offer.sender == sender && message->peer == from->id)
            return message;
    }
    return NULL;
}

void message_trim(void)
{
    LIST_FOR_EACH (link, &kept)
        free(CONTAINER_OF(link, MPID_Message, queue));
    list_init(&kept);
    kept_count = 0;
}
