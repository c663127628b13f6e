/* What an origin says to a target's server, on the window's own communicator.
 *
 *     | MPIR_Packet | spans: where in the window | payload: packed values |
 *
 * A server takes each origin's packets in order, and finishes one before the next. That keeps
 * accumulates ordered, and lets an origin post the receives for the replies in that same order.
 *
 * Replies are received straight into the program's buffer, and so have no header. Their length
 * tells of a failure: an empty one that the memory is not attached, and one that is a byte too long
 * that a copy on the target's GPU has failed. If an access has no reply, that to the origin's next
 * flush tells instead.
 *
 * Only the target knows all that is attached to a dynamic window. An access of several packets must
 * be refused as a whole, so range checks with all its spans go first. */
#ifndef SLUICE_MPIR_PACKET_H
#define SLUICE_MPIR_PACKET_H

#include <sys/uio.h>

#include "mpi/rma/access.h"

typedef enum MPIR_Window_tag {
    MPIR_TAG_PACKET,
    MPIR_TAG_REPLY,
    MPIR_TAG_BULK,      /* the data of MPIR_PACKET_BULK_PUT */
    MPIR_TAG_ACK,       /* acknowledges that data */
    MPIR_TAG_GRANT,     /* of a lock */
    MPIR_TAG_POST,      /* from MPI_Win_post to MPI_Win_start */
    MPIR_TAG_COMPLETE,  /* from MPI_Win_complete to MPI_Win_wait */
    MPIR_TAG_NEVER_SENT /* for a receive that only a death ends; see lockers.c */
} MPIR_Window_tag;

typedef enum MPIR_Packet_kind {
    MPIR_PACKET_PUT,              /* carries values */
    MPIR_PACKET_BULK_PUT,         /* the values follow on their own, and are acknowledged */
    MPIR_PACKET_GET,              /* the reply has the values */
    MPIR_PACKET_BOUNCED_PUT,      /* names an offer by its serial: see bounce.h */
    MPIR_PACKET_BOUNCED_GET,      /* the same */
    MPIR_PACKET_ACCUMULATE,       /* carries operands */
    MPIR_PACKET_GET_ACCUMULATE,   /* carries any operands; the reply has the previous values */
    MPIR_PACKET_COMPARE_AND_SWAP, /* the same, with the replacement and the expected value */
    MPIR_PACKET_RANGE_CHECK,      /* only spans */
    MPIR_PACKET_FLUSH,            /* the reply is a byte */
    MPIR_PACKET_LOCK,             /* gets a grant, in its turn */
    MPIR_PACKET_UNLOCK
} MPIR_Packet_kind;

typedef struct MPIR_Packet {
    uint8_t kind;
    bool is_exclusive;
    MPIR_Arithmetic arithmetic;
    /* The same in an access's range checks and packets, or 0 if it has no checks. In a bounced put
     * or get, that of the offer. */
    uint64_t serial;
    size_t span_count;
    struct iovec spans[]; /* their addresses count from the window's base */
} MPIR_Packet;

enum { MPIR_PACKET_SPANS = 512, MPIR_PACKET_PAYLOAD = 32 * KIB };

static inline size_t MPIR_Packet_size(size_t span_count, size_t payload)
{
    return sizeof(MPIR_Packet) + span_count * sizeof(struct iovec) + payload;
}

static inline char *MPIR_Packet_payload(MPIR_Packet *packet)
{
    return (char *)&packet->spans[packet->span_count];
}

/* ---- origin.c ---- */

/* These start an access by messages. A `result` of NULL asks for no previous values. */
int MPIR_Send_put(const MPIR_Access *access, const MPIR_Operand *origin);
int MPIR_Send_get(const MPIR_Access *access, const MPIR_Operand *result);
int MPIR_Send_accumulate(const MPIR_Access *access, MPIR_Arithmetic arithmetic,
                         const MPID_Data *operand, const MPIR_Operand *result);
/* An accumulate with MPI_NO_OP, of the access's bytes from `start` on. */
int MPIR_Send_fetch_from(const MPIR_Access *access, size_t start, MPIR_Arithmetic no_op,
                         const MPIR_Operand *result);
int MPIR_Send_compare_and_swap(const MPIR_Access *access, const char *operands,
                               const MPIR_Operand *result);
/* The target's `pending` counts the replies to the first two until they have come. */
int MPIR_Send_flush(MPIR_Win *win, int rank);
int MPIR_Send_lock(MPIR_Win *win, int rank, bool is_exclusive);
int MPIR_Send_unlock(MPIR_Win *win, int rank);

/* ---- server.c ---- */

int MPIR_Server_start(MPIR_Win *win);
void MPIR_Server_stop(MPIR_Win *win);

#endif
