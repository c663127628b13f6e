/* Windows.
 *
 * An origin reaches a target's memory in the first of these ways that it can:
 *
 *     mapped      loads and stores: its own memory, and allocated windows on its node
 *     remote      the device's put and get, by the kernel or the network
 *                 A neighbour that is in MPI helps, through a bounce buffer (bounce.h)
 *     messages    to a server that the target's progress runs (packet.h)
 *
 * All ways use the target's two locks (locks.h), which lie in memory that its node shares. Ranks on
 * that node, its neighbours, take them themselves. The server takes them for everybody else.
 *
 * With threads, the lock of the endpoint of the window's communicator guards all that is here.
 * Accesses and synchronization take no other. What is made, attached or freed needs MPID_Lock. */
#ifndef SLUICE_MPIR_WIN_H
#define SLUICE_MPIR_WIN_H

#include "mpi/comm/comm.h"
#include "mpi/core/error.h"
#include "mpi/rma/locks.h"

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

/* How an access by messages has ended at its target. packet.h says how the origin learns of it. */
typedef enum MPIR_Outcome { MPIR_SERVED, MPIR_NOT_ATTACHED, MPIR_FAILED_ON_GPU } MPIR_Outcome;

/* The first regions that a rank has attached to a dynamic window, for its neighbours to check their
 * accesses against. The table is in the segment, under the accumulate lock in that rank's `locks`.
 */
typedef struct MPIR_Region_table {
    size_t count;
    struct MPIR_Range {
        uintptr_t start, end;
    } ranges[64];
} MPIR_Region_table;

/* What this process knows of one rank of a window. */
typedef struct MPIR_Target {
    MPI_Aint size, disp_unit;
    MPIR_Locks *locks;                     /* NULL on another node */
    MPIR_Accumulate_lock *accumulate_lock; /* the one in `locks`, unless overlap.c replaced it */
    int member;                            /* its number among the ranks on this node */
    bool is_mapped;
    bool is_addressable; /* it is mapped, and is host memory */
    uintptr_t base;      /* where it is mapped */
    MPIR_Permit permit;
    bool may_fail; /* its server may fail an access: the window is dynamic, or is on a GPU */

    const void *key;     /* for opening `remote`; NULL once that has been tried */
    MPID_Remote *remote; /* or NULL */
    uint64_t remote_uses, remote_uses_flushed; /* it needs a flush while these differ */
    /* After it has missed an offer of ours, we make no more until the `missed` of its bounce buffer
     * has reached this. 0 if it has never missed one. */
    uint64_t awaited_misses;

    MPIR_Pending pending;
    bool needs_flush; /* packets were sent that no later reply will show to be served */
    /* The bounds of the bytes that unserved packets may still change; see access.c. */
    MPI_Aint unserved_low, unserved_high;

    /* What this process's server knows of it, as an origin. */
    struct MPIR_Locker *locker; /* or NULL */
    bool has_died_locking;      /* it died while it held this rank's lock, or waited for it */
    MPIR_Outcome outcome;       /* for the reply to its next flush */
    uint64_t refused_serial;    /* of its last access of several packets that was refused */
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
    /* A table in the segment (locks.h), with a row for each rank on this node. The row has that
     * rank's slot for each of the node's window locks, and ends with its server's two slots. */
    MPIR_Slot *slots;
    size_t slots_per_row;
    struct MPIR_Bounce_buffer *bounce_buffers; /* by member; or NULL */
    bool is_bouncing;                          /* a thread is using this rank's */

    MPIR_Epoch epoch;
    int lock_count;     /* how many targets MPI_Win_lock holds */
    int *started_ranks; /* those of MPI_Win_start */
    int started_count;
    bool is_posted;
    MPIR_Pending completions; /* from the origins of MPI_Win_post */

    struct MPIR_Server *server; /* NULL if every rank maps every other */
    size_t transfer_bytes;      /* the memory that transfers under way hold */
    uint64_t last_serial;       /* see MPIR_Packet */

    /* When to poll; see poll.c. */
    unsigned calls;
    uint64_t polled_at;
    bool has_worked;   /* it has changed a target, got more than a value, or waited */
    bool had_worked;   /* the same, before it last asked whether to poll */
    bool always_polls; /* it has a server, or a call has met a dead rank */

    bool is_in_overlap_tree; /* the memory of MPI_Win_create is; see overlap.c */
    MPID_Exposure *exposure; /* or NULL */
    void *keys;              /* of all the targets */

    void *regions; /* attached to a dynamic window: a tree of tsearch */
    size_t empty_region_count;
    MPIR_Region_table *region_tables; /* of a dynamic window, by member */

    struct Window *checked; /* for --check */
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

/* A cheaper form, which reads no clock. It sees a death only once progress has found one. */
static inline int MPIR_Win_known_death_of(const MPIR_Win *win, int rank)
{
    return UNLIKELY(MPID_Any_peer_has_failed()) ? MPIR_Win_death_of(win, rank) : MPI_SUCCESS;
}

/* For steps that must all be taken, even after one has failed. */
static inline int MPIR_First_error(int earlier, int later)
{
    return earlier ? earlier : later;
}

/* ---- locks.c: all these ranks are on this node ---- */

static inline MPIR_Slot *MPIR_Win_slots_of(const MPIR_Win *win, int rank)
{
    return win->slots + (size_t)win->targets[rank].member * win->slots_per_row;
}

static inline MPIR_Slot *MPIR_Win_slot(const MPIR_Win *win, int locker, int rank)
{
    return MPIR_Win_slots_of(win, locker) + win->targets[rank].member;
}

/* The slot that the rank's server uses for lockers on other nodes. */
static inline MPIR_Slot *MPIR_Win_server_slot(const MPIR_Win *win, int rank, bool is_exclusive)
{
    return MPIR_Win_slots_of(win, rank) + win->slots_per_row - 1 - is_exclusive;
}

/* For a locker that will never release the rank's lock, whether or not it has got it. */
void MPIR_Win_abandon_ticket(const MPIR_Win *win, int locker, int rank);
bool MPIR_Win_grants_despite_dead(const MPIR_Win *win, int rank, MPIR_Ticket ticket);

/* Whether the ticket now has the rank's window lock. */
static inline bool MPIR_Win_grants(const MPIR_Win *win, int rank, MPIR_Ticket ticket)
{
    return LIKELY(MPIR_Ticket_is_granted(win->targets[rank].locks, ticket)) ||
           MPIR_Win_grants_despite_dead(win, rank, ticket);
}

/* ---- segment.c ---- */

/* What each rank tells the others when a window is made. */
typedef struct MPIR_Win_part {
    MPI_Aint size, disp_unit;
    size_t alignment;
    bool allows_gaps, is_on_gpu, is_crowded;
    uint64_t segment_key; /* a node's leader adds it later */
} MPIR_Win_part;

/* Collective: sets up the segment, and with it the locks and memory of this node's targets. */
int MPIR_Win_share(MPIR_Win *win, MPIR_Win_part parts[]);
void MPIR_Segment_free(MPIR_Segment *segment);

/* ---- overlap.c: the ranges, never empty, of the program's own memory that are in windows ---- */

/* Returns false, having done nothing, if memory is short. */
bool MPIR_Overlap_add(MPIR_Win *win, uintptr_t start, size_t size);
void MPIR_Overlap_remove(uintptr_t start);

/* ---- memory.c ---- */

/* What the hint mpi_minimum_memory_alignment asks for, or 0. */
size_t MPIR_Alignment_hint(const MPIR_Info *info);

/* ---- properties.c ---- */

int MPIR_Win_init_hints(MPIR_Win *win, MPIR_Info *info);

/* ---- attach.c ---- */

/* Whether all the bytes of `data` are in attached memory. */
bool MPIR_Win_is_attached(const MPIR_Win *win, const MPID_Data *data);
/* Whether a neighbour's table has one region with all these addresses. */
bool MPIR_Win_is_published(const MPIR_Win *win, int rank, uintptr_t start, uintptr_t end);
void MPIR_Win_detach_all(MPIR_Win *win);

/* ---- flush.c ---- */

typedef enum MPIR_Completion { MPIR_AT_ORIGIN, MPIR_AT_TARGET } MPIR_Completion;

/* Wait until this process's accesses have completed, and return their first error. */
int MPIR_Flush_target(MPIR_Win *win, int rank, MPIR_Completion where);
int MPIR_Flush_all_targets(MPIR_Win *win, MPIR_Completion where);
/* Asks all these ranks before it waits for any, as MPIR_Flush_all_targets does. */
int MPIR_Flush_targets(MPIR_Win *win, const int ranks[], int count, MPIR_Completion where);
/* Makes progress until the counter is 0. */
int MPIR_Win_await_zero(MPIR_Win *win, size_t *counter);
/* The same for these transfers, whose error it returns, once. */
int MPIR_Win_await(MPIR_Win *win, MPIR_Pending *pending);

/* Orders this thread's loads and stores of windows, its own and the kernel's, before what follows.
 *  - Complete at the origin: a get has loaded its values, and a put its buffer. So those loads come
 *    before every later load and store, which is an acquire fence.
 *  - Complete at the target: the stores come before later loads too, which takes a full fence. */
static inline void MPIR_Order_accesses(MPIR_Completion where)
{
    if (where == MPIR_AT_TARGET)
        atomic_thread_fence(memory_order_seq_cst);
    else
        atomic_thread_fence(memory_order_acquire);
}

/* ---- poll.c: for calls that need not wait, but that a program may spin on ---- */

/* A window without a server has no messages of its own to move on, and so polls seldom. */
static inline bool MPIR_Win_must_poll(MPIR_Win *win)
{
    return win->always_polls || ++win->calls % 128 == 0;
}

/* Call either when MPIR_Win_must_poll says so. The second fails if that rank has died. */
void MPIR_Win_poll_now(MPIR_Win *win);
int MPIR_Win_poll_target(MPIR_Win *win, int rank);

static inline void MPIR_Win_poll(MPIR_Win *win)
{
    if (MPIR_Win_must_poll(win))
        MPIR_Win_poll_now(win);
}

/* ---- epochs.c ---- */

int MPIR_Check_assertion(int assertion);
/* Fails if an access epoch is open. */
int MPIR_Win_check_no_epoch(const MPIR_Win *win);
/* Fails if the epoch of MPI_Win_post is. */
int MPIR_Win_check_not_posted(const MPIR_Win *win);
/* Fails if either is. */
int MPIR_Win_check_idle(const MPIR_Win *win);

#endif
