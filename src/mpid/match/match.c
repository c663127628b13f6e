/* Matching, in constant time and in MPI's order.
 *
 * Each queue is a list, oldest first, and most programs find their match among its first entries.
 * Only when that fails is the list entered in a hash index, and then only the tail that is not yet
 * there. Receives are indexed by their own pattern, and an arriving message takes the oldest of
 * the up to four that could want it. Messages are indexed once for each pattern that is asked for.
 * If the index runs out of memory, the search goes on along the list. */
#include "mpid/match/match.h"

#include "mpid/match/index.h"

enum { FIRST_ENTRIES = 4 };
enum { WILD_SOURCE = 1, WILD_TAG = 2 };

static inline bool takes(const MPID_Envelope *pattern, const MPID_Envelope *envelope)
{
    return pattern->context == envelope->context &&
           (pattern->source == envelope->source || pattern->source == MPID_ANY_SOURCE) &&
           (pattern->tag == envelope->tag || (pattern->tag == MPID_ANY_TAG && envelope->tag >= 0));
}

static int pattern_of(const MPID_Envelope *pattern)
{
    return (pattern->source == MPID_ANY_SOURCE ? WILD_SOURCE : 0) |
           (pattern->tag == MPID_ANY_TAG ? WILD_TAG : 0);
}

/* The key under which a receive of that pattern would take the envelope. No wildcard takes a
 * negative tag, so those get one key that nobody asks for. */
static MPID_Envelope key_for(MPID_Envelope envelope, int pattern)
{
    if ((pattern & WILD_TAG) && envelope.tag < 0)
        return (MPID_Envelope){.source = MPID_PROC_NULL, .tag = pattern};
    if (pattern & WILD_SOURCE)
        envelope.source = MPID_ANY_SOURCE;
    if (pattern & WILD_TAG)
        envelope.tag = MPID_ANY_TAG;
    return envelope;
}

/* ---- Posted receives ---- */

OUT_OF_LINE static void unindex_receive(endpoint *home, transfer *receive)
{
    index_remove(&home->match.receives, receive->envelope, &receive->posted.same_envelope);
    home->match.indexed_receives[pattern_of(&receive->envelope)]--;
    receive->flags &= ~FLAG_INDEXED;
}

void match_remove_receive(endpoint *home, transfer *receive)
{
    list_remove(&receive->queue);
    if (receive->flags & FLAG_INDEXED)
        unindex_receive(home, receive);
}

static bool index_receives(endpoint *home)
{
    MPID_Link *posted = &home->transfers[STAGE_POSTED], *link = posted->previous;
    while (link != posted && !(transfer_at(link)->flags & FLAG_INDEXED))
        link = link->previous;
    for (link = link->next; link != posted; link = link->next) {
        transfer *receive = transfer_at(link);
        if (!index_append(&home->match.receives, receive->envelope, &receive->posted.same_envelope))
            return false;
        receive->posted.order = home->match.receives_ever_indexed++;
        receive->flags |= FLAG_INDEXED;
        home->match.indexed_receives[pattern_of(&receive->envelope)]++;
    }
    return true;
}

static transfer *look_up_receive(const endpoint *home, const MPID_Envelope *envelope)
{
    transfer *oldest = NULL;
    for (int pattern = 0; pattern < PATTERN_COUNT; pattern++) {
        if (home->match.indexed_receives[pattern] == 0)
            continue;
        MPID_Link *link = index_first(&home->match.receives, key_for(*envelope, pattern));
        transfer *receive = link ? CONTAINER_OF(link, transfer, posted.same_envelope) : NULL;
        if (receive && (!oldest || receive->posted.order < oldest->posted.order))
            oldest = receive;
    }
    return oldest;
}

OUT_OF_LINE static transfer *find_receive(endpoint *home, const MPID_Envelope *envelope)
{
    int seen = 0;
    LIST_FOR_EACH (link, &home->transfers[STAGE_POSTED]) {
        if (takes(&transfer_at(link)->envelope, envelope))
            return transfer_at(link);
        if (seen < FIRST_ENTRIES && ++seen == FIRST_ENTRIES && index_receives(home))
            return look_up_receive(home, envelope);
    }
    return NULL;
}

transfer *match_take_receive(endpoint *home, const MPID_Envelope *envelope)
{
    if (!match_has_receives(home))
        return NULL;
    transfer *receive = transfer_at(home->transfers[STAGE_POSTED].next);
    if (LIKELY(takes(&receive->envelope, envelope)) || (receive = find_receive(home, envelope)))
        match_remove_receive(home, receive);
    return receive;
}

size_t match_newest_capacity(endpoint *home)
{
    MPID_Link *newest = home->transfers[STAGE_POSTED].previous;
    return match_has_receives(home) ? transfer_at(newest)->data.bytes : 0;
}

size_t match_posted_capacity(endpoint *home, size_t count, size_t enough)
{
    size_t sum = 0;
    LIST_FOR_EACH (link, &home->transfers[STAGE_POSTED]) {
        if (count-- == 0 || sum >= enough)
            break;
        sum += transfer_at(link)->data.bytes;
    }
    return sum;
}

/* ---- Unexpected messages ---- */

/* No envelope has this source. */
static MPID_Envelope key_of_send(const peer *from, uint64_t sender)
{
    return (MPID_Envelope){sender, MPID_PROC_NULL, from->id};
}

static MPID_Envelope key_of_message(const MPID_Message *message, int pattern)
{
    return pattern == BY_SEND ? key_of_send(message->from, message->head.sender)
                              : key_for(message->head.envelope, pattern);
}

void match_keep(MPID_Message *message)
{
    message->indexed = 0;
    list_append(&message->from->endpoint->unexpected, &message->queue);
}

void match_remove_message(MPID_Message *message)
{
    list_remove(&message->queue);
    for (int pattern = 0; message->indexed >> pattern; pattern++)
        if (message->indexed >> pattern & 1)
            index_remove(&message->from->endpoint->match.messages, key_of_message(message, pattern),
                         &message->same_pattern[pattern]);
}

OUT_OF_LINE static bool index_messages(endpoint *home, int pattern)
{
    MPID_Link *link = home->unexpected.previous;
    while (link != &home->unexpected && !(message_at(link)->indexed >> pattern & 1))
        link = link->previous;
    for (link = link->next; link != &home->unexpected; link = link->next) {
        MPID_Message *message = message_at(link);
        if (!index_append(&home->match.messages, key_of_message(message, pattern),
                          &message->same_pattern[pattern]))
            return false;
        message->indexed |= 1 << pattern;
    }
    return true;
}

static MPID_Message *look_up_message(const endpoint *home, MPID_Envelope key, int pattern)
{
    MPID_Link *first = index_first(&home->match.messages, key);
    return first ? CONTAINER_OF(first - pattern, MPID_Message, same_pattern) : NULL;
}

MPID_Message *match_find_message(endpoint *home, const MPID_Envelope *pattern)
{
    int seen = 0;
    LIST_FOR_EACH (link, &home->unexpected) {
        if (takes(pattern, &message_at(link)->head.envelope))
            return message_at(link);
        if (seen < FIRST_ENTRIES && ++seen == FIRST_ENTRIES &&
            index_messages(home, pattern_of(pattern)))
            return look_up_message(home, *pattern, pattern_of(pattern));
    }
    return NULL;
}

static MPID_Message *message_of_send(const peer *from, uint64_t sender)
{
    if (index_messages(from->endpoint, BY_SEND))
        return look_up_message(from->endpoint, key_of_send(from, sender), BY_SEND);
    LIST_FOR_EACH (link, &from->endpoint->unexpected)
        if (message_at(link)->head.sender == sender && message_at(link)->from == from)
            return message_at(link);
    return NULL;
}

MPID_Message *match_find_send(const peer *from, uint64_t sender)
{
    MPID_Message *message = sender == NO_ID ? NULL : message_of_send(from, sender);
    return message && message->state != MESSAGE_BUFFERED ? message : NULL;
}

void match_trim(endpoint *home)
{
    index_trim(&home->match.receives);
    index_trim(&home->match.messages);
    message_trim(home);
}
