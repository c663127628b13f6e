/* A member's turn in an exchange: when it posts, reads, ends and wakes the others. */
#include "mpi/coll/exchange.h"

#include "mpi/coll/room.h"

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
static void begin_turn(Turn *turn, Verdict *verdict)
{
    const Arena *arena = turn->arena;
    const Exchange *exchange = turn->exchange;
    turn->stage = TURN_AHEAD;
    turn->verdict = verdict;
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

/* From now on it may read. */
static void make_current(Turn *turn)
{
    turn->stage = TURN_CURRENT;
    if (turn->writer_count == 1)
        turn_choose_prefetch(turn);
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
        return turn_can_read(turn) || turn_can_post(turn) || turn_can_collect(turn) ||
               arena_has_lost_member(arena);
    }
    return turn->number == arena->turn ||
           (!arena->death && (turn->stage == TURN_WAITING ? can_begin(turn) : turn_can_post(turn)));
}

static bool can_advance(void *turn)
{
    return turn_can_advance(turn);
}

bool turn_spin(Turn *turn)
{
    if (!turn->arena->is_crowded || turn->stage != TURN_CURRENT || !uses_swap_buffers(turn) ||
        turn->posted == 0 || turn->read > 0 || !arena_is_last_on_cpu(turn->arena))
        return false;
    MPID_Spin_until(can_advance, turn);
    return turn_can_advance(turn);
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
    bool moved = turn_can_post(turn);
    if (moved)
        turn_post_piece(turn);
    if (turn_can_read(turn)) {
        turn_read_piece(turn, verdict);
        moved = true;
    }
    if (turn_can_collect(turn)) {
        turn_collect_half(turn);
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
