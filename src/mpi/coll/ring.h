/* The rings of an arena, in which writers put the pieces that do not fit in a header.
 *
 * Each member has a ring that only it writes. The root of a long blocking broadcast or scatter
 * claims the common ring instead, which so stays in cache when the root changes. All members read
 * those pieces, so all know how much of the common ring is taken.
 *
 * Pieces follow each other without a gap. For each sector of a ring, a member remembers the
 * position that all must have read up to before the sector is free again. */
#ifndef SLUICE_COLL_RING_H
#define SLUICE_COLL_RING_H

#include "util/basics.h"

/* Piece p of turn t starts at position t * 2^32 + p. Positions wrap round. */
typedef uint64_t Position;

static inline Position position_of(uint32_t turn, uint32_t piece)
{
    return (Position)turn << 32 | piece;
}

static inline bool is_before(Position a, Position b)
{
    return (int64_t)(a - b) < 0;
}

/* A new page costs its writer and each reader a fault. So on a crowded node the part of a ring that
 * is in use, its reach, starts small, and grows when a writer lacks room. Ranks with a core each
 * use all of it: on Zen 5, two reduced 16 KiB three times as slowly in a ring that stayed in L2. */
enum { RING_SECTORS = 256, FIRST_SECTORS = 8 };

typedef struct Ring {
    size_t start, bytes; /* its offset in the arena, and its size: a power of two */
    int sector_shift;
    size_t reach;
    size_t next; /* the offset in the ring after the last piece */
    Position free_from[RING_SECTORS];
} Ring;

static inline void ring_init(Ring *ring, size_t start, size_t bytes, bool is_crowded)
{
    ring->start = start;
    ring->bytes = bytes;
    ring->reach = is_crowded ? bytes / RING_SECTORS * FIRST_SECTORS : bytes;
    ring->sector_shift = __builtin_ctzll(bytes / RING_SECTORS);
}

/* For an offset in the arena. */
static inline bool ring_has(const Ring *ring, size_t offset)
{
    return offset - ring->start < ring->bytes;
}

/* No piece has been written from here on. */
static inline size_t ring_unused(const Ring *ring)
{
    return ring->reach >> ring->sector_shift << ring->sector_shift;
}

/* Only enough of the ring for `depth` such pieces is ever used, so that short ones stay in cache.
 */
static inline size_t ring_limit(const Ring *ring, size_t bytes, size_t depth)
{
    return size_min(size_round_up(bytes, CACHE_LINE) * depth, ring->bytes);
}

/* The offset in the ring for the next piece. */
static inline size_t ring_offset_for(const Ring *ring, size_t bytes, size_t depth)
{
    const size_t end = size_min(ring_unused(ring), ring_limit(ring, bytes, depth));
    return ring->next + bytes <= end ? ring->next : 0;
}

/* Has the next piece go where none has been. Returns false if that would pass the limit. */
static inline bool ring_extend(Ring *ring, size_t bytes, size_t depth)
{
    const size_t start = ring_unused(ring);
    if (start + bytes > ring_limit(ring, bytes, depth))
        return false;
    ring->next = start;
    ring->reach =
        size_min(start + size_round_up(size_max(start, bytes), (size_t)1 << ring->sector_shift),
                 ring->bytes);
    return true;
}

/* The position from which those bytes are free, but at least `least`. A sector that the last piece
 * has begun is free for the rest of its length. No piece ends after `now`, so a position that seems
 * later is so old that it has wrapped round. */
static inline Position ring_free_from(const Ring *ring, size_t offset, size_t bytes, Position least,
                                      Position now)
{
    const size_t first = offset == 0 ? 0 : ((offset - 1) >> ring->sector_shift) + 1;
    for (size_t sector = first; sector <= (offset + bytes - 1) >> ring->sector_shift; sector++)
        if (is_before(least, ring->free_from[sector]) && !is_before(now, ring->free_from[sector]))
            least = ring->free_from[sector];
    return least;
}

/* Records that a piece which ends at position `end` has been written there. */
static inline void ring_record(Ring *ring, size_t offset, size_t bytes, Position end)
{
    const size_t last = (offset + bytes - 1) >> ring->sector_shift;
    for (size_t sector = offset >> ring->sector_shift; sector <= last; sector++)
        ring->free_from[sector] = end;
    ring->next = size_round_up(offset + bytes, CACHE_LINE);
    ring->reach = size_min(size_max(ring->reach, (last + 1) << ring->sector_shift), ring->bytes);
}

#endif
