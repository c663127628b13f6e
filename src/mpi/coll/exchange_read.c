/* Reads the pieces of an exchange.
 *
 * A reader goes by the length that each writer's header gives, and skips a writer whose stamp is
 * not its own. So ranks whose calls or counts differ get an error and stay in step. */
#include "mpi/coll/room.h"

/* Readers start with different writers, so as not to ask for the same lines at once. */
static int next_writer(const Turn *turn)
{
    const Arena *arena = turn->arena;
    if (has_one_writer(turn->exchange))
        return turn->exchange->from;
    if (is_chain(turn->exchange))
        return arena->rank - 1;
    const int writer = arena->rank + 1 + turn->arrived;
    return writer < arena->size ? writer : writer - arena->size;
}

/* Whether the writer has posted the piece that is being read, or its block ends before that. */
static bool has_arrived(const Turn *turn, int writer)
{
    const Arena *arena = turn->arena;
    if (turn->read > 0 && bytes_in_piece(turn, arena->members[writer].length, turn->read) == 0)
        return true;
    return arena_has_posted(arena, writer, turn->read);
}

bool turn_can_read(const Turn *turn)
{
    const bool has_posted_own =
        turn->posted > turn->read || turn->posted == turn->to_post || is_chain(turn->exchange);
    return turn->stage == TURN_CURRENT && turn->read < turn->to_read && has_posted_own &&
           has_arrived(turn, next_writer(turn));
}

/* Checks the label of a writer's first piece, and learns from it how many pieces will come. */
static void learn_length(Turn *turn, int writer, size_t expected, Verdict *verdict)
{
    Arena *arena = turn->arena;
    const uint64_t label = arena_header(arena, writer, turn->number, 0)->label;
    const Stamp stamp = stamp_of_step(label_stamp(label), turn->exchange->ordinal);
    size_t length = label_length(label);
    if (UNLIKELY(stamp != verdict->expected || length != expected)) {
        verdict_judge_block(verdict, team_rank_in_comm(arena->team, writer), stamp, length,
                            expected);
        turn->in_halves = false;
        if (stamp != verdict->expected) {
            turn->has_skipped = true;
            length = 0;
        }
    }
    arena->members[writer].length = length;
    if (has_one_writer(turn->exchange))
        turn->piece_bytes = piece_bytes_for(arena, turn->exchange, length);
    if (piece_count(turn, length) > turn->to_read)
        turn->to_read = piece_count(turn, length);
}

/* A reader records what a piece takes of the common ring, because it may write there next. For a
 * writer's own ring it only notes where to prefetch that writer's next piece. */
static void follow_ring(const Turn *turn, int writer, size_t footprint)
{
    Arena *arena = turn->arena;
    const size_t offset = arena_header(arena, writer, turn->number, turn->read)->cells.offset;
    if (ring_has(&arena->common_ring, offset)) {
        arena->claims_seen += turn->read == 0;
        ring_record(&arena->common_ring, offset - arena->common_ring.start, footprint,
                    position_of(turn->number, turn->read + 1));
    } else {
        arena->members[writer].next_offset = size_round_up(offset + footprint, CACHE_LINE);
    }
}

/* A writer's copy from its GPU may fail after the first piece. */
static void check_later_piece(const Turn *turn, int writer, Verdict *verdict)
{
    const Stamp stamp =
        label_stamp(arena_header(turn->arena, writer, turn->number, turn->read)->label);
    if (UNLIKELY(stamp_state(stamp) == STAMP_FAILED))
        verdict_judge_block(verdict, team_rank_in_comm(turn->arena->team, writer), stamp, 0, 0);
}

static void take_from(Turn *turn, int writer, Verdict *verdict)
{
    const Exchange *exchange = turn->exchange;
    const MPID_Data data = side_data(&exchange->in, writer);
    Member *member = &turn->arena->members[writer];
    if (turn->read == 0)
        learn_length(turn, writer,
                     exchange->op && exchange->is_personal ? turn->length : data.bytes, verdict);
    if (bytes_in_piece(turn, member->length, turn->read) == 0)
        return;
    if (turn->read > 0)
        check_later_piece(turn, writer, verdict);
    member->cell = cell_of(turn, writer, member->length, turn->read, turn->arena->rank);
    if (turn->writer_count == 1 && footprint_of(turn, member->length) > INLINE_BYTES)
        follow_ring(turn, writer, footprint_of(turn, member->length));
    const size_t bytes = bytes_in_piece(turn, size_min(member->length, data.bytes), turn->read);
    if (!exchange->op && bytes > 0)
        turn_check(turn, MPID_Unpack(&data, turn->read * turn->piece_bytes, member->cell, bytes));
}

/* Takes what has arrived of the next piece, given that something has. */
void turn_read_piece(Turn *turn, Verdict *verdict)
{
    do
        take_from(turn, next_writer(turn), verdict);
    while (++turn->arrived < turn->writer_count && has_arrived(turn, next_writer(turn)));
    if (turn->arrived < turn->writer_count)
        return;
    if (is_chain(turn->exchange) && verdict->error == MPI_SUCCESS)
        turn_extend_chain(turn);
    else if (is_chain(turn->exchange))
        turn_break_chain(turn, verdict);
    else if (turn->exchange->op && verdict->error == MPI_SUCCESS)
        turn_reduce_piece(turn);
    turn->arena->counts.lines_read += (uint64_t)turn->writer_count;
    turn->arrived = 0;
    turn->read++;
    if (!is_finished(turn))
        publish_pieces_read(turn);
}

/* Guesses where the only writer will put a short block: see arena_prefetch. */
void turn_choose_prefetch(Turn *turn)
{
    const Arena *arena = turn->arena;
    const int writer = next_writer(turn);
    const size_t length = side_data(&turn->exchange->in, writer).bytes;
    if (length <= INLINE_BYTES)
        return;
    Cells cells = {arena->members[writer].next_offset, turn->exchange->is_personal ? length : 0};
    if (uses_swap_buffers(turn))
        cells = swap_cells(turn, writer, length, 0);
    else if (wants_common_ring(turn, length))
        cells.offset = arena->common_ring.start + arena->common_ring.next;
    turn->prefetch_offset = cells.offset + cells.stride * (size_t)arena->rank;
    turn->prefetch_bytes = length;
}
