/* Windows.
 *
 * An origin reaches a target's memory in the first of these ways that it can:
 *
 *     mapped      loads and stores: its own memory, and allocated windows on its node
 *     remote      the device's put and get, by the kernel or the network; never accumulates
 *     messages    to a server that the target's progress runs (packet.h)
 *
 * Whichever the way, all meet at the target's guard (guard.h), which lies in memory that its node
 * shares. Neighbours use the guard themselves, and the server uses it for everybody else. */
#ifndef SLUICE_MPIR_WIN_H
#define SLUICE_MPIR_WIN_H

#include "mpi/comm/comm.h"
#include "mpi/core/error.h"
#include "mpi/rma/guard.h"

/* Why this process may access a target, fences apart. */
typedef enum MPIR_Permit {
    MPIR_PERMIT_NONE,
    MPIR_PERMIT_STARTED,
    MPIR_PERMIT_UNCHECKED, /* locked with MPI_MODE_NOCHECK, which takes no lock */
    MPIR_PERMIT_SHARED,
    MPIR_PERMIT_EXCLUSIVE
} MPIR_Permit;

/* Some transfers that are under way, and the error of any that failed since the last wait. */
typedef struct MPIR_Pending {
    size_t count;
    int error;
} MPIR_Pending;

/* What this process knows of one rank of a window. */
typedef struct MPIR_Target {
    MPI_Aint size, disp_unit;
    MPIR_Guard *guard; /* NULL on another node */
    int member;        /* its number among the ranks on this node */
    bool is_mapped;
    uintptr_t base; /* where, if it is mapped */
    MPIR_Permit permit;

    const void *key;     /* for opening `remote`; NULL once that has been tried */
    MPID_Remote *remote; /* or NULL */
    uint64_t remote_uses, remote_uses_flushed;

    MPIR_Pending pending;
    bool is_unconfirmed; /* it may not have served all that was sent to it */
    /* Covers the bytes that messages which it may not have served will change; see access.c. */
    MPI_Aint changing_low, changing_high;

    /* What this process's server knows of it, as an origin. */
    struct MPIR_Locker *locker; /* or NULL */
    bool has_lost_lock;         /* it died while it held this rank's lock, or waited for it */
    bool was_refused;
    uint64_t refused_serial;
} MPIR_Target;

/* The kind of access epoch that is open. */
typedef enum MPIR_Epoch {
    MPIR_EPOCH_NONE,
    MPIR_EPOCH_AFTER_FENCE, /* none, but the next access opens one that a fence must close */
    MPIR_EPOCH_FENCE,
    MPIR_EPOCH_START,
    MPIR_EPOCH_LOCK,
    MPIR_EPOCH_LOCK_ALL
} MPIR_Epoch;

/* The memory that a window's ranks on one node share: their locks, and what they allocated. */
typedef struct MPIR_Segment {
    enum { MPIR_SEGMENT_PRIVATE, MPIR_SEGMENT_OWNED, MPIR_SEGMENT_MAPPED } kind;
    void *memory;
    size_t bytes;
    uint64_t key;
    MPID_Snapshot *snapshot; /* of this rank's own memory, or NULL */
} MPIR_Segment;

struct MPIR_Win {
    MPIR_Object object;
    MPIR_Comm *comm; /* its own */
    int rank, size;
    int flavor;
    MPIR_Target *targets; /* by rank */
    MPIR_Segment segment;
    /* A table in the segment (guard.h), with a row for each rank on this node: its claims to the
     * locks of those ranks, and last the two that its server makes to its own lock. */
    MPIR_Claim *claims;
    size_t claims_a_row;

    MPIR_Epoch epoch;
    int lock_count;     /* how many targets MPI_Win_lock holds */
    int *started_ranks; /* those of MPI_Win_start */
    int started_count;
    bool is_posted;
    MPIR_Pending completions; /* from the origins of MPI_Win_post */

    struct MPIR_Server *server; /* NULL if every rank maps every other */
    size_t transfer_bytes;      /* the memory that transfers under way hold */
    uint64_t surveyed_accesses;
    unsigned polls;
    bool always_polls;       /* it has a server, or a call has met a dead rank */
    MPID_Exposure *exposure; /* or NULL */
    void *keys;              /* of all the targets */

    void *regions; /* attached to a dynamic window: a tree of tsearch */
    size_t empty_region_count;

    MPIR_Info *hints;
    MPID_Attr *attributes;
    int disp_unit; /* as its attribute gives it */
    char name[MPI_MAX_OBJECT_NAME];
};

int MPIR_Win_size(const MPIR_Win *win);

static inline MPIR_Target *MPIR_Win_self(const MPIR_Win *win)
{
    return &win->targets[win->rank];
}

static inline bool MPIR_Win_permits(const MPIR_Win *win, const MPIR_Target *target)
{
    return target->permit != MPIR_PERMIT_NONE || win->epoch == MPIR_EPOCH_FENCE ||
           (win->epoch == MPIR_EPOCH_AFTER_FENCE && !win->is_posted);
}

/* The first access after a fence opens the fence's epoch, even one to MPI_PROC_NULL. So every
 * access returns its result through this. */
static inline int MPIR_Win_accessed(MPIR_Win *win, int error)
{
    if (UNLIKELY(win->epoch == MPIR_EPOCH_AFTER_FENCE) && !win->is_posted && !error)
        win->epoch = MPIR_EPOCH_FENCE;
    return error;
}

/* The error that says that the rank is dead, or MPI_SUCCESS. */
static inline int MPIR_Win_death_of(const MPIR_Win *win, int rank)
{
    return rank == win->rank ? MPI_SUCCESS : MPID_Peer_death(win->comm->device.peers[rank]);
}

/* The same, but only once progress has found a death. Looking for one reads the clock. */
static inline int MPIR_Win_known_death_of(const MPIR_Win *win, int rank)
{
    return UNLIKELY(MPID_Any_peer_has_failed()) ? MPIR_Win_death_of(win, rank) : MPI_SUCCESS;
}

/* For steps that must all be taken, even after one has failed. */
static inline int MPIR_First_error(int earlier, int later)
{
    return earlier ? earlier : later;
}

/* ---- guard.c: all these ranks are on this node ---- */

static inline MPIR_Claim *MPIR_Win_claims_of(const MPIR_Win *win, int rank)
{
    return win->claims + (size_t)win->targets[rank].member * win->claims_a_row;
}

static inline MPIR_Claim *MPIR_Win_claim(const MPIR_Win *win, int locker, int rank)
{
    return MPIR_Win_claims_of(win, locker) + win->targets[rank].member;
}

/* The claim that the rank's server makes on behalf of lockers on other nodes. */
static inline MPIR_Claim *MPIR_Win_server_claim(const MPIR_Win *win, int rank, bool is_exclusive)
{
    return MPIR_Win_claims_of(win, rank) + win->claims_a_row - 1 - is_exclusive;
}

/* For a locker that will never release the rank's lock, whether or not it has got it. */
void MPIR_Win_give_up_claim(const MPIR_Win *win, int locker, int rank);
bool MPIR_Win_admits_despite_dead(const MPIR_Win *win, int rank, MPIR_Ticket ticket);

/* Whether the ticket's turn at the rank's lock has come. */
static inline bool MPIR_Win_admits(const MPIR_Win *win, int rank, MPIR_Ticket ticket)
{
    return LIKELY(MPIR_Guard_admits(win->targets[rank].guard, ticket)) ||
           MPIR_Win_admits_despite_dead(win, rank, ticket);
}

/* ---- segment.c ---- */

/* What each rank tells the others when a window is made. */
typedef struct MPIR_Offer {
    MPI_Aint size, disp_unit;
    size_t alignment;
    bool allows_gaps;
    uint64_t segment_key; /* a node's leader adds it later */
} MPIR_Offer;

/* Collective: sets up the segment, and with it the guards and memory of this node's targets. */
int MPIR_Win_share(MPIR_Win *win, MPIR_Offer offers[]);
void MPIR_Segment_free(MPIR_Segment *segment);

/* ---- memory.c ---- */

/* What the hint mpi_minimum_memory_alignment asks for, or 0. */
size_t MPIR_Alignment_hint(const MPIR_Info *info);

/* ---- properties.c ---- */

int MPIR_Win_init_hints(MPIR_Win *win, MPIR_Info *info);

/* ---- attach.c ---- */

/* Whether all the bytes of `data` are in attached memory. */
bool MPIR_Win_is_attached(const MPIR_Win *win, const MPID_Data *data);
void MPIR_Win_detach_all(MPIR_Win *win);

/* ---- flush.c ---- */

typedef enum MPIR_Completion { MPIR_AT_ORIGIN, MPIR_AT_TARGET } MPIR_Completion;

/* Wait until this process's accesses have completed, and return their first error. */
int MPIR_Win_settle(MPIR_Win *win, int rank, MPIR_Completion where);
int MPIR_Win_settle_all(MPIR_Win *win, MPIR_Completion where);
/* The round trips to these ranks overlap, as they do for all. */
int MPIR_Win_settle_some(MPIR_Win *win, const int ranks[], int count, MPIR_Completion where);
/* Makes progress until the counter is 0. */
int MPIR_Win_await_zero(MPIR_Win *win, size_t *counter);
/* The same for these transfers, whose error it returns, once. */
int MPIR_Win_await(MPIR_Win *win, MPIR_Pending *pending);

/* For calls that finish without waiting, and that a program may spin on: its peers may need it to
 * make progress, or to give the CPU away. */
static inline bool MPIR_Win_must_poll(MPIR_Win *win)
{
    return win->always_polls || ++win->polls % 128 == 0;
}

static inline void MPIR_Win_poll(MPIR_Win *win)
{
    if (MPIR_Win_must_poll(win))
        MPID_Progress();
}

/* What such a call on one rank does when it must poll. Fails if that rank has died. */
int MPIR_Win_poll_target(MPIR_Win *win, int rank);

/* ---- epochs.c ---- */

int MPIR_Check_assertion(int assertion);
/* Fails if an access epoch is open. */
int MPIR_Win_check_no_epoch(const MPIR_Win *win);
/* Fails if the epoch of MPI_Win_post is. */
int MPIR_Win_check_not_posted(const MPIR_Win *win);
/* Fails if either is. */
int MPIR_Win_check_idle(const MPIR_Win *win);

#endif
