/* The two queues of matching: receives that wait for a message, and messages that wait for one. */
#ifndef SLUICE_MATCH_H
#define SLUICE_MATCH_H

#include "mpid/packet.h"

/* An envelope is exact, or has either wildcard or both. */
enum { PATTERN_COUNT = 4 };

struct MPID_Message {
    MPID_Link queue;
    MPID_Link same_pattern[PATTERN_COUNT];
    packet_offer offer;
    uint32_t arrived; /* of the prefix */
    int peer;
    uint8_t indexed; /* a bit a pattern */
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
void match_remove_message(MPID_Message *message);

/* Gives back memory that is not in use. */
void match_trim(void);

#endif
