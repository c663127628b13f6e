/* The packets of the device's protocols, on every channel. RTS is "request to send", CTS "clear to
 * send", and the prefix is the part of a message that does not wait for its receive.
 *
 *   eager        EAGER, MORE... ->                 done at the sender once it has all gone
 *   pipelined    RTS, MORE... ->                   the prefix, as far as credit allows
 *                                <- CTS            once matched
 *                DATA... ->                        the rest
 *
 * On a node the two may divide the rest (claim.h), and then there are also:
 *
 *                PUSHED ->                         the sender has copied a range straight across
 *                                <- PULLED         the receiver has
 *                                <- RESEND         the receiver could not read its range
 *                                <- FIN            the receiver has everything
 *
 * A receiver that reads all of the rest itself, from shared memory or by RDMA, sends no CTS:
 *
 *                RTS, MORE... ->
 *                                <- FIN
 *
 * A sender that cannot read its buffer sends no prefix, and FAILED in place of any more DATA.
 * From GPU to GPU the CTS is followed by OFFER and TAKEN: see gpu_direct.h.
 *
 * MORE continues the last EAGER or RTS, so one peer's messages begin in order and one at a time.
 * The other packets may come between. `sender` and `receiver` are the ids of transfers. A peer is
 * not trusted: each id, offset and length is checked, and one that is wrong fails the link. */
#ifndef SLUICE_PACKET_H
#define SLUICE_PACKET_H

#include "mpid/core/transfer.h"
#include "mpid/match/message.h"

enum {
    PACKET_SMALL,     /* MPID_Envelope: an eager message in one packet */
    PACKET_EAGER,     /* packet_eager */
    PACKET_RTS,       /* message_head */
    PACKET_MORE,      /* no head */
    PACKET_CTS,       /* packet_cts */
    PACKET_DATA,      /* packet_data */
    PACKET_PUSHED,    /* packet_copied */
    PACKET_PULLED,    /* packet_copied */
    PACKET_RESEND,    /* packet_resend */
    PACKET_FIN,       /* packet_fin */
    PACKET_CREDIT,    /* uint64_t: bytes */
    PACKET_CANCEL,    /* uint64_t: sender */
    PACKET_CANCELLED, /* uint64_t: sender */
    PACKET_PRESENCE,  /* uint64_t: 0 as its sender finalizes, 1 as it starts again */
    PACKET_CLOSE,     /* no head: its sender lives, but has given the link up */
    PACKET_OFFER,     /* packet_offer */
    PACKET_TAKEN,     /* packet_taken */
    PACKET_FAILED,    /* uint64_t: receiver */
    PACKET_CENSUS,    /* see hang/census.h */
};

typedef struct packet_eager {
    MPID_Envelope envelope;
    uint64_t length;
} packet_eager;

typedef struct packet_cts {
    uint64_t sender, receiver;
    uint64_t length;  /* less than the message's if the buffer is too short */
    uint64_t address; /* of the receive buffer, in the way's terms, if the sender may write there */
    uint64_t divides; /* whether the two divide the rest by the RTS's claim word */
} packet_cts;

typedef struct packet_data {
    uint64_t receiver, offset;
} packet_data;

/* `id` is of the transfer at the side that gets the packet. */
typedef struct packet_copied {
    uint64_t id, bytes;
} packet_copied;

typedef struct packet_resend {
    uint64_t sender, begin, end;
} packet_resend;

typedef struct packet_fin {
    uint64_t sender; /* if there was no CTS; otherwise NO_ID, since the send may be long over */
    int64_t claim;   /* the word that the receiver is finished with, or NO_CLAIM */
} packet_fin;

typedef struct packet_offer {
    uint64_t receiver, offset;
    uint64_t table, ticket; /* of an allocation: see node/gpu_share.h */
    uint64_t start;         /* of the first row in that */
    uint64_t rows, width;
    int64_t pitch;
} packet_offer;

typedef struct packet_taken {
    uint64_t sender;
    uint64_t is_refused; /* the receiver could not read it, and asks for all the rest as DATA */
} packet_taken;

#endif
