/* Exchanges: the one operation on shared memory that all collectives inside a node come down to.
 * Writers post their data in the arena, piece by piece, and readers copy or reduce it from there.
 *
 *                       from          to          is_personal   op
 *     barrier           everybody     everybody                        with no data
 *     bcast             the root      everybody
 *     gather            everybody     the root
 *     scatter           the root      everybody   yes
 *     allgather         everybody     everybody
 *     alltoall          everybody     everybody   yes
 *     reduce            everybody     the root                  yes
 *     allreduce         everybody     everybody                 yes
 *     reduce-scatter    everybody     everybody   yes           yes
 *     scan: a "chain"   the previous  the next                  yes
 */
#ifndef SLUICE_COLL_EXCHANGE_H
#define SLUICE_COLL_EXCHANGE_H

#include "mpi/coll/arena.h"
#include "mpi/coll/reduction.h"
#include "mpi/coll/verdict.h"

enum { EVERYBODY = -2, PREVIOUS_RANK = -3 };

/* A block that only one member writes is cut in pieces of a multiple of this. */
enum { LEAST_PIECE_BYTES = 8 * KIB };

/* What a member writes or reads: one buffer, or a block for each member. */
typedef struct Side {
    MPID_Data data;
    const Blocks *blocks;
} Side;

/* A member's own block is copied only on request, but it does count in a reduction. Except in a
 * chain, any piece of `out` is posted before the same piece of `in` is written, so the two may be
 * the same. */
typedef struct Exchange {
    int from, to;
    /* A writer has a block for each reader. Unless they are reduced, all are equally long. */
    bool is_personal;
    bool copies_own;   /* while the first piece travels; its two blocks are equally long */
    bool is_exclusive; /* a chain in which a member's result leaves out its own operand */
    /* For an allreduce of two members: each reduces half of every piece, and hands the result back.
     * That is less work, but neither can finish unless the other stays in the call. */
    bool may_halve;
    bool is_nonblocking; /* it may post before earlier turns have ended */
    unsigned ordinal;    /* among its collective's exchanges in this arena: see stamp_of_step */
    Side out, in;
    /* In a chain, a member combines each piece that it reads with this into `out`, and then posts
     * it. It also copies the piece to `in` if it `is_exclusive`. The first member just posts. */
    MPID_Data operand;
    const MPIR_Op *op; /* or NULL */
    const MPIR_Datatype *type;
    void *staging; /* host memory for a piece of a reduction's result, if that goes to a GPU */
} Exchange;

/* How far one member has come in one run of an exchange. The counts are of pieces. */
typedef struct Turn {
    Arena *arena;
    const Exchange *exchange;
    Verdict *verdict; /* once it has begun */
    uint32_t number;
    enum { TURN_WAITING, TURN_AHEAD, TURN_CURRENT, TURN_OVER } stage;

    bool has_skipped; /* the pieces of a writer with another stamp */
    bool in_halves;   /* see `may_halve` */
    Stamp stamp;      /* of this member's pieces */
    size_t length;    /* of the longest block that this member posts */
    Ring *ring;       /* for this member's pieces, unless they go in headers or swap buffers */
    size_t piece_bytes;
    uint32_t posted, to_post;
    uint32_t read, to_read; /* `to_read` grows as the writers' lengths become known */
    uint32_t collected;     /* the other member's halves of the result */
    int writer_count;       /* of those that this member reads from */
    int arrived;            /* how many of them it has the next piece of */
    size_t prefetch_offset, prefetch_bytes;
} Turn;

/* Operands are reduced where they lie, so their packed form must be an array of the type. */
static inline bool exchange_can_reduce(const MPIR_Datatype *type)
{
    return type->contiguous_up_to > 1 && type->true_lb == 0 && type->size == type->extent &&
           type->size > 0 && type->size <= LEAST_CELL_BYTES;
}

/* An allreduce, for the caller to vary. */
static inline Exchange exchange_reducing(const Reduction *reduction)
{
    return (Exchange){.from = EVERYBODY,
                      .to = EVERYBODY,
                      .out.data = reduction_data(reduction, reduction->in),
                      .in.data = reduction_data(reduction, reduction->out),
                      .op = reduction->op,
                      .type = reduction->type};
}

static inline Exchange exchange_broadcasting(MPID_Data data, int root, int rank)
{
    return (Exchange){
        .from = root, .to = EVERYBODY, .out.data = rank == root ? data : NO_DATA, .in.data = data};
}

/* Takes the arena's next turn. The caller has set `arena` and `exchange`. */
static inline void turn_take(Turn *turn)
{
    turn->number = arena_take_turn(turn->arena);
    turn->stage = TURN_WAITING;
}

static inline bool turn_is_posted(const Turn *turn)
{
    return turn->stage == TURN_OVER ||
           (turn->stage != TURN_WAITING && turn->posted == turn->to_post);
}

/* Does what can be done without waiting, and returns whether the turn is over. */
bool turn_advance(Turn *turn, Verdict *verdict);
/* Whether that is worth calling again. */
bool turn_can_advance(Turn *turn);
/* Spins for a moment, where that is better than to yield. Returns true if it can then advance. */
bool turn_spin(Turn *turn);

#endif
