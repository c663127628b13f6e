/* The memory of messages that have come before their receives. */
#include <stdlib.h>

#include "mpid/credit.h"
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
    message->state = MESSAGE_PLAIN;
    /* With no credit at all, the user has asked that nothing be buffered. */
    if (UNLIKELY(offer->lacks_credit) && settings.eager_credit > 0)
        credit_note_starved(message);
    return message;
}

void message_free(MPID_Message *message)
{
    if (UNLIKELY(message->state == MESSAGE_STARVED))
        list_remove(&message->starved);
    if (message->offer.prefix <= SMALL_PREFIX && kept_count < MOST_KEPT) {
        list_append(&kept, &message->queue);
        kept_count++;
    } else {
        free(message);
    }
}

void message_trim(void)
{
    LIST_FOR_EACH (link, &kept)
        free(CONTAINER_OF(link, MPID_Message, queue));
    list_init(&kept);
    kept_count = 0;
}
