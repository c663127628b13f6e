/* Matching, in constant time and in MPI's order.
 *
 * Each queue is a list, oldest first, and most programs find their match among its first entries.
 * Only when that fails is the list entered in a hash index, and then only the tail that is not yet
 * there. Receives are indexed by their own pattern, and an arriving message takes the oldest of
 * the up to four that could want it. Messages are indexed once for each pattern that is asked for.
 * If the index runs out of memory, the search goes on along the list. */
#include "mpid/match.h"

#include "mpid/index.h"
#include "mpid/request.h"

enum { FIRST_ENTRIES = 4 };
enum { WILD_SOURCE = 1, WILD_TAG = 2 };

MPID_Link posted_receives = LIST_EMPTY_AT(posted_receives);
MPID_Link early_messages = LIST_EMPTY_AT(early_messages);

static envelope_index receive_index, message_index;
static size_t indexed_receives[PATTERN_COUNT];
static uint64_t receives_ever_indexed;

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

void match_post(MPID_Request *request)
{
    request->stage = STAGE_POSTED;
    list_append(&posted_receives, &request->queue);
}

OUT_OF_LINE static void unindex_receive(MPID_Request *request)
{
    index_remove(&receive_index, request->envelope, &request->posted.same_envelope);
    indexed_receives[pattern_of(&request->envelope)]--;
    request->flags &= ~FLAG_INDEXED;
}

void match_remove_receive(MPID_Request *request)
{
    list_remove(&request->queue);
    if (request->flags & FLAG_INDEXED)
        unindex_receive(request);
}

static bool index_receives(void)
{
    MPID_Link *link = posted_receives.previous;
    while (link != &posted_receives && !(request_of(link)->flags & FLAG_INDEXED))
        link = link->previous;
    for (link = link->next; link != &posted_receives; link = link->next) {
        MPID_Request *request = request_of(link);
        if (!index_append(&receive_index, request->envelope, &request->posted.same_envelope))
            return false;
        request->posted.order = receives_ever_indexed++;
        request->flags |= FLAG_INDEXED;
        indexed_receives[pattern_of(&request->envelope)]++;
    }
    return true;
}

static MPID_Request *look_up_receive(const MPID_Envelope *envelope)
{
    MPID_Request *oldest = NULL;
    for (int pattern = 0; pattern < PATTERN_COUNT; pattern++) {
        if (indexed_receives[pattern] == 0)
            continue;
        MPID_Link *link = index_first(&receive_index, key_for(*envelope, pattern));
        MPID_Request *request =
            link ? CONTAINER_OF(link, MPID_Request, posted.same_envelope) : NULL;
        if (request && (!oldest || request->posted.order < oldest->posted.order))
            oldest = request;
    }
    return oldest;
}

OUT_OF_LINE static MPID_Request *find_receive(const MPID_Envelope *envelope)
{
    int seen = 0;
    LIST_FOR_EACH (link, &posted_receives) {
        if (takes(&request_of(link)->envelope, envelope))
            return request_of(link);
        if (seen < FIRST_ENTRIES && ++seen == FIRST_ENTRIES && index_receives())
            return look_up_receive(envelope);
    }
    return NULL;
}

MPID_Request *match_take_receive(const MPID_Envelope *envelope)
{
    if (list_is_empty(&posted_receives))
        return NULL;
    MPID_Request *request = request_of(posted_receives.next);
    if (LIKELY(takes(&request->envelope, envelope)) || (request = find_receive(envelope)))
        match_remove_receive(request);
    return request;
}

static MPID_Message *message_of(MPID_Link *link)
{
    return CONTAINER_OF(link, MPID_Message, queue);
}

/* No envelope has this source. */
static MPID_Envelope key_of_send(int peer, uint64_t sender)
{
    return (MPID_Envelope){sender, MPID_PROC_NULL, peer};
}

static MPID_Envelope key_of_message(const MPID_Message *message, int pattern)
{
    return pattern == BY_SEND ? key_of_send(message->peer, message->offer.sender)
                              : key_for(message->offer.envelope, pattern);
}

void match_keep(MPID_Message *message)
{
    message->indexed = 0;
    list_append(&early_messages, &message->queue);
}

void match_remove_message(MPID_Message *message)
{
    list_remove(&message->queue);
    for (int pattern = 0; message->indexed >> pattern; pattern++)
        if (message->indexed >> pattern & 1)
            index_remove(&message_index, key_of_message(message, pattern),
                         &message->same_pattern[pattern]);
}

OUT_OF_LINE static bool index_messages(int pattern)
{
    MPID_Link *link = early_messages.previous;
    while (link != &early_messages && !(message_of(link)->indexed >> pattern & 1))
        link = link->previous;
    for (link = link->next; link != &early_messages; link = link->next) {
        MPID_Message *message = message_of(link);
        if (!index_append(&message_index, key_of_message(message, pattern),
                          &message->same_pattern[pattern]))
            return false;
        message->indexed |= 1 << pattern;
    }
    return true;
}

MPID_Message *match_find_message(const MPID_Envelope *pattern)
{
    const int which = pattern_of(pattern);
    int seen = 0;
    LIST_FOR_EACH (link, &early_messages) {
        if (takes(pattern, &message_of(link)->offer.envelope))
            return message_of(link);
        if (seen < FIRST_ENTRIES && ++seen == FIRST_ENTRIES && index_messages(which)) {
            MPID_Link *first = index_first(&message_index, *pattern);
            return first ? CONTAINER_OF(first - which, MPID_Message, same_pattern) : NULL;
        }
    }
    return NULL;
}

/* A request is used again once its message is buffered, so only its newest message counts. */
static MPID_Message *newest_of_send(int peer, uint64_t sender)
{
    if (index_messages(BY_SEND)) {
        MPID_Link *first = index_first(&message_index, key_of_send(peer, sender));
        return first ? CONTAINER_OF(first->previous - BY_SEND, MPID_Message, same_pattern) : NULL;
    }
    for (MPID_Link *link = early_messages.previous; link != &early_messages; link = link->previous)
        if (message_of(link)->offer.sender == sender && message_of(link)->peer == peer)
            return message_of(link);
    return NULL;
}

MPID_Message *match_find_send(int peer, uint64_t sender)
{
    MPID_Message *message = newest_of_send(peer, sender);
    return message && message->state != MESSAGE_BUFFERED ? message : NULL;
}

void match_trim(void)
{
    index_trim(&receive_index);
    index_trim(&message_index);
}
