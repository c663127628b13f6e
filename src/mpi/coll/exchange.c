/* Moves the pieces of an exchange through an arena.
 *
 * A reader goes by the length that each writer's header gives, and skips a writer whose stamp is
 * not its own. So ranks whose calls or counts differ get an error and stay in step.
 *
 * A cell is what one reader reads of one piece. A personal piece has a cell for each reader. */
#include "mpi/coll/exchange.h"

#include "mpi/coll/tree.h"

enum {
    REDUCTION_CHUNK_BYTES = 4 * KIB, /* partial results of this size stay in the L1 cache */
    PIECES_A_BLOCK = 4               /* from one root, so that writing and reading overlap */
};

/* ---- Pieces ---- */

static bool has_one_writer(const Exchange *exchange)
{
    return exchange->from >= 0;
}

static bool is_chain(const Exchange *exchange)
{
    return exchange->from == PREVIOUS_RANK;
}

/* `length` matters only if there is one writer, because then all know it from the header. */
static size_t piece_bytes_for(const Arena *arena, const Exchange *exchange, size_t length)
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

static uint32_t piece_count(const Turn *turn, size_t length)
{
    return length <= turn->piece_bytes ? 1 : (uint32_t)((length - 1) / turn->piece_bytes + 1);
}

/* How much of a block of `length` bytes falls in a piece. */
static size_t bytes_in_piece(const Turn *turn, size_t length, uint32_t piece)
{
    const size_t offset = piece * turn->piece_bytes;
    return length > offset ? size_min(length - offset, turn->piece_bytes) : 0;
}

/* The distance between the cells of a writer whose blocks have that length. */
static size_t stride_of(const Turn *turn, size_t length)
{
    return turn->exchange->is_personal ? size_min(length, turn->piece_bytes) : 0;
}

/* The memory that each piece of such a writer takes. */
static size_t footprint_of(const Turn *turn, size_t length)
{
    const size_t cell_bytes = size_min(length, turn->piece_bytes);
    return turn->exchange->is_personal ? cell_bytes * (size_t)turn->arena->size : cell_bytes;
}

/* The reader's cell in a piece that such a writer has posted. */
static char *cell_of(const Turn *turn, int writer, size_t length, uint32_t piece, int reader)
{
    Header *header = arena_header(turn->arena, writer, turn->number, piece);
    if (footprint_of(turn, length) <= INLINE_BYTES)
        return header->bytes + stride_of(turn, length) * (size_t)reader;
    return turn->arena->memory + header->cells.offset + header->cells.stride * (size_t)reader;
}

static MPID_Data side_data(const Side *side, int member)
{
    return side->blocks ? block_data(side->blocks, member) : side->data;
}

/* Whether the result overwrites this member's own operand, which then has to be posted too. */
static bool reduces_in_place(const Turn *turn)
{
    const Exchange *exchange = turn->exchange;
    return exchange->op && !is_chain(exchange) &&
           is_same_data(side_data(&exchange->out, turn->arena->rank), exchange->in.data);
}

/* Bytes of a piece. */
typedef struct Part {
    size_t start, end;
} Part;

/* What a member reduces of a piece of that many bytes. */
static Part part_for(const Turn *turn, int reader, size_t bytes)
{
    if (!turn->in_halves)
        return (Part){0, bytes};
    const size_t middle = bytes / 2 - bytes / 2 % (CACHE_LINE * (size_t)turn->exchange->type->size);
    return reader == 0 ? (Part){0, middle} : (Part){middle, bytes};
}

/* ---- Where a writer puts a piece ---- */

/* When all members wait for each other, none can run ahead. Then two buffers are enough, and unlike
 * a ring they stay in cache. */
static bool uses_swap_buffers(const Turn *turn)
{
    const Exchange *exchange = turn->exchange;
    return exchange->from == EVERYBODY && exchange->to == EVERYBODY && !exchange->is_nonblocking;
}

/* Data takes this many spots of a large swap buffer in turn, and then the same ones again. */
enum { SPOTS_A_ROUND = 4 };

/* Where the data lies in a large buffer that has been used `use` times before. After two rounds,
 * data of more than 1 KiB moves on to the next spots, whose lines have left the L2 caches. */
static size_t spot_offset(const Arena *arena, uint32_t use, size_t footprint)
{
    const size_t further = footprint > KIB ? use / (2 * SPOTS_A_ROUND) * SPOTS_A_ROUND : 0;
    const int spot_bits = 64 - __builtin_clzll(footprint - 1);
    return (further + use % SPOTS_A_ROUND) << spot_bits & (arena->swap_bytes - 1);
}

/* Every other time that the same memory is used, writer and reader swap cells. So a member writes
 * the lines that it read last, which saves taking them from another cache. */
static Cells swap_cells(const Turn *turn, int writer, size_t length, uint32_t piece)
{
    const Arena *arena = turn->arena;
    const uint32_t buffer = (turn->number + piece) % SWAP_BUFFERS;
    const uint32_t use = (turn->number + piece) / SWAP_BUFFERS;
    size_t first = arena->swap_start + buffer * arena->swap_bytes;
    if (arena->has_large_buffers)
        first += spot_offset(arena, use, footprint_of(turn, length));
    const size_t per_member = SWAP_BUFFERS * arena->swap_bytes, stride = stride_of(turn, length);
    const bool swaps = (arena->has_large_buffers ? use / SPOTS_A_ROUND : use) % 2;
    if (swaps && turn->exchange->is_personal)
        return (Cells){first + stride * (size_t)writer, per_member};
    const int owner = swaps && arena->size == 2 ? 1 - writer : writer;
    return (Cells){first + per_member * (size_t)owner, stride};
}

/* For a writer whose blocks have that length. A root that posts ahead has not seen what earlier
 * roots have put in the common ring. A few lines are not worth a claim, which may move one more. */
static bool wants_common_ring(const Turn *turn, size_t length)
{
    enum { FEW_LINES_BYTES = 8 * CACHE_LINE };
    const Exchange *exchange = turn->exchange;
    const size_t cells = exchange->is_personal ? (size_t)turn->arena->size : 1;
    return has_one_writer(exchange) && !exchange->is_nonblocking &&
           length * cells > FEW_LINES_BYTES;
}

static Ring *choose_ring(const Turn *turn)
{
    Arena *arena = turn->arena;
    const bool has_common = wants_common_ring(turn, turn->length) && arena_claim_common_ring(arena);
    return has_common ? &arena->common_ring : &arena->own_ring;
}

/* A root that runs far ahead of readers on its own CPU pushes its first pieces out of the L2 cache.
 * With a fast L3 cache, that is cheaper than the context switches of making the root wait. */
static size_t next_ring_offset(const Turn *turn, size_t bytes)
{
    const bool holds_back = turn->to_post > 1 && has_one_writer(turn->exchange) &&
                            turn->arena->is_crowded && !MPID_Has_fast_l3();
    return ring_offset_for(turn->ring, bytes, holds_back ? 2 : ARENA_DEPTH);
}

static bool has_room(const Turn *turn)
{
    Arena *arena = turn->arena;
    const size_t footprint = footprint_of(turn, turn->length);
    if (!arena_header_is_free(arena, turn->number, turn->posted))
        return false;
    if (footprint <= INLINE_BYTES)
        return true;
    if (uses_swap_buffers(turn))
        return arena_has_swap_room(arena, turn->posted);
    return arena_ring_has_room(arena, turn->ring, next_ring_offset(turn, footprint), footprint,
                               position_of(turn->number, turn->posted));
}

/* Takes that room for the next piece. */
static Cells take_room(const Turn *turn)
{
    if (uses_swap_buffers(turn))
        return swap_cells(turn, turn->arena->rank, turn->length, turn->posted);
    Ring *ring = turn->ring;
    const size_t bytes = footprint_of(turn, turn->length), offset = next_ring_offset(turn, bytes);
    ring_record(ring, offset, bytes, position_of(turn->number, turn->posted + 1));
    return (Cells){ring->start + offset, stride_of(turn, turn->length)};
}

/* ---- Posting ---- */

static bool awaits_half(const Turn *turn)
{
    return turn->in_halves && turn->collected < turn->posted;
}

static bool awaits_chain(const Turn *turn)
{
    return is_chain(turn->exchange) && turn->read <= turn->posted && turn->read < turn->to_read;
}

/* In halves, posting a piece also tells the other member that this one has collected the last. */
static bool can_post(const Turn *turn)
{
    return turn->posted < turn->to_post && !awaits_half(turn) && !awaits_chain(turn) &&
           has_room(turn);
}

/* `reader` may be EVERYBODY. */
static void fill_cell(const Turn *turn, char *cell, const MPID_Data *data, int reader)
{
    Arena *arena = turn->arena;
    const size_t bytes = bytes_in_piece(turn, data->bytes, turn->posted);
    const size_t offset = turn->posted * turn->piece_bytes;
    if (bytes == 0)
        return;
    if (reader == arena->rank) {
        if (reduces_in_place(turn))
            MPID_Pack(data, offset, cell, bytes);
        return;
    }
    const Part part = turn->in_halves && !reduces_in_place(turn)
                          ? part_for(turn, 1 - arena->rank, bytes)
                          : (Part){0, bytes};
    MPID_Pack_for_readers(data, offset + part.start, cell + part.start, part.end - part.start,
                          &arena->members[reader == EVERYBODY ? arena->rank : reader].handoff);
}

static void fill_cells(const Turn *turn, char *first, size_t stride)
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

static void copy_own_block(const Turn *turn)
{
    const MPID_Data from = side_data(&turn->exchange->out, turn->arena->rank);
    const MPID_Data to = side_data(&turn->exchange->in, turn->arena->rank);
    MPID_Copy(&to, &from, from.bytes);
}

/* Readers poll the header's line, so all stores to it come together at the end. */
static void post_piece(Turn *turn)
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

/* ---- Reducing ---- */

/* The same elements of every member's operand. */
typedef struct Chunk {
    const Turn *turn;
    MPID_Data own; /* this member's */
    size_t offset; /* in the piece */
    MPI_Count count;
} Chunk;

static MPID_Data operand_of(const Chunk *chunk, int member)
{
    const Arena *arena = chunk->turn->arena;
    return member == arena->rank
               ? chunk->own
               : MPID_Data_host(arena->members[member].cell + chunk->offset, chunk->own.bytes);
}

/* Reduces the operands of two or more members into `out`. */
static void reduce_range(const Chunk *chunk, Range range, const MPID_Data *out)
{
    const Exchange *exchange = chunk->turn->exchange;
    const Range lower = lower_half(range), upper = upper_half(range);
    alignas(CACHE_LINE) char spare[REDUCTION_CHUNK_BYTES];
    const MPID_Data left =
        lower.size == 1 ? operand_of(chunk, lower.first) : MPID_Data_host(spare, out->bytes);
    const MPID_Data right = upper.size == 1 ? operand_of(chunk, upper.first) : *out;
    if (lower.size > 1)
        reduce_range(chunk, lower, &left);
    if (upper.size > 1)
        reduce_range(chunk, upper, out);
    combine(exchange->op, exchange->type, chunk->count, &left, &right, out);
}

static void reduce_chunk(const Chunk *chunk, const MPID_Data *out)
{
    const Turn *turn = chunk->turn;
    const Arena *arena = turn->arena;
    reduce_range(chunk, whole_range(arena->team), out);
    /* The result goes back over the other member's operand: lines just read are cheap to write. */
    if (turn->in_halves)
        MPID_Pack(out, 0, arena->members[1 - arena->rank].cell + chunk->offset, out->bytes);
}

OUT_OF_LINE static void reduce_piece(const Turn *turn)
{
    const Exchange *exchange = turn->exchange;
    const int rank = turn->arena->rank;
    const ptrdiff_t start = (ptrdiff_t)(turn->read * turn->piece_bytes);
    const uint32_t element = (uint32_t)exchange->type->size;
    const size_t bytes = bytes_in_piece(turn, exchange->in.data.bytes, turn->read);
    const Part part = part_for(turn, rank, bytes);
    const MPID_Data block = side_data(&exchange->out, rank);
    const MPID_Data own =
        reduces_in_place(turn)
            ? MPID_Data_host(cell_of(turn, rank, turn->length, turn->read, rank), bytes)
            : MPID_Data_at(&block, start, bytes);

    Chunk chunk = {.turn = turn};
    for (chunk.offset = part.start; chunk.offset < part.end; chunk.offset += chunk.own.bytes) {
        chunk.count = (uint32_t)size_min(part.end - chunk.offset, REDUCTION_CHUNK_BYTES) / element;
        chunk.own = MPID_Data_at(&own, (ptrdiff_t)chunk.offset, (size_t)chunk.count * element);
        const MPID_Data out =
            MPID_Data_at(&exchange->in.data, start + (ptrdiff_t)chunk.offset, chunk.own.bytes);
        reduce_chunk(&chunk, &out);
    }
}

/* The last member of an exclusive scan has an empty `out`. */
static void extend_chain(const Turn *turn)
{
    const Exchange *exchange = turn->exchange;
    const size_t start = turn->read * turn->piece_bytes;
    const size_t bytes = bytes_in_piece(turn, exchange->operand.bytes, turn->read);
    const char *cell = turn->arena->members[turn->arena->rank - 1].cell;
    const MPID_Data before = MPID_Data_host(cell, bytes);
    const MPID_Data own = MPID_Data_at(&exchange->operand, (ptrdiff_t)start, bytes);
    const MPID_Data sum = MPID_Data_at(&exchange->out.data, (ptrdiff_t)start, bytes);
    if (bytes > 0 && exchange->out.data.bytes > 0)
        combine(exchange->op, exchange->type, (uint32_t)bytes / (uint32_t)exchange->type->size,
                &before, &own, &sum);
    if (bytes > 0 && exchange->is_exclusive)
        MPID_Unpack(&exchange->in.data, start, cell, bytes);
}

/* The next member must learn of an error that this one has found in what it read. */
static void break_chain(Turn *turn, const Verdict *verdict)
{
    if (turn->posted == 0) {
        turn->stamp = verdict->sent;
        turn->length = 0;
        turn->to_post = 1;
    }
}

static bool can_collect(const Turn *turn)
{
    return awaits_half(turn) &&
           arena_is_read_up_to(turn->arena, position_of(turn->number, turn->posted));
}

/* Takes the other member's half of the result from where this one posted its operand. */
static void collect_half(Turn *turn)
{
    const uint32_t piece = turn->collected++;
    const int rank = turn->arena->rank, other = 1 - rank;
    const Part part = part_for(turn, other, bytes_in_piece(turn, turn->length, piece));
    MPID_Unpack(&turn->exchange->in.data, piece * turn->piece_bytes + part.start,
                cell_of(turn, rank, turn->length, piece, other) + part.start,
                part.end - part.start);
}

/* ---- Reading ---- */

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

static bool can_read(const Turn *turn)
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
    member->cell = cell_of(turn, writer, member->length, turn->read, turn->arena->rank);
    if (turn->writer_count == 1 && footprint_of(turn, member->length) > INLINE_BYTES)
        follow_ring(turn, writer, footprint_of(turn, member->length));
    const size_t bytes = bytes_in_piece(turn, size_min(member->length, data.bytes), turn->read);
    if (!exchange->op && bytes > 0)
        MPID_Unpack(&data, turn->read * turn->piece_bytes, member->cell, bytes);
}

/* A member that is done reading must not hold up the writers while it goes on posting. */
static void publish_pieces_read(const Turn *turn)
{
    arena_publish_read(turn->arena, turn->read < turn->to_read ? turn->read : UINT32_MAX);
}

static bool is_finished(const Turn *turn)
{
    return turn->posted == turn->to_post && turn->read == turn->to_read && !awaits_half(turn);
}

/* Takes what has arrived of the next piece, given that something has. */
static void read_piece(Turn *turn, Verdict *verdict)
{
    do
        take_from(turn, next_writer(turn), verdict);
    while (++turn->arrived < turn->writer_count && has_arrived(turn, next_writer(turn)));
    if (turn->arrived < turn->writer_count)
        return;
    if (is_chain(turn->exchange) && verdict->error == MPI_SUCCESS)
        extend_chain(turn);
    else if (is_chain(turn->exchange))
        break_chain(turn, verdict);
    else if (turn->exchange->op && verdict->error == MPI_SUCCESS)
        reduce_piece(turn);
    turn->arena->counts.lines_read += (uint64_t)turn->writer_count;
    turn->arrived = 0;
    turn->read++;
    if (!is_finished(turn))
        publish_pieces_read(turn);
}

/* ---- A turn ---- */

static size_t longest_block(const Side *side, int members)
{
    return side->blocks ? blocks_longest(side->blocks, members) : side->data.bytes;
}

static int writers_for(const Arena *arena, const Exchange *exchange)
{
    if (is_chain(exchange))
        return arena->rank > 0;
    if (exchange->to != EVERYBODY && exchange->to != arena->rank)
        return 0;
    if (has_one_writer(exchange))
        return exchange->from != arena->rank;
    return arena->size - 1;
}

/* From now on it may post. */
static void begin_turn(Turn *turn, const Verdict *verdict)
{
    const Arena *arena = turn->arena;
    const Exchange *exchange = turn->exchange;
    turn->stage = TURN_AHEAD;
    turn->stamp = stamp_of_step(verdict->sent, exchange->ordinal);
    turn->has_skipped = verdict_is_mismatch(verdict);
    turn->length = verdict_withholds_data(verdict) ? 0 : longest_block(&exchange->out, arena->size);
    turn->piece_bytes = piece_bytes_for(arena, exchange, turn->length);
    turn->ring = choose_ring(turn);
    turn->in_halves = exchange->may_halve && turn->length > 0 && !arena->is_crowded;
    turn->writer_count = writers_for(arena, exchange);
    turn->to_post = piece_count(turn, turn->length);
    turn->to_read = turn->writer_count > 0 && !turn->has_skipped;
    turn->posted = turn->read = turn->collected = 0;
    turn->arrived = 0;
    turn->prefetch_bytes = 0;
}

/* Guesses where the only writer will put a short block: see arena_prefetch. */
static void choose_prefetch(Turn *turn)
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

/* From now on it may read. */
static void make_current(Turn *turn)
{
    turn->stage = TURN_CURRENT;
    if (turn->writer_count == 1)
        choose_prefetch(turn);
    if (turn->to_read == 0 && turn->to_post > 1)
        publish_pieces_read(turn);
}

static void end_turn(Turn *turn)
{
    Arena *arena = turn->arena;
    turn->stage = TURN_OVER;
    const bool has_heard_from_all = turn->writer_count == arena->size - 1 && !turn->has_skipped &&
                                    !turn->exchange->is_nonblocking;
    arena_end_turn(arena, has_heard_from_all, turn->to_post == 1 && turn->to_read == 1);
}

static bool can_begin(const Turn *turn)
{
    const Arena *arena = turn->arena;
    return turn->number == (turn->exchange->is_nonblocking ? arena->posting_turn : arena->turn);
}

__attribute__((flatten)) bool turn_can_advance(Turn *turn)
{
    Arena *arena = turn->arena;
    if (turn->stage == TURN_CURRENT) {
        arena_prefetch(arena, turn->prefetch_offset, turn->prefetch_bytes);
        return can_read(turn) || can_post(turn) || can_collect(turn) ||
               arena_has_lost_member(arena);
    }
    return turn->number == arena->turn ||
           (!arena->death && (turn->stage == TURN_WAITING ? can_begin(turn) : can_post(turn)));
}

/* Members that share CPUs often sleep. If each woke all whenever it had done something, a turn
 * would cost as many context switches as there are pairs of members. */
OUT_OF_LINE static void wake_those_who_can_go_on(const Turn *turn, bool has_posted)
{
    Arena *arena = turn->arena;
    const Exchange *exchange = turn->exchange;
    arena_say_lacks_room(arena, turn->posted < turn->to_post && !awaits_chain(turn));
    arena_wake_writers(arena);
    if (exchange->to != EVERYBODY) {
        if (has_posted)
            arena_wake(arena, exchange->to);
    } else if (has_one_writer(exchange)) {
        if (has_posted && exchange->from == arena->rank)
            arena_wake_all(arena);
    } else if (exchange->is_nonblocking) {
        if (has_posted)
            arena_wake_all(arena);
    } else if (turn->stage == TURN_OVER) {
        arena_wake_those_behind(arena);
    } else if (turn->read > 0) {
        /* Until then some member has not posted, and so nobody can go on. */
        arena_wake_all(arena);
    }
}

/* Returns whether it did anything. */
static bool move_pieces(Turn *turn, Verdict *verdict)
{
    bool moved = can_post(turn);
    if (moved)
        post_piece(turn);
    if (can_read(turn)) {
        read_piece(turn, verdict);
        moved = true;
    }
    if (can_collect(turn)) {
        collect_half(turn);
        moved = true;
    }
    return moved;
}

__attribute__((flatten)) bool turn_advance(Turn *turn, Verdict *verdict)
{
    Arena *arena = turn->arena;
    if (UNLIKELY(arena->death)) {
        if (turn->number != arena->turn)
            return false;
        verdict_fail(verdict, arena_fail_turn(arena));
        turn->stage = TURN_OVER;
        return true;
    }
    if (turn->stage == TURN_WAITING) {
        if (!can_begin(turn))
            return false;
        begin_turn(turn, verdict);
    }
    if (turn->stage == TURN_AHEAD && turn->number == arena->turn)
        make_current(turn);
    const uint32_t posted_before = turn->posted;
    while (!is_finished(turn) && move_pieces(turn, verdict))
        continue;
    if (turn->stage == TURN_CURRENT && is_finished(turn))
        end_turn(turn);
    /* Waking is costly, so it is done once, when this member stops. */
    if (arena->is_crowded)
        wake_those_who_can_go_on(turn, turn->posted > posted_before);
    else
        arena_wake_all(arena);
    return turn->stage == TURN_OVER;
}
