/* An endpoint: all that it takes to send, match and receive the messages of some communicators.
 *
 * Endpoints share nothing that a message touches, so threads can use them in parallel. A message
 * goes from an endpoint to the peer's endpoint of the same number. Endpoint 0 always exists, and is
 * the only one that talks to other jobs. The endpoint's lock guards all that is not atomic. */
#ifndef SLUICE_ENDPOINT_H
#define SLUICE_ENDPOINT_H

#include "include/mpid.h"
#include "mpid/core/device.h"
#include "mpid/core/stats.h"
#include "util/basics.h"
#include "util/list.h"

/* Processors fetch lines in pairs, so what different cores write lies this far apart. */
enum { APART = 2 * CACHE_LINE };

/* Where a send or a receive is. Each stage up to STAGE_LENT has a list in the endpoint. */
typedef enum stage {
    STAGE_NONE,      /* it is over, or is a request of MPID_Request_begin */
    STAGE_POSTED,    /* a receive that has no message yet */
    STAGE_RECEIVING, /* a matched receive that waits for its sender's bytes */
    STAGE_PULLING,   /* the same, but it may also copy from the sender's buffer itself */
    STAGE_AWAITING,  /* a send that waits for its receiver's answer */
    STAGE_LENT,      /* a send or receive that is over once the channel lets go of its buffer */
    STAGE_QUEUED,    /* a send in its peer's `sends`, of which nothing has gone */
    STAGE_PREFIX,    /* the same, once its first packet has gone */
    STAGE_PUSHING,   /* a matched send in its peer's `pushes` */
    STAGE_BUFFERING, /* a matched receive whose message credit.c is still fetching; in no list */
} stage;

/* A hash table from an envelope to a queue: see match/index.h. */
typedef struct envelope_index {
    struct index_slot *slots;
    size_t capacity, used;
} envelope_index;

/* A receive is for an exact envelope, or has either wildcard or both. */
enum { PATTERN_COUNT = 4 };

/* What progress has to call in the layer above. */
typedef struct callbacks {
    MPID_Link requests; /* that are done, and have an `on_done` */
    MPID_Link hooks;
} callbacks;

typedef struct channel_address {
    const void *bytes;
    size_t length;
} channel_address;

/* The endpoint's use of a channel other than shm. */
typedef struct worker {
    const channel *channel; /* NULL while it is closed */
    void *state;            /* from channel_workers' `open` */
    channel_address address;
} worker;

/* Where the node's heap is mapped: see node/heap.h. */
typedef struct heap_view {
    char *start;
    size_t size;
} heap_view;

typedef struct endpoint {
    /* See wait/lock.c. */
    _Alignas(APART) _Atomic uint32_t lock;
    _Atomic int contenders;

    /* Hints by which other threads see whether any attends this endpoint. They order nothing. */
    _Alignas(APART) _Atomic unsigned polls;
    _Atomic uintptr_t last_poller;
    _Atomic bool has_new_failure; /* failure_settle has work to do */

    bool has_failed_peer, has_workers, has_callbacks, is_calling_up;
    int number, peer_count;
    struct peer **peers;      /* by id; NULL for one that it has not talked to */
    struct shm_endpoint *shm; /* NULL while it has no rings */
    MPID_Link backlog;        /* the peers that have packets waiting for room */
    MPID_Link unexpected;     /* messages that have come before their receives, oldest first */
    MPID_Link transfers[STAGE_LENT + 1];
    /* For the proof in hang/judge.h. A census's own packets count in neither. */
    uint64_t changes;  /* rises with whatever progress does */
    int64_t in_flight; /* packets sent by channels other than shm, less those received */
    statistics stats;

    callbacks parallel, exclusive; /* these run under its lock, and those under the whole lock */
    worker workers[ROUTE_COUNT];
    channel_address *addresses; /* of the workers of the job's ranks; NULL in endpoint 0 */
    int comm_count;

    struct {
        struct id_slot *slots;
        uint32_t capacity, first_free;
        uint64_t issued;
    } ids;
    struct {
        envelope_index receives, messages;
        size_t indexed_receives[PATTERN_COUNT];
        uint64_t receives_ever_indexed;
        MPID_Link spare_messages;
        int spare_count;
    } match;
    struct {
        MPID_Link starved;  /* unexpected messages that credit would have let be eager */
        size_t granted;     /* and not yet taken back, from all senders */
        uint64_t idle_ns;   /* since the last grant, or since the program last made room */
        uint64_t polled_at; /* the last test in that time; or 0 */
    } credit;
    struct {
        uint64_t packets_sent;
        bool is_spilling;
        char *packing_buffer;
        size_t packing_size;
    } outbox;
    struct {
        int count;         /* of peers whose links wait for their addresses */
        uint64_t retry_at; /* when to ask for those again */
    } late;
    heap_view heap;
    uint64_t deaths_sought_at;
    /* Its threads' visits to other endpoints: see wait/progress.c. */
    struct {
        int next, due_in;
        struct visit {
            unsigned polls_seen;
            uint16_t pause, last_pause;
        } to[MPID_MOST_ENDPOINTS];
    } visits;
} endpoint;

extern endpoint endpoints[MPID_MOST_ENDPOINTS];

/* NOLINTBEGIN(bugprone-macro-parentheses): `each` is declared here, and so takes none. */
#define FOR_EACH_ENDPOINT(each) \
    for (endpoint *each = endpoints; each < endpoints + device.endpoint_count; each++)
/* NOLINTEND(bugprone-macro-parentheses) */

static inline endpoint *endpoint_of(const MPID_Comm *comm)
{
    return &endpoints[comm->endpoint];
}

/* Sets up the endpoint numbered `device.endpoint_count`, and counts it. */
void endpoint_add(void);

#endif
