/* How an exchange is cut in pieces, and the steps that exchange.c makes a turn of.
 *
 * A cell is what one reader reads of one piece. A personal piece has a cell for each reader. */
#ifndef SLUICE_COLL_PIECES_H
#define SLUICE_COLL_PIECES_H

#include "mpi/coll/exchange.h"

enum { PIECES_A_BLOCK = 4 }; /* from one root, so that writing and reading overlap */

/* ---- Pieces ---- */

static inline bool has_one_writer(const Exchange *exchange)
{
    return exchange->from >= 0;
}

static inline bool is_chain(const Exchange *exchange)
{
    return exchange->from == PREVIOUS_RANK;
}

/* `length` matters only if there is one writer, because then all know it from the header. */
static inline size_t piece_bytes_for(const Arena *arena, const Exchange *exchange, size_t length)
{
    uint32_t bytes = size_max(PIECE_BYTES, (size_t)arena->size * LEAST_CELL_BYTES);
    if (length <= LEAST_CELL_BYTES && has_one_writer(exchange))
        return LEAST_CELL_BYTES;
    if (exchange->is_personal)
        bytes = bytes / (uint32_t)arena->size / CACHE_LINE * CACHE_LINE;
    else if (is_chain(exchange) && !arena->is_crowded)
        bytes = LEAST_PIECE_BYTES * 2; /* the last member waits for one piece to pass all others */
    else if (exchange->from != exchange->to && !arena->is_crowded)
        bytes /= 2; /* the data goes one way, and its reader is idle until the first piece comes */
    if (has_one_writer(exchange) && !arena->is_crowded)
        bytes = size_min(bytes, size_round_up(length / PIECES_A_BLOCK, LEAST_PIECE_BYTES));
    return exchange->op ? bytes - bytes % (uint32_t)exchange->type->size : bytes;
}

static inline uint32_t piece_count(const Turn *turn, size_t length)
{
    return length <= turn->piece_bytes ? 1 : (uint32_t)((length - 1) / turn->piece_bytes + 1);
}

/* How much of a block of `length` bytes falls in a piece. */
static inline size_t bytes_in_piece(const Turn *turn, size_t length, uint32_t piece)
{
    const size_t offset = piece * turn->piece_bytes;
    return length > offset ? size_min(length - offset, turn->piece_bytes) : 0;
}

/* The distance between the cells of a writer whose blocks have that length. */
static inline size_t stride_of(const Turn *turn, size_t length)
{
    return turn->exchange->is_personal ? size_min(length, turn->piece_bytes) : 0;
}

/* The memory that each piece of such a writer takes. */
static inline size_t footprint_of(const Turn *turn, size_t length)
{
    const size_t cell_bytes = size_min(length, turn->piece_bytes);
    return turn->exchange->is_personal ? cell_bytes * (size_t)turn->arena->size : cell_bytes;
}

/* The reader's cell in a piece that such a writer has posted. */
static inline char *cell_of(const Turn *turn, int writer, size_t length, uint32_t piece, int reader)
{
    Header *header = arena_header(turn->arena, writer, turn->number, piece);
    if (footprint_of(turn, length) <= INLINE_BYTES)
        return header->bytes + stride_of(turn, length) * (size_t)reader;
    return turn->arena->memory + header->cells.offset + header->cells.stride * (size_t)reader;
}

static inline MPID_Data side_data(const Side *side, int member)
{
    return side->blocks ? block_data(side->blocks, member) : side->data;
}

/* A member posts its own operand too, and reduces that copy, if the result overwrites the original
 * or that is on a GPU. */
static inline bool posts_own_operand(const Turn *turn)
{
    const Exchange *exchange = turn->exchange;
    if (!exchange->op || is_chain(exchange))
        return false;
    const MPID_Data own = side_data(&exchange->out, turn->arena->rank);
    return is_same_data(own, exchange->in.data) || MPID_Data_is_on_gpu(&own);
}

/* For what a copy or a reduction has returned. After an error the turn runs its course, but the
 * stamps of its further pieces tell their readers. */
static inline void turn_check(Turn *turn, int error)
{
    if (UNLIKELY(error)) {
        verdict_fail(turn->verdict, error);
        turn->stamp = verdict_notice(turn->verdict, error);
    }
}

/* Bytes of a piece. */
typedef struct Part {
    size_t start, end;
} Part;

/* What a member reduces of a piece of that many bytes. */
static inline Part part_for(const Turn *turn, int reader, size_t bytes)
{
    if (!turn->in_halves)
        return (Part){0, bytes};
    const size_t middle = bytes / 2 - bytes / 2 % (CACHE_LINE * (size_t)turn->exchange->type->size);
    return reader == 0 ? (Part){0, middle} : (Part){middle, bytes};
}

/* ---- How far a turn has come ---- */

/* The other member has yet to hand back its half of the result of a piece that was posted. */
static inline bool awaits_half(const Turn *turn)
{
    return turn->in_halves && turn->collected < turn->posted;
}

/* A member of a chain cannot post a piece before it has read that piece from the previous one. */
static inline bool awaits_chain(const Turn *turn)
{
    return is_chain(turn->exchange) && turn->read <= turn->posted && turn->read < turn->to_read;
}

static inline bool is_finished(const Turn *turn)
{
    return turn->posted == turn->to_post && turn->read == turn->to_read && !awaits_half(turn);
}

/* A member that is done reading must not hold up the writers while it goes on posting. */
static inline void publish_pieces_read(const Turn *turn)
{
    arena_publish_read(turn->arena, turn->read < turn->to_read ? turn->read : UINT32_MAX);
}

/* ---- Steps: exchange_post.c, exchange_read.c and exchange_reduce.c ---- */

bool turn_can_post(const Turn *turn);
void turn_post_piece(Turn *turn);

bool turn_can_read(const Turn *turn);
void turn_read_piece(Turn *turn, Verdict *verdict);
void turn_choose_prefetch(Turn *turn);

/* These three are for a piece that has arrived from all writers. */
void turn_reduce_piece(Turn *turn);
void turn_extend_chain(Turn *turn);
void turn_break_chain(Turn *turn, const Verdict *verdict);

bool turn_can_collect(const Turn *turn);
void turn_collect_half(Turn *turn);

#endif
