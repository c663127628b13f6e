/* The two queues of matching: receives that wait for a message, and messages that wait for one. */
#ifndef SLUICE_MATCH_H
#define SLUICE_MATCH_H

#include "mpid/packet.h"

/* An envelope is exact, or has either wildcard or both. A message is also sought by its send. */
enum { PATTERN_COUNT = 4, BY_SEND = PATTERN_COUNT };

enum { MESSAGE_PLAIN, MESSAGE_STARVED, MESSAGE_BUFFERED }; /* see credit.h */

struct MPID_Message {
    MPID_Link queue;
    MPID_Link same_pattern[PATTERN_COUNT + 1];
    union {
        MPID_Link starved;
        struct buffered *buffered;
    };
    packet_offer offer;
    uint32_t arrived; /* of the prefix */
    int peer;
    uint8_t indexed; /* a bit a pattern */
    uint8_t state;
    _Alignas(8) char prefix[];
};

/* Both oldest first. Others may walk them, but change them only through the calls below. */
extern MPID_Link posted_receives, early_messages;

void match_post(MPID_Request *request);
/* Removes and returns the oldest receive that takes this envelope, or NULL. */
MPID_Request *match_take_receive(const MPID_Envelope *envelope);
void match_remove_receive(MPID_Request *request);

void match_keep(MPID_Message *message);
/* The oldest message that this pattern takes, or NULL. It stays in the queue. */
MPID_Message *match_find_message(const MPID_Envelope *pattern);
/* The message that the peer's send has offered, unless it has been matched or buffered; or NULL. */
MPID_Message *match_find_send(int peer, uint64_t sender);
void match_remove_message(MPID_Message *message);

/* Gives back memory that is not in use. */
void match_trim(void);

#endif
