/* Requests of every sort. Each is done when its device request is. */
#ifndef SLUICE_MPIR_REQUEST_H
#define SLUICE_MPIR_REQUEST_H

#include "mpi/core/lock.h"
#include "mpi/core/object.h"

/* What one sort of request does. Any of these may be NULL. */
typedef struct MPIR_Request_sort {
    /* Makes it persistent. Starts the operation, and so makes the device request under way. */
    int (*start)(MPIR_Request *request);
    /* Without it, MPI_Cancel is an error. */
    int (*cancel)(MPIR_Request *request);
    /* Once it is done: fills a status (never the ignored one), and gives the operation's error.
     * Without it, both come from the device request's status. */
    int (*query)(MPIR_Request *request, MPI_Status *status);
    /* Called once by the wait or test that completes it, outside progress, so it may run the
     * user's callbacks. For a persistent request, once a start. */
    int (*finish)(MPIR_Request *request);
    /* Takes over a request that is freed while under way. Without it, progress destroys it. */
    void (*abandon)(MPIR_Request *request);
    /* Lets go of `state`. The request is not under way. */
    void (*destroy)(MPIR_Request *request);
    /* Says what it waits for, with MPID_Explain, unless its device request is a transfer. */
    void (*explain)(const MPIR_Request *request);
    bool is_plain;      /* no `query` or `finish`, and no `destroy` unless it is persistent */
    bool must_complete; /* freeing it while it is active is an error, as for collectives */
    /* Its callbacks need only the lock of the request's endpoint, which must be its owner's: see
     * MPID_Request_begin_on. Every call on a request of another sort takes the whole lock. */
    bool is_parallel;
    /* Under --check a request has a copy of its sort, and this is the sort itself. */
    const struct MPIR_Request_sort *original;
} MPIR_Request_sort;

struct MPIR_Request {
    MPIR_Object object;
    const MPIR_Request_sort *sort;
    bool active;             /* started, and not yet completed by a wait or test */
    bool is_bare;            /* active, plain, not persistent, and without a datatype */
    MPIR_Object *owner;      /* a reference to the communicator, window or file; or NULL */
    MPIR_Datatype *datatype; /* NULL, or a reference that is released with the request */
    void *state;             /* the sort's own */
    MPID_Request device;
    MPIR_Check *checked; /* set only if the sort has an `original` */
};

static inline bool MPIR_Request_is_of(const MPIR_Request *request, const MPIR_Request_sort *sort)
{
    return request->sort == sort || request->sort->original == sort;
}

/* Returns a request, or NULL. It is active unless its sort is persistent; the caller starts its
 * device request (MPID_Isend, MPID_Request_begin, ...). Requests need no MPIR_Give. The owner of a
 * persistent one is a communicator. */
MPIR_Request *MPIR_Request_new(const MPIR_Request_sort *sort, void *owner);
/* A sort's `cancel`, if cancelling is allowed but never succeeds. */
int MPIR_Request_go_on(MPIR_Request *request);
/* Frees one that is not under way. */
void MPIR_Request_destroy(MPIR_Request *request);
/* Ends a request that is done, as a wait does: fills the status unless that is ignored, and frees
 * the request or makes it inactive. Returns the operation's error. NULL and inactive requests give
 * an empty status. */
int MPIR_Request_conclude(MPIR_Request **request, MPI_Status *status);
/* The same, but the request stays as it is. */
int MPIR_Request_query(MPIR_Request *request, MPI_Status *status);
/* When MPI starts and ends: make MPIR_always_done, and free it with those kept for reuse. */
int MPIR_Request_prepare(void);
void MPIR_Request_end(void);

/* The one request that stands for every send that was over when it began. Nothing writes to it. */
extern MPIR_Request *MPIR_always_done;

/* If set, it sees each active request that is concluded, unless that is plain and has succeeded. */
extern void (*MPIR_Request_observer)(const MPIR_Request *request);

/* The lock that a call on the request needs. Asking needs none. */
static inline int MPIR_Request_lock_of(const MPIR_Request *request)
{
    if (!request || request == MPIR_always_done)
        return MPIR_NO_LOCK;
    return request->sort->is_parallel ? request->device.endpoint : MPIR_WHOLE_LOCK;
}

int MPIR_Requests_lock_of(int count, MPIR_Request *const requests[]);

#endif
