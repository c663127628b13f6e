/* Arenas: the shared memory through which a team on one node runs its exchanges.
 *
 * The rules:
 *  - Each exchange has a turn. Turns are numbered in the order in which their collectives were
 *    started, which is the same on every member.
 *  - In a turn a member posts its data as one or more pieces. Each piece has a header of one cache
 *    line, which holds the data if it is short, and otherwise says where in the arena it is.
 *  - Every member posts at least one header in every turn, even if it has no data. So a member
 *    that waits for another in a different collective finds that out.
 *  - A position names a piece of a turn. Each member publishes the position up to which it has
 *    read, and memory is used again only when all have read past what it held. Until memory runs
 *    out, a writer does not wait for its readers.
 *  - Only its member writes a header or a Progress.
 *
 *     | a Progress each | two shared counts | ARENA_DEPTH headers each |
 *     | a ring each | the common ring | two swap buffers each |
 *
 * ring.h and room.h say which data goes where. Pages are not touched until they are needed,
 * and then first by a member, so they lie near it. */
#ifndef SLUICE_COLL_ARENA_H
#define SLUICE_COLL_ARENA_H

#include <stdalign.h>
#include <stdatomic.h>

#include "mpi/coll/blocks.h"
#include "mpi/coll/ring.h"
#include "mpi/coll/stamp.h"
#include "mpi/coll/team.h"

enum {
    /* How many turns a writer may be ahead. When 12 ranks share 2 CPUs, this many short turns take
     * as long as a round of context switches. */
    ARENA_DEPTH = 128,
    HEADER_RUN = 8, /* so many headers of one member lie together */
    INLINE_BYTES = 48,
    PIECE_BYTES = 128 * KIB,
    LEAST_CELL_BYTES = 256, /* a piece has room for at least this much for each member */
    SWAP_BUFFERS = 2
};

/* Where the data of a piece is. Reader r finds its cell at `offset + r * stride` in the arena. */
typedef struct Cells {
    size_t offset, stride;
} Cells;

typedef struct Header {
    alignas(CACHE_LINE) _Atomic Position end; /* the position after its piece */
    uint64_t label;
    union {
        char bytes[INLINE_BYTES];
        Cells cells;
    };
} Header;

/* A label has the writer's stamp, and the length of its whole block. */
static inline uint64_t label_of(Stamp stamp, size_t length)
{
    return length << STAMP_BITS | stamp;
}

static inline Stamp label_stamp(uint64_t label)
{
    return label % (1 << STAMP_BITS);
}

static inline size_t label_length(uint64_t label)
{
    return label >> STAMP_BITS;
}

typedef struct Progress {
    alignas(CACHE_LINE) _Atomic Position read_up_to;
    _Atomic uint32_t turns_taken;  /* as of the end of its last turn */
    _Atomic uint64_t call_settled; /* the last for which it has used `calls_kept` */

    /* Only on a crowded node. These change seldom, and order nothing. */
    alignas(CACHE_LINE) _Atomic int cpu; /* where it last waited */
    _Atomic bool lacks_room;             /* it cannot post until others have read more */
} Progress;

/* What one member knows of another. */
typedef struct Member {
    int peer;             /* the device's id for it */
    size_t length;        /* of its block, in the turn that is being read */
    char *cell;           /* its data for this member, in the piece that is being read */
    size_t next_offset;   /* where the next piece in its ring is likely to start */
    MPID_Handoff handoff; /* for writing to it; in a member's own entry, to all */
} Member;

/* For the performance variables. */
typedef struct Arena_counts {
    uint64_t turns;
    uint64_t lines_read; /* other members' headers and Progress */
    uint64_t widest;     /* the most members of any arena */
} Arena_counts;

/* One member's view of an arena. */
typedef struct Arena {
    char *memory;
    Progress *progress;
    _Atomic uint64_t *claims;     /* of the common ring, by all members */
    _Atomic uint64_t *calls_kept; /* in the next line: see gpu.c */
    Header *headers;
    const MPID_Comm *comm;
    const Team *team; /* like `comm`, it may be gone once the arena is left */
    int size, rank;
    bool is_crowded;        /* the node has more ranks than CPUs; all members agree on that */
    bool has_large_buffers; /* see lay_out in arena.c */

    uint32_t turn;           /* the first that has not ended here; only that one is read */
    uint32_t posting_turn;   /* the first whose pieces are not all posted */
    uint32_t turns_taken;    /* by the collectives that have been started */
    int death;               /* of a member; from then on every turn fails with it */
    Position all_read_up_to; /* as far as this member knows */
    uint64_t claims_seen;    /* those whose pieces this member has written or read */
    bool was_in_step;        /* see arena_end_turn */
    Arena_counts counts;

    /* The turns of nonblocking and persistent collectives, in order: see request.c. */
    MPID_Link unfinished, unposted;
    MPID_Hook hook; /* runs those; or, once the arena is left, frees it */

    size_t swap_start, swap_bytes; /* the offset of the first swap buffer, and the size of each */
    MPID_Link link;                /* in the list of those that this process has not left */
    uint64_t key;
    bool is_of_world_model;
    bool is_counted; /* against the process's limit */

    Position header_free_from[ARENA_DEPTH];
    Ring own_ring, common_ring;
    Member members[];
} Arena;

/* ---- Making and freeing ----
 * These need MPID_Lock. */

/* The team's leader makes an arena, and the others join it by its key. NULL if that fails. */
Arena *arena_make(const Team *team);
Arena *arena_join(const Team *team, uint64_t key);
/* Counts it among the process's arenas, for as long as the process has it mapped. */
void arena_count(Arena *arena);
int arenas_counted(void);
/* Of all arenas that the process has had. */
Arena_counts arenas_sum_counts(void);
/* Needs no other member, and accepts NULL. The leader frees the memory once all are done. */
void arena_leave(Arena *arena);
/* Says that all are done with the world model's arenas, even if their turns are out of step. */
void arena_end_world(void);
/* Waits until each arena that this process has left is freed, or has lost a member. */
int arena_wait_for_retired(void);

/* ---- Turns ---- */

/* Returns the number of a new turn. */
static inline uint32_t arena_take_turn(Arena *arena)
{
    return arena->turns_taken++;
}

/* Publishes that this member has read so many pieces of the current turn. */
static inline void arena_publish_read(const Arena *arena, uint32_t pieces)
{
    /* Release: the pieces are read before their writers use the same memory again. */
    atomic_store_explicit(&arena->progress[arena->rank].read_up_to,
                          position_of(arena->turn, pieces), memory_order_release);
}

/* A blocking collective posts only when its earlier turns have ended. So a member that has read a
 * header of one from all others knows that all are done with those, without reading their Progress.
 * If each also had just one piece, the members are "in step", which frees a swap buffer. */
static inline void arena_end_turn(Arena *arena, bool has_heard_from_all, bool had_one_piece)
{
    arena->was_in_step = has_heard_from_all && had_one_piece;
    if (has_heard_from_all && is_before(arena->all_read_up_to, position_of(arena->turn, 0)))
        arena->all_read_up_to = position_of(arena->turn, 0);
    if (arena->posting_turn == arena->turn)
        arena->posting_turn++;
    arena->turn++;
    arena->counts.turns++;
    /* Relaxed: arena_publish_read releases it. */
    atomic_store_explicit(&arena->progress[arena->rank].turns_taken, arena->turns_taken,
                          memory_order_relaxed);
    arena_publish_read(arena, 0);
}

bool arena_find_death(Arena *arena);

/* For a member that would have to wait. It sets `death`. */
static inline bool arena_has_lost_member(Arena *arena)
{
    return UNLIKELY(MPID_Any_peer_has_failed()) && arena_find_death(arena);
}

/* Ends the current turn, and returns `death`. The others are not told: they find the death too. */
int arena_fail_turn(Arena *arena);

/* ---- Waking members that sleep ---- */

static inline void arena_wake(const Arena *arena, int member)
{
    if (member != arena->rank)
        MPID_Wake(arena->comm, team_rank_in_comm(arena->team, member));
}

static inline void arena_wake_all(const Arena *arena)
{
    if (arena->team->is_whole_node)
        MPID_Wake(arena->comm, MPID_ANY_SOURCE);
    else
        for (int member = 0; member < arena->size; member++)
            arena_wake(arena, member);
}

/* The rest are for a crowded node. */
static inline void arena_say_lacks_room(const Arena *arena, bool lacks_room)
{
    _Atomic bool *flag = &arena->progress[arena->rank].lacks_room;
    if (atomic_load_explicit(flag, memory_order_relaxed) != lacks_room)
        atomic_store_explicit(flag, lacks_room, memory_order_relaxed);
}

/* Whether all members on this one's CPU have posted. If all wait for all, it should then spin: the
 * device would yield at once, although the others on this CPU are only waiting too. */
bool arena_is_last_on_cpu(Arena *arena);
/* Wakes those that lack room. */
void arena_wake_writers(const Arena *arena);
/* After a blocking turn, wakes those that have not posted in the next one. */
void arena_wake_those_behind(const Arena *arena);

/* ---- Free memory ---- */

/* Reads every member's Progress. */
bool arena_check_progress(Arena *arena, Position position);

/* Whether all members have read up to there. If so, their reads happened before. */
static inline bool arena_is_read_up_to(Arena *arena, Position position)
{
    return !is_before(arena->all_read_up_to, position) || arena_check_progress(arena, position);
}

/* Whether the piece that starts at `now` may be written at an offset from ring_offset_for. */
static inline bool arena_ring_has_room(Arena *arena, const Ring *ring, size_t offset, size_t bytes,
                                       Position now)
{
    return arena_is_read_up_to(arena,
                               ring_free_from(ring, offset, bytes, arena->all_read_up_to, now));
}

/* Whether this member may write a piece of the current turn in anybody's swap buffer. The pieces
 * alternate between the two buffers. A turn that was in step has used only the other one. */
static inline bool arena_has_swap_room(Arena *arena, uint32_t piece)
{
    if (piece == 0 && arena->was_in_step)
        return true;
    const uint32_t pieces = piece < SWAP_BUFFERS ? 0 : piece - SWAP_BUFFERS + 1;
    return arena_is_read_up_to(arena, position_of(arena->turn, pieces));
}

/* Whether this member may write the common ring in the current turn. It may not if it has missed
 * another root's pieces, now or earlier, which happens only when calls are mismatched. */
static inline bool arena_claim_common_ring(Arena *arena)
{
    uint64_t seen = arena->claims_seen;
    /* Relaxed: headers and Progress order the data. */
    const bool has_won = atomic_compare_exchange_strong_explicit(
        arena->claims, &seen, seen + 1, memory_order_relaxed, memory_order_relaxed);
    arena->claims_seen += has_won;
    return has_won;
}

/* ---- Headers ---- */

/* The pieces of one turn are spread out, so that they leave the next few turns' headers free. */
static inline unsigned header_index(uint32_t turn, uint32_t piece)
{
    return (turn + 17 * piece) % ARENA_DEPTH;
}

/* All members' headers of one turn lie within a few pages. */
static inline Header *arena_header(const Arena *arena, int writer, uint32_t turn, uint32_t piece)
{
    const unsigned index = header_index(turn, piece);
    const size_t run = (size_t)(index / HEADER_RUN) * (size_t)arena->size + (size_t)writer;
    return &arena->headers[run * HEADER_RUN + index % HEADER_RUN];
}

static inline bool arena_header_is_free(Arena *arena, uint32_t turn, uint32_t piece)
{
    return arena_is_read_up_to(arena, arena->header_free_from[header_index(turn, piece)]);
}

/* The caller has written the data, and the header's `bytes` or `cells`. */
static inline void arena_post(Arena *arena, uint32_t turn, uint32_t piece, uint64_t label)
{
    Header *header = arena_header(arena, arena->rank, turn, piece);
    const Position end = position_of(turn, piece + 1);
    header->label = label;
    /* Release: the piece is written before anybody sees that it is there. */
    atomic_store_explicit(&header->end, end, memory_order_release);
    arena->header_free_from[header_index(turn, piece)] = end;
}

/* A writer that may run ahead takes the line of a later header from its last readers in good time.
 * Otherwise each call would wait for that. */
static inline void arena_prepare_header(const Arena *arena, uint32_t turn)
{
    enum { TURNS_AHEAD = 4 };
    const Position free_from = arena->header_free_from[header_index(turn + TURNS_AHEAD, 0)];
    if (!is_before(arena->all_read_up_to, free_from))
        cpu_prefetch_for_writing(arena_header(arena, arena->rank, turn + TURNS_AHEAD, 0));
}

/* Of the current turn. */
static inline bool arena_has_posted(const Arena *arena, int writer, uint32_t piece)
{
    /* Acquire: pairs with the release in arena_post. */
    return atomic_load_explicit(&arena_header(arena, writer, arena->turn, piece)->end,
                                memory_order_acquire) == position_of(arena->turn, piece + 1);
}

/* A reader fetches short data while it waits for the header, from where it expects it. Then the
 * two leave the writer's cache together, and not one after the other. */
static inline void arena_prefetch(const Arena *arena, size_t offset, size_t bytes)
{
    enum { MOST_BYTES = 512 };
    for (size_t done = 0; bytes <= MOST_BYTES && done < bytes; done += CACHE_LINE)
        __builtin_prefetch(offset_by(arena->memory, (MPI_Aint)(offset + done)));
}

#endif
