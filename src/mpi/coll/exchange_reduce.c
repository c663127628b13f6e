/* Reduces the pieces of an exchange that have arrived. */
#include "mpi/coll/operands.h"
#include "mpi/coll/pieces.h"

static void reduce_chunk(const Turn *turn, const Operands *chunk, const MPID_Data *out)
{
    const Arena *arena = turn->arena;
    operands_reduce(chunk, out);
    /* The result goes back over the other member's operand: lines just read are cheap to write. */
    if (turn->in_halves)
        MPID_Pack(out, 0, arena->members[1 - arena->rank].cell + chunk->offset, out->bytes);
}

OUT_OF_LINE void turn_reduce_piece(Turn *turn)
{
    const Exchange *exchange = turn->exchange;
    const int rank = turn->arena->rank;
    const ptrdiff_t start = (ptrdiff_t)(turn->read * turn->piece_bytes);
    const uint32_t element = (uint32_t)exchange->type->size;
    const size_t bytes = bytes_in_piece(turn, exchange->in.data.bytes, turn->read);
    const Part part = part_for(turn, rank, bytes);
    const MPID_Data block = side_data(&exchange->out, rank);
    const MPID_Data own =
        posts_own_operand(turn)
            ? MPID_Data_host(cell_of(turn, rank, turn->length, turn->read, rank), bytes)
            : MPID_Data_at(&block, start, bytes);
    const MPID_Data result = UNLIKELY(exchange->staging)
                                 ? MPID_Data_host(exchange->staging, bytes)
                                 : MPID_Data_at(&exchange->in.data, start, bytes);

    Operands chunk = {.arena = turn->arena, .op = exchange->op, .type = exchange->type};
    for (chunk.offset = part.start; chunk.offset < part.end; chunk.offset += chunk.own.bytes) {
        chunk.count = (uint32_t)size_min(part.end - chunk.offset, MOST_OPERAND_BYTES) / element;
        chunk.own = MPID_Data_at(&own, (ptrdiff_t)chunk.offset, (size_t)chunk.count * element);
        const MPID_Data out = MPID_Data_at(&result, (ptrdiff_t)chunk.offset, chunk.own.bytes);
        reduce_chunk(turn, &chunk, &out);
    }
    if (UNLIKELY(exchange->staging))
        turn_check(turn,
                   MPID_Unpack(&exchange->in.data, (size_t)start + part.start,
                               (char *)exchange->staging + part.start, part.end - part.start));
}

/* The last member of an exclusive scan has an empty `out`. */
void turn_extend_chain(Turn *turn)
{
    const Exchange *exchange = turn->exchange;
    const size_t start = turn->read * turn->piece_bytes;
    const size_t bytes = bytes_in_piece(turn, exchange->operand.bytes, turn->read);
    const char *cell = turn->arena->members[turn->arena->rank - 1].cell;
    const MPID_Data before = MPID_Data_host(cell, bytes);
    const MPID_Data own = MPID_Data_at(&exchange->operand, (ptrdiff_t)start, bytes);
    const MPID_Data sum = MPID_Data_at(&exchange->out.data, (ptrdiff_t)start, bytes);
    const uint32_t count = (uint32_t)bytes / (uint32_t)exchange->type->size;
    if (bytes > 0 && exchange->out.data.bytes > 0)
        turn_check(turn, combine(exchange->op, exchange->type, count, &before, &own, &sum));
    if (bytes > 0 && exchange->is_exclusive)
        turn_check(turn, MPID_Unpack(&exchange->in.data, start, cell, bytes));
}

/* The next member must learn of an error that this one has found in what it read. */
void turn_break_chain(Turn *turn, const Verdict *verdict)
{
    turn->stamp = verdict->sent;
    if (turn->posted == 0) {
        turn->length = 0;
        turn->to_post = 1;
    }
}

bool turn_can_collect(const Turn *turn)
{
    return awaits_half(turn) &&
           arena_is_read_up_to(turn->arena, position_of(turn->number, turn->posted));
}

/* Takes the other member's half of the result from where this one posted its operand. */
void turn_collect_half(Turn *turn)
{
    const uint32_t piece = turn->collected++;
    const int rank = turn->arena->rank, other = 1 - rank;
    const Part part = part_for(turn, other, bytes_in_piece(turn, turn->length, piece));
    const char *cell = cell_of(turn, rank, turn->length, piece, other);
    turn_check(turn, MPID_Unpack(&turn->exchange->in.data, piece * turn->piece_bytes + part.start,
                                 cell + part.start, part.end - part.start));
}
