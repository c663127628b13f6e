#include "mpid/match/message.h"

#include <stdlib.h>

/* Small ones come in bursts, so some are kept for reuse. */
enum { SMALL_PREFIX = 64, MOST_SPARE = 1024 };

static MPID_Message *small_message(endpoint *home)
{
    if (home->match.spare_count == 0)
        return malloc(sizeof(MPID_Message) + SMALL_PREFIX);
    MPID_Message *message = message_at(home->match.spare_messages.previous);
    list_remove(&message->queue);
    home->match.spare_count--;
    return message;
}

MPID_Message *message_new(peer *from, const message_head *head)
{
    const bool is_small = head->prefix <= SMALL_PREFIX;
    MPID_Message *message = is_small ? NULL : malloc(sizeof *message + head->prefix);
    const bool is_lost = !is_small && !message;
    if (!message && !(message = small_message(from->endpoint)))
        return NULL;
    message->head = *head;
    message->from = from;
    message->arrived = 0;
    message->state = is_lost ? MESSAGE_LOST : MESSAGE_PLAIN;
    return message;
}

void message_free(MPID_Message *message)
{
    endpoint *home = message->from->endpoint;
    if (UNLIKELY(message->state == MESSAGE_STARVED))
        list_remove(&message->starved);
    if (message->head.prefix <= SMALL_PREFIX && home->match.spare_count < MOST_SPARE) {
        list_append(&home->match.spare_messages, &message->queue);
        home->match.spare_count++;
    } else {
        free(message);
    }
}

void message_trim(endpoint *home)
{
    LIST_FOR_EACH (link, &home->match.spare_messages)
        free(message_at(link));
    list_init(&home->match.spare_messages);
    home->match.spare_count = 0;
}
