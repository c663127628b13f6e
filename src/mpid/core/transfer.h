/* A transfer is the device's own part of a request: a send or a receive, and how far it has got. */
#ifndef SLUICE_TRANSFER_H
#define SLUICE_TRANSFER_H

#include "mpid/core/peer.h"

enum { KIND_SEND, KIND_SYNCHRONOUS_SEND, KIND_RECEIVE };

enum {
    FLAG_INDEXED = 1,         /* a posted receive that is in the index */
    FLAG_CLEARED = 2,         /* a send that has had its CTS */
    FLAG_CANCELLING = 4,      /* a send that asks its receiver to drop it */
    FLAG_DIVIDES = 8,         /* the two sides claim ranges of the message: see protocol/claim.h */
    FLAG_READ_WHOLE = 16,     /* a receive that copies everything itself, and sends no CTS */
    FLAG_BYPASSES_CACHE = 32, /* a receive that the program will not read soon */
};

enum { NO_ID = 0, NO_CLAIM = -1 };

/* What a transfer holds beside its buffer, such as GPU memory. transfer_finish gives it back. */
struct transfer;
typedef struct transfer_holding {
    void (*end)(struct transfer *);
} transfer_holding;

typedef struct transfer {
    uint8_t kind, stage, flags, way;
    bool is_persistent;
    bool notifies_in_parallel;
    int rank; /* in the communicator; for a receive, as the program gave it */
    void (*on_done)(MPID_Request *);
    MPID_Link queue; /* in the list of its stage, and then among those to notify */
    MPID_Envelope envelope;
    MPID_Data data;
    union {
        struct {
            MPID_Link same_envelope;
            uint64_t order;
        } posted;
        struct {
            peer *peer;
            size_t begin, end; /* the range that this side copies next */
            size_t missing;    /* bytes that neither side has copied yet */
            uint64_t id;       /* by which the peer's packets name it, or NO_ID */
            uint64_t peers_id; /* by which ours name the peer's transfer */
            uint64_t address;  /* of the peer's buffer, in the terms of the way; or 0 */
            uint32_t step;     /* the most that it copies at a time */
            int claim;         /* the number of the sender's claim word, or NO_CLAIM */
            int loans;         /* how often the channel has borrowed the buffer, and still has it */
            transfer_holding *holding; /* or NULL */
        };
    };
} transfer;

_Static_assert(sizeof(transfer) <= sizeof((MPID_Request *)0)->transfer, "a request has room");

static inline transfer *transfer_of(const MPID_Request *request)
{
    return (transfer *)request->transfer;
}

static inline MPID_Request *request_of(const transfer *part)
{
    return CONTAINER_OF(part, MPID_Request, transfer);
}

static inline MPID_Status *status_of(const transfer *part)
{
    return &request_of(part)->status;
}

static inline transfer *transfer_at(MPID_Link *queue)
{
    return CONTAINER_OF(queue, transfer, queue);
}

static inline endpoint *transfer_endpoint(const transfer *part)
{
    return &endpoints[request_of(part)->endpoint];
}

/* ---- Starting ---- */

/* `comm` is NULL for the receive of a message that is matched already. */
static inline transfer *transfer_prepare(MPID_Request *request, int endpoint_number,
                                         MPID_Comm *comm, int kind, const MPID_Data *data,
                                         MPID_Envelope envelope, int rank)
{
    transfer *part = transfer_of(request);
    request->endpoint = (uint8_t)endpoint_number;
    request->comm = comm;
    part->kind = kind;
    part->flags = 0;
    part->is_persistent = false;
    part->data = *data;
    part->envelope = envelope;
    part->rank = rank;
    return part;
}

static inline void transfer_begin(transfer *part)
{
    request_of(part)->done = false;
    *status_of(part) = (MPID_Status){.source = MPID_ANY_SOURCE, .tag = MPID_ANY_TAG};
    part->on_done = NULL;
}

/* Ties a transfer that takes more than one step to its peer. It is then called bound. */
static inline void transfer_bind(transfer *part, peer *other)
{
    part->peer = other;
    part->way = WAY_EAGER;
    part->id = NO_ID;
    part->claim = NO_CLAIM;
    part->loans = 0;
    part->holding = NULL;
}

static inline void transfer_enter(transfer *part, stage entered, MPID_Link *list)
{
    part->stage = entered;
    list_append(list, &part->queue);
}

/* Moves a bound transfer to a stage that has its list in the endpoint. */
static inline void transfer_move(transfer *part, stage entered)
{
    list_remove(&part->queue);
    transfer_enter(part, entered, &part->peer->endpoint->transfers[entered]);
}

/* ---- Ids ----
 * Packets name a transfer by its id, which is never used again. */

/* Returns false if memory has run out. */
bool transfer_take_id(transfer *part);
/* NULL if none has that id now. */
transfer *transfer_with_id(const endpoint *home, uint64_t id);
/* The send or receive with that peer which the packet names. NULL if that has ended; and NULL, with
 * the peer rejected, if there never was one. */
transfer *transfer_find(peer *from, uint64_t id, bool is_receive);

/* ---- Ending ---- */

void transfer_queue_callback(transfer *part);

/* The transfer must be in no list. */
static inline void transfer_complete(transfer *part)
{
    part->stage = STAGE_NONE;
    request_of(part)->done = true;
    if (UNLIKELY(part->on_done))
        transfer_queue_callback(part);
}

/* Completes it after its last copy. An `error` of 0 keeps an earlier one, such as truncation. */
static inline void transfer_end_with(transfer *part, int error)
{
    if (UNLIKELY(error))
        status_of(part)->error = error;
    transfer_complete(part);
}

static inline void transfer_fail(transfer *part, int error)
{
    status_of(part)->error = error;
    transfer_complete(part);
}

/* Takes a bound transfer out of its list, and completes it once the channel has no loan of it. */
void transfer_finish(transfer *part);
/* channel_host's `borrow` and `give_back`. */
void transfer_lend(void *lender);
void transfer_end_loan(void *lender);

/* Calls `visit` for each send and receive under way. It may end that one, but no other. */
void transfers_visit(endpoint *home, void (*visit)(transfer *, void *), void *argument);

#endif
