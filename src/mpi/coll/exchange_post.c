/* Posts the pieces of an exchange. */
#include "mpi/coll/room.h"

/* In halves, posting a piece also tells the other member that this one has collected the last. */
bool turn_can_post(const Turn *turn)
{
    return turn->posted < turn->to_post && !awaits_half(turn) && !awaits_chain(turn) &&
           has_room(turn);
}

/* `reader` may be EVERYBODY. */
static void fill_cell(Turn *turn, char *cell, const MPID_Data *data, int reader)
{
    Arena *arena = turn->arena;
    const size_t bytes = bytes_in_piece(turn, data->bytes, turn->posted);
    const size_t offset = turn->posted * turn->piece_bytes;
    if (bytes == 0)
        return;
    if (reader == arena->rank) {
        if (posts_own_operand(turn))
            turn_check(turn, MPID_Pack(data, offset, cell, bytes));
        return;
    }
    const Part part = turn->in_halves && !posts_own_operand(turn)
                          ? part_for(turn, 1 - arena->rank, bytes)
                          : (Part){0, bytes};
    MPID_Handoff *handoff = &arena->members[reader == EVERYBODY ? arena->rank : reader].handoff;
    turn_check(turn, MPID_Pack_for_readers(data, offset + part.start, cell + part.start,
                                           part.end - part.start, handoff));
}

static void fill_cells(Turn *turn, char *first, size_t stride)
{
    const Exchange *exchange = turn->exchange;
    if (!exchange->is_personal) {
        fill_cell(turn, first, &exchange->out.data, exchange->to);
        return;
    }
    for (int reader = 0; reader < turn->arena->size; reader++) {
        const MPID_Data data = block_data(exchange->out.blocks, reader);
        fill_cell(turn, first + stride * (size_t)reader, &data, reader);
    }
}

static void copy_own_block(Turn *turn)
{
    const MPID_Data from = side_data(&turn->exchange->out, turn->arena->rank);
    const MPID_Data to = side_data(&turn->exchange->in, turn->arena->rank);
    turn_check(turn, MPID_Copy(&to, &from, from.bytes));
}

/* Readers poll the header's line, so all stores to it come together at the end. */
void turn_post_piece(Turn *turn)
{
    Arena *arena = turn->arena;
    Header *header = arena_header(arena, arena->rank, turn->number, turn->posted);
    if (footprint_of(turn, turn->length) > INLINE_BYTES) {
        const Cells cells = take_room(turn);
        fill_cells(turn, arena->memory + cells.offset, cells.stride);
        header->cells = cells;
    } else if (turn->length > 0) {
        fill_cells(turn, header->bytes, stride_of(turn, turn->length));
    }
    arena_post(arena, turn->number, turn->posted++, label_of(turn->stamp, turn->length));
    if (turn->posted == turn->to_post)
        arena->posting_turn++;
    if (turn->exchange->from != turn->exchange->to && turn->length > 0)
        arena_prepare_header(arena, turn->number);
    if (turn->posted == 1 && turn->exchange->copies_own)
        copy_own_block(turn);
}
