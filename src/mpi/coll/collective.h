/* How every collective call begins and ends, and the algorithms that it plans in between. */
#ifndef SLUICE_COLL_COLLECTIVE_H
#define SLUICE_COLL_COLLECTIVE_H

#include <limits.h>

#include "mpi/coll/gpu.h"
#include "mpi/coll/hierarchy.h"
#include "mpi/datatype/check.h"

typedef struct MPIR_Coll_state {
    MPIR_Object object;
    Team team;
    Subteams *jobs;       /* NULL if all ranks are of one job */
    Hierarchy *hierarchy; /* NULL while it has no arena */
    uint64_t next_try;    /* for an arena: in the blocking call of that number, or a later one */
} Coll_state;

/* The call that the program has made. A nonblocking collective always names its own, because
 * progress may start it inside any other call. */
static inline MPIR_Coll_call collective_call(const MPIR_Form *form)
{
    return form->call == MPIR_CALL_INTERNAL && form->kind == MPIR_BLOCKING ? MPIR_current_call
                                                                           : form->call;
}

static inline uint64_t collectives_so_far(const MPIR_Comm *comm)
{
    const uint64_t *counts = comm->collectives;
    return counts[MPIR_BLOCKING] + counts[MPIR_NONBLOCKING] + counts[MPIR_PERSISTENT];
}

/* Of the communicator's latest collective, for reports. */
static inline int collective_number(const MPIR_Comm *comm)
{
    return (int)(collectives_so_far(comm) & INT_MAX);
}

/* Counts the call and opens an empty plan. Arguments are checked before this, so that a rank whose
 * call is refused can make it again. */
int collective_begin(Plan *plan, MPIR_Comm *comm, const MPIR_Form *form);
/* The same for a collective that has no use for an arena. */
int collective_begin_by_messages(Plan *plan, MPIR_Comm *comm, const MPIR_Form *form);
/* Runs the plan, starts it or keeps it, as the form says. */
int collective_submit(Plan *plan);

/* Open MPI lets programs pass the very buffer that MPI_IN_PLACE would stand for, and they do.
 * Except in an all-to-all, that needs nothing more here than to leave out the check below. */
static inline bool refuses_aliases(const MPIR_Comm *comm)
{
    return !MPIR_ABI_IS_OPENMPI || MPIR_Comm_is_inter(comm);
}

/* Refuses data that is to be sent from where it is received. */
static inline int check_distinct(MPID_Data sent, MPID_Data received)
{
    if (UNLIKELY(is_same_data(sent, received) && sent.bytes > 0 && received.bytes > 0))
        return MPIR_Error(MPI_ERR_BUFFER,
                          "sendbuf and recvbuf are the same memory, at %p: "
                          "use MPI_IN_PLACE",
                          sent.base);
    return MPI_SUCCESS;
}

/* For a buffer whose size the binding does not know. */
static inline int check_buffer(const char *name, const void *buffer, MPI_Count count,
                               const MPIR_Datatype *type)
{
    return MPIR_Is_buffer(buffer, count, type) ? MPI_SUCCESS
                                               : MPIR_Bad_buffer(name, buffer, count, type);
}

/* Checks the operation, and that the buffers are distinct if they must be. Replaces MPI_IN_PLACE by
 * the buffer of the result. */
static inline int check_reduction(Reduction *reduction, bool must_differ)
{
    TRY(MPIR_Op_check(reduction->op, reduction->type));
    if (reduction->in == MPI_IN_PLACE)
        reduction->in = reduction->out;
    else if (must_differ && UNLIKELY(reduction->in == reduction->out))
        return check_distinct(reduction_data(reduction, reduction->in),
                              reduction_data(reduction, reduction->out));
    return MPI_SUCCESS;
}

static inline void plan_hold_reduction(Plan *plan, const Reduction *reduction)
{
    plan_hold(plan, reduction->type);
    plan_hold(plan, reduction->op);
}

/* ---- The algorithms ----
 * Each adds its steps to the plan, and ends with a wait if it needs one. It chooses its method only
 * by what all members know, such as sizes in bytes: their datatypes and counts may differ.
 * `mine` may be this member's own block of `all`, which matters only at the root if there is one.
 * Blocks are even, except in the v forms and in an allgather.
 */

void plan_barrier(Plan *plan, const Team *team);
/* After it, all ranks that outlive a job have an error, or none has. */
void plan_consensus(Plan *plan, const Subteams *jobs);
void plan_bcast(Plan *plan, const Team *team, MPID_Data data, int root);
void plan_gather(Plan *plan, const Team *team, MPID_Data mine, const Blocks *all, int root);
void plan_scatter(Plan *plan, const Team *team, const Blocks *all, MPID_Data mine, int root);
void plan_gatherv(Plan *plan, const Team *team, MPID_Data mine, const Blocks *all, int root);
void plan_scatterv(Plan *plan, const Team *team, const Blocks *all, MPID_Data mine, int root);
void plan_allgather(Plan *plan, const Team *team, MPID_Data mine, const Blocks *all);
void plan_alltoall(Plan *plan, const Team *team, const Blocks *out, const Blocks *in);
void plan_reduce(Plan *plan, const Team *team, const Reduction *reduction, int root);
void plan_allreduce(Plan *plan, const Team *team, const Reduction *reduction);

/* Reduces block m of all members' `operands` at member m, for large blocks that lie end to end.
 * `share` is of this member's block; its result is either in place or clear of all the operands. */
void plan_reduce_shares(Plan *plan, const Team *team, const Blocks *operands,
                        const Reduction *share);
/* Whether a reduction is large enough to be shared out among the members like that. */
bool is_worth_sharing_out(const Team *team, const Reduction *reduction);

/* On an intercommunicator: reduces this group's operands, and gives the other group's result in
 * `out` at this group's leader. */
void plan_reduce_across(Plan *plan, const Reduction *reduction);

/* With one reader, a message can be copied once, by both sides together. An arena copies twice. */
static inline bool is_large_for_pair(const Team *team, size_t bytes)
{
    return team->size == 2 && bytes > PIECE_BYTES / 2;
}

/* A second exchange takes about as long as reading this much. */
enum { EXCHANGE_WORTH_BYTES = 16 * KIB };

/* Whether it takes longer for each member to read all the others' operands than to have a second
 * exchange, in which case each reads less than two operands. */
static inline bool is_worth_two_exchanges(const Team *team, size_t bytes)
{
    return bytes > INLINE_BYTES && bytes * (size_t)(team->size - 2) > EXCHANGE_WORTH_BYTES;
}

static inline bool reduces_in_arena(const Team *team, const Reduction *reduction)
{
    return team->arena && exchange_can_reduce(reduction->type);
}

/* Reducing each subteam first must not upset an order that matters. */
static inline bool reduces_by_leaders(const Team *team, const Reduction *reduction)
{
    return team->subteams && (team->subteams->are_in_order || reduction->op->commutative);
}

#endif
