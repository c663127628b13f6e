/* The states of a request, and its end. */
#ifndef SLUICE_REQUEST_H
#define SLUICE_REQUEST_H

#include "include/mpid.h"
#include "util/basics.h"
#include "util/list.h"

/* A request's kind. */
enum { KIND_SEND, KIND_SYNCHRONOUS_SEND, KIND_RECEIVE };

/* Its stage, and the list that its `queue` is in. */
enum {
    STAGE_NONE,
    STAGE_POSTED,    /* the posted receives */
    STAGE_RECEIVING, /* the receives under way, or those that could help themselves */
    STAGE_QUEUED,    /* its peer's `sends`: the envelope has not gone */
    STAGE_PREFIX,    /* the same, and the envelope has gone */
    STAGE_PUSHING,   /* its peer's `pushes` */
    STAGE_AWAITING,  /* the sends that await an answer */
    STAGE_LENT,      /* the requests that wait only for the channel to give back loans */
};

/* Its flags. */
enum {
    FLAG_INDEXED = 1,    /* a posted receive that is in the index */
    FLAG_RENDEZVOUS = 2, /* a send that needs an answer */
    FLAG_CLEARED = 4,    /* and has had it */
    FLAG_CANCELLING = 8,
    FLAG_DIVIDES = 16,    /* the two sides claim ranges of the message by a shared word */
    FLAG_READ_WHOLE = 32, /* by the receiver, which has not answered */
    FLAG_BYPASSES_CACHE = 64,
    FLAG_PULLS_AT_ONCE = 128, /* the receiver does not wait for the sender to fall silent */
};

static inline void request_prepare(MPID_Request *request, int kind, const MPID_Data *data,
                                   MPID_Envelope envelope, int rank, MPID_Comm *comm)
{
    request->kind = kind;
    request->flags = 0;
    request->endpoint = 0;
    request->comm = comm;
    request->data = *data;
    request->envelope = envelope;
    request->rank = rank;
    request->is_persistent = false;
}

static inline void request_begin(MPID_Request *request)
{
    request->done = false;
    request->on_done = NULL;
    request->status = (MPID_Status){.source = MPID_ANY_SOURCE, .tag = MPID_ANY_TAG};
}

/* Requests that are done, and whose `on_done` is still to be called. */
extern MPID_Link requests_to_notify;

/* The request must be in no list. */
static inline void request_complete(MPID_Request *request)
{
    request->stage = STAGE_NONE;
    request->done = true;
    if (UNLIKELY(request->on_done))
        list_append(&requests_to_notify, &request->queue);
}

static inline void request_fail(MPID_Request *request, int error)
{
    request->status.error = error;
    request_complete(request);
}

static inline void request_move(MPID_Request *request, int stage, MPID_Link *list)
{
    list_remove(&request->queue);
    list_append(list, &request->queue);
    request->stage = stage;
}

extern MPID_Link lent_requests;

/* Takes a request out of its list, and completes it once the channel has no loan of it. */
void request_finish(MPID_Request *request);
void request_borrow(void *lender);
void request_give_back(void *lender);
/* The network channel's handle for the buffer, good until the next call of the device; or NULL. */
void *request_memory_handle(const MPID_Request *request);

static inline MPID_Request *request_of(MPID_Link *link)
{
    return CONTAINER_OF(link, MPID_Request, queue);
}

#endif
