/* The packets of the device's protocols, on every channel.
 *
 *   eager        EAGER, MORE... ->                 done at the sender once it has all gone
 *   rendezvous   OFFER, MORE... ->                 the prefix, as far as credit allows
 *                                <- CLEAR          once matched
 *                DATA... ->                        the rest
 *
 * On a node the two may divide the rest (claim.h), and then also:
 *
 *                PLACED ->                         the sender has copied a range straight across
 *                                <- PULLED         the receiver has
 *                                <- RESEND         the receiver could not read its range
 *                                <- TAKEN          the receiver has everything
 *
 * Over RDMA the receiver reads the rest itself. If it cannot, it answers with CLEAR as above:
 *
 *                READABLE, MORE... ->              an offer, whose rest the channel can read
 *                                <- TAKEN
 *
 * MORE continues the last EAGER or offer, so one peer's messages begin in order and one at a time.
 * The other packets may come between. `sender` and `receiver` are the addresses of requests. */
#ifndef SLUICE_PACKET_H
#define SLUICE_PACKET_H

#include "include/mpid.h"
#include "mpid/place.h"

enum {
    PACKET_SMALL,     /* MPID_Envelope: an eager message in one packet */
    PACKET_EAGER,     /* packet_eager */
    PACKET_OFFER,     /* packet_offer */
    PACKET_READABLE,  /* packet_offer */
    PACKET_MORE,      /* no head */
    PACKET_DATA,      /* packet_data */
    PACKET_CLEAR,     /* packet_clear */
    PACKET_PLACED,    /* packet_placed */
    PACKET_PULLED,    /* packet_pulled */
    PACKET_RESEND,    /* packet_resend */
    PACKET_TAKEN,     /* packet_taken */
    PACKET_CREDIT,    /* uint64_t: bytes */
    PACKET_CANCEL,    /* uint64_t: sender */
    PACKET_CANCELLED, /* uint64_t: sender */
    PACKET_PRESENCE,  /* uint64_t: 0 as its sender finalizes, 1 as it starts again */
};

/* What an unmatched message costs its receiver besides its bytes. */
enum { MESSAGE_CHARGE = 192 };

typedef struct packet_eager {
    MPID_Envelope envelope;
    uint64_t length;
} packet_eager;

typedef struct packet_offer {
    MPID_Envelope envelope;
    uint64_t length;
    uint64_t sender; /* 0 stands for an eager message */
    uint32_t prefix;
    bool lacks_credit; /* with credit, it would have been an eager message */
    /* On a node: whether each side is to copy half through the kernel, a word for dividing the work
     * or SHM_NO_WORD, and the buffer's address and its key in shared memory, or 0. The receiver of
     * a readable offer keeps the channel's own in `address`. */
    bool by_kernel;
    int16_t claim;
    uint64_t address, key;
} packet_offer;

typedef struct packet_data {
    uint64_t receiver, offset;
} packet_data;

typedef struct packet_clear {
    uint64_t sender, receiver;
    uint64_t length;  /* less than was offered if the buffer is too short */
    uint64_t key;     /* of the receive buffer in shared memory, or 0 */
    uint64_t address; /* of the receive buffer, if the sender may write there; or 0 */
    uint64_t divides; /* whether the two divide the rest by the offer's word */
} packet_clear;

/* The sender has copied that many bytes straight to the receive buffer. */
typedef struct packet_placed {
    uint64_t receiver, bytes;
} packet_placed;

/* The receiver has read that many from the send buffer. */
typedef struct packet_pulled {
    uint64_t sender, bytes;
} packet_pulled;

/* The receiver has claimed this range, but could not read it. */
typedef struct packet_resend {
    uint64_t sender, begin, end;
} packet_resend;

/* The receiver is finished with the word, if any. */
typedef struct packet_taken {
    uint64_t sender; /* if it has read the whole message unanswered; others may be long gone */
    int64_t claim;
    place_report report;
} packet_taken;

static inline size_t offer_charge(const packet_offer *offer)
{
    return offer->sender && offer->prefix == 0 ? 0 : offer->prefix + MESSAGE_CHARGE;
}

static inline MPID_Request *request_at(uint64_t address)
{
    return (MPID_Request *)(uintptr_t)address;
}

#endif
