/* Where a writer puts a piece that does not fit in its header: in a swap buffer or in a ring. */
#ifndef SLUICE_COLL_ROOM_H
#define SLUICE_COLL_ROOM_H

#include "mpi/coll/pieces.h"

/* When all members wait for each other, none can run ahead. Then two buffers are enough, and unlike
 * a ring they stay in cache. */
static inline bool uses_swap_buffers(const Turn *turn)
{
    const Exchange *exchange = turn->exchange;
    return exchange->from == EVERYBODY && exchange->to == EVERYBODY && !exchange->is_nonblocking;
}

/* Data takes this many spots of a large swap buffer in turn, and then the same ones again. */
enum { SPOTS_A_ROUND = 4 };

/* Where the data lies in a large buffer that has been used `use` times before. After two rounds,
 * data of more than 1 KiB moves on to the next spots, whose lines have left the L2 caches. */
static inline size_t spot_offset(const Arena *arena, uint32_t use, size_t footprint)
{
    const size_t further = footprint > KIB ? use / (2 * SPOTS_A_ROUND) * SPOTS_A_ROUND : 0;
    const int spot_bits = 64 - __builtin_clzll(footprint - 1);
    return (further + use % SPOTS_A_ROUND) << spot_bits & (arena->swap_bytes - 1);
}

/* Every other time that the same memory is used, writer and reader swap cells. So a member writes
 * the lines that it read last, which saves taking them from another cache. */
static inline Cells swap_cells(const Turn *turn, int writer, size_t length, uint32_t piece)
{
    const Arena *arena = turn->arena;
    const uint32_t buffer = (turn->number + piece) % SWAP_BUFFERS;
    const uint32_t use = (turn->number + piece) / SWAP_BUFFERS;
    size_t first = arena->swap_start + buffer * arena->swap_bytes;
    /* Members that share a CPU share its caches too, and had better stay in those. */
    const bool has_spots = arena->has_large_buffers && !arena->is_crowded;
    if (has_spots)
        first += spot_offset(arena, use, footprint_of(turn, length));
    const size_t per_member = SWAP_BUFFERS * arena->swap_bytes, stride = stride_of(turn, length);
    const bool swaps = (has_spots ? use / SPOTS_A_ROUND : use) % 2;
    if (swaps && turn->exchange->is_personal)
        return (Cells){first + stride * (size_t)writer, per_member};
    const int owner = swaps && arena->size == 2 ? 1 - writer : writer;
    return (Cells){first + per_member * (size_t)owner, stride};
}

/* For a writer whose blocks have that length. A root that posts ahead has not seen what earlier
 * roots have put in the common ring. A few lines are not worth a claim, which may move one more. */
static inline bool wants_common_ring(const Turn *turn, size_t length)
{
    enum { FEW_LINES_BYTES = 8 * CACHE_LINE };
    const Exchange *exchange = turn->exchange;
    const size_t cells = exchange->is_personal ? (size_t)turn->arena->size : 1;
    return has_one_writer(exchange) && !exchange->is_nonblocking &&
           length * cells > FEW_LINES_BYTES;
}

static inline Ring *choose_ring(const Turn *turn)
{
    Arena *arena = turn->arena;
    const bool has_common = wants_common_ring(turn, turn->length) && arena_claim_common_ring(arena);
    return has_common ? &arena->common_ring : &arena->own_ring;
}

/* A root that runs far ahead of readers on its own CPU pushes its first pieces out of the L2 cache.
 * With a fast L3 cache, that is cheaper than the context switches of making the root wait. */
static inline size_t ring_depth(const Turn *turn)
{
    const bool holds_back = turn->to_post > 1 && has_one_writer(turn->exchange) &&
                            turn->arena->is_crowded && !MPID_Has_fast_l3();
    return holds_back ? 2 : ARENA_DEPTH;
}

static inline bool has_room(const Turn *turn)
{
    Arena *arena = turn->arena;
    const size_t footprint = footprint_of(turn, turn->length);
    if (!arena_header_is_free(arena, turn->number, turn->posted))
        return false;
    if (footprint <= INLINE_BYTES)
        return true;
    if (uses_swap_buffers(turn))
        return arena_has_swap_room(arena, turn->posted);
    const size_t depth = ring_depth(turn), offset = ring_offset_for(turn->ring, footprint, depth);
    return arena_ring_has_room(arena, turn->ring, offset, footprint,
                               position_of(turn->number, turn->posted)) ||
           ring_extend(turn->ring, footprint, depth);
}

/* Takes that room for the next piece. */
static inline Cells take_room(const Turn *turn)
{
    if (uses_swap_buffers(turn))
        return swap_cells(turn, turn->arena->rank, turn->length, turn->posted);
    Ring *ring = turn->ring;
    const size_t bytes = footprint_of(turn, turn->length),
                 offset = ring_offset_for(ring, bytes, ring_depth(turn));
    ring_record(ring, offset, bytes, position_of(turn->number, turn->posted + 1));
    return (Cells){ring->start + offset, stride_of(turn, turn->length)};
}

#endif
