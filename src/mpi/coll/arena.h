/* Arenas: the memory through which a communicator's ranks on one node do their exchanges.
 *
 * Each member has a board that only it writes, and slots for data too long for a note. When only
 * one member writes and all read, it uses the common slots, which so stay in cache for any root.
 * When all wait for each other anyway, they use the trays, which are fewer and so stay in cache
 * too.
 *
 *     | board 0 | board 1 | ... | slots of 0 | slots of 1 | ... | common slots | trays of 0 | ...
 *
 *     board:   | note 0 | note 1 | ... | note 7 | read_up_to | cpu |      a cache line each
 *     slots:   | slot 0 | slot 1 | ... | slot 7 |                         untouched until needed
 *
 * Exchanges take turns, in the order in which their collectives were started, and post their data
 * in pieces. Piece p of turn t reaches from the position t * 2^32 + p to the next. It goes in note
 * and slot (t + p) % 8, once all members have read what was there. Positions wrap round, but none
 * gets old enough to be mistaken, because every member posts at least a note in every turn. */
#ifndef SLUICE_COLL_ARENA_H
#define SLUICE_COLL_ARENA_H

#include <stdalign.h>
#include <stdatomic.h>

#include "machine/handoff.h"
#include "mpi/coll/stamp.h"
#include "mpi/coll/team.h"

enum {
    ARENA_DEPTH = 8,
    PIECE_BYTES = 128 * KIB,
    LEAST_PIECE_BYTES = 8 * KIB, /* from a lone writer */
    LAPS_A_STOP = 32,
    NOTE_BYTES = 48,
    MOST_AWAITED_BYTES = 512,
    LEAST_CELL_BYTES = 256 /* a slot has at least this much for each member */
};

typedef uint64_t Position;

typedef struct Note {
    alignas(CACHE_LINE) _Atomic Position end; /* of the piece that it and its slot hold */
    uint64_t head;                            /* see note_head */
    char bytes[NOTE_BYTES];
} Note;

/* The writer's stamp, and the length of its whole block. */
static inline uint64_t note_head(Stamp stamp, size_t length)
{
    return length << STAMP_BITS | stamp;
}

static inline Stamp note_stamp(const Note *note)
{
    return note->head % (1 << STAMP_BITS);
}

static inline size_t note_length(const Note *note)
{
    return note->head >> STAMP_BITS;
}

typedef struct Board {
    Note notes[ARENA_DEPTH];
    alignas(CACHE_LINE) _Atomic Position read_up_to; /* everybody's pieces */
    _Atomic uint32_t turns_taken;                    /* when its last turn ended */
    alignas(CACHE_LINE) _Atomic int cpu; /* where it last waited, if the node is crowded */
} Board;

/* How far the exchange whose turn it is has come on this member. */
typedef struct Cursor {
    const struct Exchange *exchange; /* NULL until it has begun */
    size_t length;                   /* of the longest block that this member posts */
    Stamp stamp;                     /* of its pieces */
    bool has_skipped;                /* the pieces of a writer whose stamp is another */
    size_t piece_bytes;
    uint32_t posted, to_post;  /* pieces */
    uint32_t read, to_read;    /* pieces; `to_read` grows as the writers' lengths become known */
    uint32_t collected;        /* pieces, if `in_halves` */
    bool in_halves;            /* see `may_halve` in exchange.h */
    int writer_count, arrived; /* whose pieces it reads, and how many have posted the next one */
    const char *awaited;       /* the cell of a short piece, if it reads from one writer */
    size_t awaited_bytes;
} Cursor;

/* A short cell is fetched while its note is awaited, so that the two cross from the writer's cache
 * together, and not one after the other. */
static inline void cursor_await(Cursor *cursor, const char *cell, size_t length)
{
    cursor->awaited = cell;
    cursor->awaited_bytes = length <= MOST_AWAITED_BYTES ? length : 0;
}

static inline void cursor_fetch_awaited(const Cursor *cursor)
{
    for (size_t offset = 0; offset < cursor->awaited_bytes; offset += CACHE_LINE)
        __builtin_prefetch(cursor->awaited + offset);
}

/* What one member knows of another. */
typedef struct Fellow {
    size_t length; /* that it has announced in this turn */
    handoff way;   /* to it; in a member's own entry, to all */
} Fellow;

/* One member's view. */
typedef struct Arena {
    Board *boards;
    char *slots, *trays;
    size_t slot_bytes;
    size_t wander_mask;  /* see arena_wander */
    uint32_t tray_count; /* for each member; a power of two */
    uint64_t key;
    const MPID_Comm *comm;
    const Team *team; /* like `comm`, it may be gone once the arena is left */
    int size, rank;
    bool is_crowded; /* the members share CPUs, as far as the leader knows */
    bool is_of_world_model;
    MPID_Link queue; /* the requests that have turns to come, in their order */
    MPID_Hook hook;  /* runs those; or, once the arena is left, frees it */

    uint32_t turn, turns_taken;
    int death;                       /* of a member; from then on every turn fails with it */
    Position all_read_up_to;         /* as far as this member knows */
    Position free_from[ARENA_DEPTH]; /* its own note and slot, and the common slot, at each place */
    bool was_brief; /* in the last turn, this member heard of one piece from each other member */
    Cursor cursor;
    Fellow fellows[]; /* by member */
} Arena;

/* The team's leader makes an arena, and the others join it by its key. NULL if that fails, or if
 * the process already has `limit` arenas. */
Arena *arena_make(const Team *team, int limit);
Arena *arena_join(const Team *team, int limit, uint64_t key);
/* Needs no other member, and accepts NULL. The leader frees the memory once all are done. */
void arena_leave(Arena *arena);
/* All are done with the arenas of the world model, even if their turns have got out of step. */
void arena_end_world(void);
/* Waits until all arenas that this process has left are freed. */
int arena_wait_for_retired(void);

/* Looks at all boards. If all members have read up to `position`, their reads happened before. */
bool arena_all_have_read(Arena *arena, Position position);

bool arena_find_death(Arena *arena);

/* For a member that would have to wait. It sets `death`. */
static inline bool arena_has_lost_member(Arena *arena)
{
    return UNLIKELY(MPID_Any_peer_has_failed()) && arena_find_death(arena);
}

/* Ends the present turn without a word to the others, who find the death as they wait for it. */
int arena_fail_turn(Arena *arena);

/* Returns the first of `count` turns in a row. */
static inline uint32_t arena_take_turns(Arena *arena, uint32_t count)
{
    arena->turns_taken += count;
    return arena->turns_taken - count;
}

static inline Position position_of(uint32_t turn, uint32_t piece)
{
    return (Position)turn << 32 | piece;
}

static inline bool is_before(Position a, Position b)
{
    return (int64_t)(a - b) < 0;
}

/* ---- What a member does in the present turn ---- */

static inline unsigned arena_place(const Arena *arena, uint32_t piece)
{
    return (arena->turn + piece) % ARENA_DEPTH;
}

static inline Note *arena_note(const Arena *arena, int writer, uint32_t piece)
{
    return &arena->boards[writer].notes[arena_place(arena, piece)];
}

/* How far into a slot or tray `used` bytes lie, in its use of that number.
 *
 * On some processors a line is several times dearer to write while a reader still has it in its
 * nearest caches. Many members push each other's lines out; with few, the data wanders through the
 * slot instead. Each new page costs a fault, so it wanders further only as the arena proves busy.
 */
static inline size_t arena_wander(const Arena *arena, size_t use, size_t used)
{
    const int span_bits = 64 - __builtin_clzll(used - 1);
    const size_t stops = (size_t)1 << (63 - __builtin_clzll(use / LAPS_A_STOP + 1));
    return used > KIB ? (use & (stops - 1)) << span_bits & arena->wander_mask : 0;
}

/* The common slots are those of the member after the last. */
static inline char *arena_slot(const Arena *arena, int owner, uint32_t piece, size_t used)
{
    const size_t slot = (size_t)owner * ARENA_DEPTH + arena_place(arena, piece);
    return arena->slots + slot * arena->slot_bytes +
           arena_wander(arena, (arena->turn + piece) / ARENA_DEPTH, used);
}

/* Every other time that a tray is used, data goes in the reader's and not the writer's. So a member
 * writes the lines that it read last, which saves taking them from another cache. */
static inline bool arena_swaps_trays(const Arena *arena, uint32_t piece)
{
    return (arena->turn + piece) & arena->tray_count;
}

static inline char *arena_tray(const Arena *arena, int owner, uint32_t piece, size_t used)
{
    const uint32_t count = arena->tray_count, number = arena->turn + piece;
    const size_t tray = (size_t)owner * count + (number & (count - 1));
    return arena->trays + tray * arena->slot_bytes +
           (arena->wander_mask ? arena_wander(arena, number / count / 2, used) : 0);
}

static inline bool arena_is_read_up_to(Arena *arena, Position position)
{
    return !is_before(arena->all_read_up_to, position) || arena_all_have_read(arena, position);
}

/* Whether this member may fill the note and the slot for a piece. */
static inline bool arena_has_room(Arena *arena, uint32_t piece)
{
    return arena_is_read_up_to(arena, arena->free_from[arena_place(arena, piece)]);
}

/* Whether it may fill anybody's tray. A brief turn proves that all are done with earlier ones, and
 * has itself used at most the tray before this turn's first. */
static inline bool arena_has_trays(Arena *arena, uint32_t piece)
{
    if (piece == 0 && arena->was_brief)
        return true;
    const uint32_t pieces = piece < arena->tray_count ? 0 : piece - arena->tray_count + 1;
    return arena_is_read_up_to(arena, position_of(arena->turn, pieces));
}

static inline void arena_post(Arena *arena, uint32_t piece, uint64_t head)
{
    Note *note = arena_note(arena, arena->rank, piece);
    const Position end = position_of(arena->turn, piece + 1);
    note->head = head;
    /* Release: the piece is written before anybody sees that it is there. */
    atomic_store_explicit(&note->end, end, memory_order_release);
    arena->free_from[arena_place(arena, piece)] = end;
}

static inline bool arena_has_posted(const Arena *arena, int writer, uint32_t piece)
{
    /* Acquire: pairs with the release in arena_post. */
    return atomic_load_explicit(&arena_note(arena, writer, piece)->end, memory_order_acquire) ==
           position_of(arena->turn, piece + 1);
}

/* Every reader notes how long a common slot is taken, since it may be the next to write there. */
static inline void arena_track_common(Arena *arena, uint32_t piece)
{
    arena->free_from[arena_place(arena, piece)] = position_of(arena->turn, piece + 1);
}

/* After a mismatch this member does not know which common slots the other call's writer has used.
 * So it treats all of them as taken until every member has finished the turn. */
static inline void arena_yield_common(Arena *arena)
{
    for (int place = 0; place < ARENA_DEPTH; place++)
        arena->free_from[place] = position_of(arena->turn + 1, 0);
}

static inline void arena_announce_read(const Arena *arena, uint32_t pieces)
{
    /* Release: the pieces are read before their writers fill the same places again. */
    atomic_store_explicit(&arena->boards[arena->rank].read_up_to, position_of(arena->turn, pieces),
                          memory_order_release);
}

/* Members that have posted in this turn are done with the last, which saves a look at the boards.
 */
static inline void arena_end_turn(Arena *arena, bool has_heard_from_all, bool had_one_piece)
{
    arena->was_brief = has_heard_from_all && had_one_piece;
    if (has_heard_from_all && is_before(arena->all_read_up_to, position_of(arena->turn, 0)))
        arena->all_read_up_to = position_of(arena->turn, 0);
    arena->turn++;
    /* The announcement releases it. */
    atomic_store_explicit(&arena->boards[arena->rank].turns_taken, arena->turns_taken,
                          memory_order_relaxed);
    arena_announce_read(arena, 0);
}

#endif
