/* Unexpected messages: those that have come before their receives. */
#ifndef SLUICE_MESSAGE_H
#define SLUICE_MESSAGE_H

#include "mpid/core/peer.h"

/* What a sender says of a message. For a rendezvous it travels as the head of the RTS. */
typedef struct message_head {
    MPID_Envelope envelope;
    uint64_t length;
    uint64_t sender; /* the id of the send; NO_ID for an eager message */
    uint32_t prefix; /* how many bytes come without waiting for the receive */
    uint8_t way;
    uint8_t lacks_credit; /* with credit, it would have been an eager message */
    int16_t claim;        /* the word by which the two may divide the rest, or NO_CLAIM */
    uint64_t address;     /* of the sender's buffer, in the terms of the way; or 0 */
} message_head;

/* A message is sought by each pattern of a receive, and by its send when that is cancelled. */
enum { BY_SEND = PATTERN_COUNT };

typedef enum message_state {
    MESSAGE_PLAIN,
    MESSAGE_STARVED, /* these two: see protocol/credit.h */
    MESSAGE_BUFFERED,
    MESSAGE_LOST /* there was no memory for its prefix, and its receive will fail */
} message_state;

struct MPID_Message {
    MPID_Link queue;
    MPID_Link same_pattern[PATTERN_COUNT + 1];
    union {
        MPID_Link starved;
        struct buffered *buffered;
    };
    message_head head;
    peer *from;
    uint32_t arrived; /* of the prefix */
    uint8_t indexed;  /* a bit for each pattern */
    uint8_t state;
    _Alignas(8) char prefix[];
};

static inline MPID_Message *message_at(MPID_Link *queue)
{
    return CONTAINER_OF(queue, MPID_Message, queue);
}

/* Returns a message with room for the prefix, or else one that is MESSAGE_LOST, or else NULL. */
MPID_Message *message_new(peer *from, const message_head *head);
void message_free(MPID_Message *message);
/* Frees the messages that are kept for reuse. */
void message_trim(endpoint *home);

#endif
