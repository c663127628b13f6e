/* Moves the pieces of an exchange through an arena.
 *
 * A reader goes by the length that each writer announces, and skips a writer whose stamp is not
 * its own. So ranks whose calls or counts differ get an error and stay in step. A personal piece
 * has a cell for each reader.
 */
#include "mpi/coll/exchange.h"

#include "machine/copy.h"
#include "mpi/coll/tree.h"

/* Partial results of this size stay in the first-level cache. */
enum { REDUCTION_CHUNK_BYTES = 4 * KIB, PACKING_BATCH_BYTES = 8 * KIB };
enum { PIECES_A_BLOCK = 4 };

/* ---- Where things lie ---- */

/* What a writer that has announced `length` needs for each piece. */
static size_t bytes_used(const Arena *arena, size_t length)
{
    const size_t cell_bytes = size_min(length, arena->cursor.piece_bytes);
    return arena->cursor.exchange->is_personal ? cell_bytes * (size_t)arena->size : cell_bytes;
}

/* A lone writer that ran ahead would push its first pieces out of a cache that readers share. Where
 * the last level is quick, that costs less than the turns on the CPU that holding it back takes. */
static bool uses_trays(const Arena *arena, size_t length)
{
    const Exchange *exchange = arena->cursor.exchange;
    if (exchange->from == EVERYBODY)
        return exchange->to == EVERYBODY && bytes_used(arena, length) > NOTE_BYTES;
    return arena->is_crowded && length > arena->cursor.piece_bytes && !MPID_Has_fast_l3();
}

static char *cell_in_tray(const Arena *arena, int writer, size_t used, uint32_t piece, int reader)
{
    const Exchange *exchange = arena->cursor.exchange;
    const size_t stride = exchange->is_personal ? used / (size_t)arena->size : 0;
    if (exchange->from != EVERYBODY)
        return arena_tray(arena, LEADER, piece, used) + stride * (size_t)reader;
    if (arena_swaps_trays(arena, piece)) {
        if (exchange->is_personal)
            return arena_tray(arena, reader, piece, used) + stride * (size_t)writer;
        if (arena->size == 2)
            return arena_tray(arena, 1 - writer, piece, used);
    }
    return arena_tray(arena, writer, piece, used) + stride * (size_t)reader;
}

/* Where such a writer keeps a piece for a reader. */
static char *cell_of(const Arena *arena, int writer, size_t length, uint32_t piece, int reader)
{
    const size_t used = bytes_used(arena, length);
    if (uses_trays(arena, length))
        return cell_in_tray(arena, writer, used, piece, reader);
    const Exchange *exchange = arena->cursor.exchange;
    const size_t stride = exchange->is_personal ? size_min(length, arena->cursor.piece_bytes) : 0;
    const int owner = exchange->from == EVERYBODY ? writer : arena->size;
    char *cells = used <= NOTE_BYTES ? arena_note(arena, writer, piece)->bytes
                                     : arena_slot(arena, owner, piece, used);
    return cells + stride * (size_t)reader;
}

/* `length` matters only if there is one writer, whose announcement all can go by. */
static size_t piece_bytes_for(const Arena *arena, const Exchange *exchange, size_t length)
{
    uint32_t bytes = size_max(PIECE_BYTES, (size_t)arena->size * LEAST_CELL_BYTES);
    if (exchange->is_personal)
        bytes = bytes / (uint32_t)arena->size / CACHE_LINE * CACHE_LINE;
    else if (exchange->from != exchange->to && !arena->is_crowded)
        bytes /= 2; /* the data goes one way, and its reader is idle until the first piece comes */
    if (exchange->from != EVERYBODY && !arena->is_crowded)
        bytes =
            size_min(bytes, size_round_up(size_max(length / PIECES_A_BLOCK, 1), LEAST_PIECE_BYTES));
    return exchange->op ? bytes - bytes % (uint32_t)exchange->type->size : bytes;
}

static uint32_t piece_count(const Cursor *cursor, size_t length)
{
    return length <= cursor->piece_bytes ? 1 : (uint32_t)((length - 1) / cursor->piece_bytes + 1);
}

/* How much of `length` bytes falls in a piece. */
static size_t bytes_in_piece(const Cursor *cursor, size_t length, uint32_t piece)
{
    const size_t offset = piece * cursor->piece_bytes;
    return length > offset ? size_min(length - offset, cursor->piece_bytes) : 0;
}

static MPID_Data side_data(const Side *side, int member)
{
    return side->blocks ? block_data(side->blocks, member) : side->data;
}

/* Whether the result overwrites this member's own operand, which then has to be posted too. */
static bool reduces_in_place(const Arena *arena)
{
    const Exchange *exchange = arena->cursor.exchange;
    return exchange->op && is_same_data(side_data(&exchange->out, arena->rank), exchange->in.data);
}

/* Bytes of a piece. */
typedef struct Part {
    size_t start, end;
} Part;

/* What a member reads of a piece of that many bytes. */
static Part part_for(const Cursor *cursor, int reader, size_t bytes)
{
    if (!cursor->in_halves)
        return (Part){0, bytes};
    const size_t middle =
        bytes / 2 - bytes / 2 % (CACHE_LINE * (size_t)cursor->exchange->type->size);
    return reader == 0 ? (Part){0, middle} : (Part){middle, bytes};
}

/* ---- Posting ---- */

static bool awaits_half(const Cursor *cursor)
{
    return cursor->in_halves && cursor->collected < cursor->posted;
}

/* Posting a piece also tells the other member that this one has collected the last. */
static bool can_post(Arena *arena)
{
    const Cursor *cursor = &arena->cursor;
    return cursor->posted < cursor->to_post && !awaits_half(cursor) &&
           arena_has_room(arena, cursor->posted) &&
           (!uses_trays(arena, cursor->length) || arena_has_trays(arena, cursor->posted));
}

/* Stores of a few bytes straight into a slot are slow, so scattered data is packed here first. */
static void hand_off_scattered(handoff *way, char *cell, const MPID_Data *data, size_t offset,
                               size_t bytes)
{
    alignas(CACHE_LINE) char batch[PACKING_BATCH_BYTES];
    for (size_t done = 0; done < bytes; done += sizeof batch) {
        const size_t length = size_min(bytes - done, sizeof batch);
        MPID_Pack(data, offset + done, batch, length);
        handoff_copy(way, cell + done, batch, length);
    }
}

static void fill_cell(Arena *arena, const MPID_Data *data, int reader)
{
    const Cursor *cursor = &arena->cursor;
    const size_t bytes = bytes_in_piece(cursor, data->bytes, cursor->posted);
    if (bytes == 0 || (reader == arena->rank && !reduces_in_place(arena)))
        return;
    const size_t offset = cursor->posted * cursor->piece_bytes;
    char *cell = cell_of(arena, arena->rank, cursor->length, cursor->posted, reader);
    handoff *way = &arena->fellows[reader == EVERYBODY ? arena->rank : reader].way;
    const Part part =
        reduces_in_place(arena) ? (Part){0, bytes} : part_for(cursor, 1 - arena->rank, bytes);
    if (reader == arena->rank)
        MPID_Pack(data, offset, cell, bytes);
    else if (data->layout)
        hand_off_scattered(way, cell, data, offset, bytes);
    else
        handoff_copy(way, cell + part.start, (const char *)data->base + offset + part.start,
                     part.end - part.start);
}

static void fill_cells(Arena *arena)
{
    const Exchange *exchange = arena->cursor.exchange;
    if (!exchange->is_personal) {
        fill_cell(arena, &exchange->out.data, exchange->to);
        return;
    }
    for (int reader = 0; reader < arena->size; reader++) {
        const MPID_Data data = block_data(exchange->out.blocks, reader);
        fill_cell(arena, &data, reader);
    }
}

static void copy_own_block(const Arena *arena)
{
    const Exchange *exchange = arena->cursor.exchange;
    const MPID_Data from = side_data(&exchange->out, arena->rank);
    const MPID_Data to = side_data(&exchange->in, arena->rank);
    MPID_Copy(&to, &from, from.bytes);
}

static void post_piece(Arena *arena)
{
    Cursor *cursor = &arena->cursor;
    if (cursor->length > 0)
        fill_cells(arena);
    arena_post(arena, cursor->posted++, note_head(cursor->stamp, cursor->length));
    if (cursor->posted == 1 && cursor->exchange->copies_own)
        copy_own_block(arena);
}

/* ---- Reducing ---- */

/* Part of a piece, at the same place in every member's operand. */
typedef struct Chunk {
    const Arena *arena;
    const char *own; /* this member's piece */
    size_t offset;
    MPI_Count count;
} Chunk;

static const void *operand_of(const Chunk *chunk, int member)
{
    const Arena *arena = chunk->arena;
    if (member == arena->rank)
        return chunk->own + chunk->offset;
    return cell_of(arena, member, arena->cursor.length, arena->cursor.read, arena->rank) +
           chunk->offset;
}

/* Reduces the operands of two or more members into `out`, and returns it. */
static const void *reduce_range(const Chunk *chunk, Range range, void *out)
{
    const Exchange *exchange = chunk->arena->cursor.exchange;
    const Range lower = lower_half(range), upper = upper_half(range);
    alignas(CACHE_LINE) char spare[REDUCTION_CHUNK_BYTES];
    const void *left =
        lower.size == 1 ? operand_of(chunk, lower.first) : reduce_range(chunk, lower, spare);
    const void *right =
        upper.size == 1 ? operand_of(chunk, upper.first) : reduce_range(chunk, upper, out);
    combine(exchange->op, exchange->type, chunk->count, left, right, out);
    return out;
}

/* Over the other member's operand: to write lines just read is cheaper than to take new ones. */
static void hand_back(const Chunk *chunk, const char *result, size_t bytes)
{
    const Arena *arena = chunk->arena;
    const Cursor *cursor = &arena->cursor;
    char *cell = cell_of(arena, 1 - arena->rank, cursor->length, cursor->read, arena->rank);
    copy_bytes(cell + chunk->offset, result, bytes);
}

static void reduce_piece(const Arena *arena)
{
    const Cursor *cursor = &arena->cursor;
    const Exchange *exchange = cursor->exchange;
    const MPI_Aint start = (MPI_Aint)(cursor->read * cursor->piece_bytes);
    const uint32_t element = (uint32_t)exchange->type->size;
    const size_t bytes = bytes_in_piece(cursor, exchange->in.data.bytes, cursor->read);
    const Part part = part_for(cursor, arena->rank, bytes);
    char *out = offset_by(exchange->in.data.base, start);

    Chunk chunk = {.arena = arena, .offset = part.start};
    if (reduces_in_place(arena))
        chunk.own = cell_of(arena, arena->rank, cursor->length, cursor->read, arena->rank);
    else
        chunk.own = offset_by(side_data(&exchange->out, arena->rank).base, start);
    for (; chunk.offset < part.end; chunk.offset += (size_t)chunk.count * element) {
        chunk.count = (uint32_t)size_min(part.end - chunk.offset, REDUCTION_CHUNK_BYTES) / element;
        reduce_range(&chunk, (Range){0, arena->size}, out + chunk.offset);
        if (cursor->in_halves)
            hand_back(&chunk, out + chunk.offset, (size_t)chunk.count * element);
    }
}

static bool can_collect(Arena *arena)
{
    const Cursor *cursor = &arena->cursor;
    return awaits_half(cursor) &&
           arena_is_read_up_to(arena, position_of(arena->turn, cursor->posted));
}

/* Takes the other member's half of the result from where this one posted its operand. */
static void collect_half(Arena *arena)
{
    Cursor *cursor = &arena->cursor;
    const uint32_t piece = cursor->collected++;
    const int other = 1 - arena->rank;
    const Part part = part_for(cursor, other, bytes_in_piece(cursor, cursor->length, piece));
    MPID_Unpack(&cursor->exchange->in.data, piece * cursor->piece_bytes + part.start,
                cell_of(arena, arena->rank, cursor->length, piece, other) + part.start,
                part.end - part.start);
}

/* ---- Reading ---- */

/* Readers start with different writers, so as not to ask for the same lines at once. */
static int next_writer(const Arena *arena)
{
    if (arena->cursor.exchange->from != EVERYBODY)
        return arena->cursor.exchange->from;
    const int writer = arena->rank + 1 + arena->cursor.arrived;
    return writer < arena->size ? writer : writer - arena->size;
}

/* Whether the writer has posted the piece that is being read, or has none so far on. */
static bool has_arrived(const Arena *arena, int writer)
{
    const Cursor *cursor = &arena->cursor;
    if (cursor->read > 0 &&
        bytes_in_piece(cursor, arena->fellows[writer].length, cursor->read) == 0)
        return true;
    return arena_has_posted(arena, writer, cursor->read);
}

static bool can_read(const Arena *arena)
{
    const Cursor *cursor = &arena->cursor;
    const bool is_own_piece_out =
        cursor->posted > cursor->read || cursor->posted == cursor->to_post;
    return cursor->read < cursor->to_read && is_own_piece_out &&
           has_arrived(arena, next_writer(arena));
}

static void learn_length(Arena *arena, int writer, size_t expected, Verdict *verdict)
{
    Cursor *cursor = &arena->cursor;
    const Note *note = arena_note(arena, writer, 0);
    size_t length = note_length(note);
    if (UNLIKELY(note->head != note_head(verdict->expected, expected))) {
        verdict_note_block(verdict, team_rank_in_comm(arena->team, writer), note_stamp(note),
                           length, expected);
        cursor->in_halves = false;
        if (note_stamp(note) != verdict->expected) {
            cursor->has_skipped = true;
            length = 0;
        }
    }
    arena->fellows[writer].length = length;
    if (cursor->exchange->from != EVERYBODY)
        cursor->piece_bytes = piece_bytes_for(arena, cursor->exchange, length);
    if (piece_count(cursor, length) > cursor->to_read)
        cursor->to_read = piece_count(cursor, length);
}

static void take_from(Arena *arena, int writer, Verdict *verdict)
{
    const Cursor *cursor = &arena->cursor;
    const Exchange *exchange = cursor->exchange;
    const MPID_Data data = side_data(&exchange->in, writer);
    if (cursor->read == 0)
        learn_length(arena, writer, exchange->op ? cursor->length : data.bytes, verdict);
    if (exchange->op)
        return;
    const size_t length = arena->fellows[writer].length;
    const size_t bytes = bytes_in_piece(cursor, size_min(length, data.bytes), cursor->read);
    if (bytes > 0)
        MPID_Unpack(&data, cursor->read * cursor->piece_bytes,
                    cell_of(arena, writer, length, cursor->read, arena->rank), bytes);
}

/* A member that is done reading must not hold up the writers while it goes on posting. */
static void announce_pieces_read(const Arena *arena)
{
    const Cursor *cursor = &arena->cursor;
    const uint32_t pieces = cursor->read < cursor->to_read ? cursor->read : UINT32_MAX;
    arena_announce_read(arena, pieces);
}

/* Takes what has arrived of the next piece, given that something has. */
static void read_piece(Arena *arena, Verdict *verdict)
{
    Cursor *cursor = &arena->cursor;
    do
        take_from(arena, next_writer(arena), verdict);
    while (++cursor->arrived < cursor->writer_count && has_arrived(arena, next_writer(arena)));
    if (cursor->arrived < cursor->writer_count)
        return;
    if (cursor->exchange->op && verdict->error == MPI_SUCCESS)
        reduce_piece(arena);
    if (cursor->exchange->from != EVERYBODY)
        arena_track_common(arena, cursor->read);
    cursor->arrived = 0;
    cursor->read++;
    announce_pieces_read(arena);
}

/* ---- A turn ---- */

static size_t longest_block(const Side *side, int members)
{
    return side->blocks ? blocks_longest(side->blocks, members) : side->data.bytes;
}

/* Only a guess, since the writer's length is not known yet. */
static void await_short_cell(Arena *arena)
{
    Cursor *cursor = &arena->cursor;
    const int writer = next_writer(arena);
    const size_t length = side_data(&cursor->exchange->in, writer).bytes;
    if (bytes_used(arena, length) > NOTE_BYTES)
        cursor_await(cursor, cell_of(arena, writer, length, 0, arena->rank), length);
}

static void begin_turn(Arena *arena, const Exchange *exchange, const Verdict *verdict)
{
    Cursor *cursor = &arena->cursor;
    const bool is_reader =
        exchange->to == EVERYBODY ? exchange->from != arena->rank : exchange->to == arena->rank;
    const bool reads = is_reader && !verdict_is_mismatch(verdict);
    *cursor = (Cursor){
        .exchange = exchange,
        .length = verdict_withholds_data(verdict) ? 0 : longest_block(&exchange->out, arena->size),
        .stamp = verdict->sent,
        .has_skipped = verdict_is_mismatch(verdict),
        .to_read = reads,
        .writer_count = exchange->from == EVERYBODY ? arena->size - 1 : 1};
    cursor->piece_bytes = piece_bytes_for(arena, exchange, cursor->length);
    cursor->to_post = piece_count(cursor, cursor->length);
    cursor->in_halves = exchange->may_halve && cursor->length > 0 && !arena->is_crowded;
    if (reads && cursor->writer_count == 1)
        await_short_cell(arena);
    announce_pieces_read(arena);
}

static void end_turn(Arena *arena)
{
    Cursor *cursor = &arena->cursor;
    cursor->exchange = NULL;
    cursor->awaited_bytes = 0;
    if (UNLIKELY(cursor->has_skipped))
        arena_yield_common(arena);
    arena_end_turn(arena, cursor->read > 0 && cursor->writer_count == arena->size - 1,
                   cursor->to_post == 1 && cursor->to_read == 1 && !cursor->has_skipped);
}

static bool is_over(const Cursor *cursor)
{
    return cursor->posted == cursor->to_post && cursor->read == cursor->to_read &&
           !awaits_half(cursor);
}

__attribute__((flatten)) bool exchange_can_advance(Arena *arena, uint32_t turn)
{
    cursor_fetch_awaited(&arena->cursor);
    return arena->turn == turn && (!arena->cursor.exchange || can_read(arena) || can_post(arena) ||
                                   can_collect(arena) || arena_has_lost_member(arena));
}

bool exchange_advance(Arena *arena, uint32_t turn, const Exchange *exchange, Verdict *verdict)
{
    if (arena->turn != turn)
        return false;
    if (UNLIKELY(arena->death)) {
        verdict_fail(verdict, arena_fail_turn(arena));
        return true;
    }
    if (!arena->cursor.exchange)
        begin_turn(arena, exchange, verdict);
    for (bool moved = true; moved && !is_over(&arena->cursor);) {
        moved = can_post(arena);
        if (moved)
            post_piece(arena);
        if (can_read(arena)) {
            read_piece(arena, verdict);
            moved = true;
        }
        if (can_collect(arena)) {
            collect_half(arena);
            moved = true;
        }
    }
    const bool ends = is_over(&arena->cursor);
    if (ends)
        end_turn(arena);
    /* Once is enough, since a sleeper soon brings this member to a stop, and waking is dear. */
    MPID_Wake(arena->comm, MPID_ANY_SOURCE);
    return ends;
}
