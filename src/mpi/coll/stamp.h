/* Stamps: what a rank says of its collective in every message, and in every header of an arena.
 *
 *     | call: 8 | state: 2 | detail: 10 |
 *
 * A reader takes data only if it has the same stamp itself. Only STAMP_SOUND comes with data: a
 * message or header with another state is called a notice. */
#ifndef SLUICE_COLL_STAMP_H
#define SLUICE_COLL_STAMP_H

#include <stddef.h>
#include <stdint.h>

#include "mpi/core/call.h"

typedef uint32_t Stamp;

enum { STAMP_DETAIL_BITS = 10, STAMP_CALL_SHIFT = 12, STAMP_BITS = 20 };
_Static_assert(MPIR_CALL_COUNT <= 1 << (STAMP_BITS - STAMP_CALL_SHIFT), "calls would not fit");

typedef enum Stamp_state {
    STAMP_SOUND,     /* the detail is a digest of what all ranks must pass alike */
    STAMP_FAILED,    /* the detail is the device's class of the error */
    STAMP_MISMATCHED /* the detail is another call, which some rank has made instead of this one */
} Stamp_state;

static inline Stamp stamp_of(MPIR_Coll_call call, Stamp_state state, unsigned detail)
{
    return (Stamp)call << STAMP_CALL_SHIFT | (Stamp)state << STAMP_DETAIL_BITS | detail;
}

/* `serial` counts the communicator's collectives of this form. Multiplying by 2^64 over the golden
 * ratio gives nearby numbers different high bits. */
static inline Stamp stamp_sound(MPIR_Coll_call call, uint64_t serial, int root, size_t bytes)
{
    const uint64_t digest = (serial + (bytes << 20) + ((uint64_t)root << 40)) * 0x9e3779b97f4a7c15;
    return stamp_of(call, STAMP_SOUND, (unsigned)(digest >> (64 - STAMP_DETAIL_BITS)));
}

static inline MPIR_Coll_call stamp_call(Stamp stamp)
{
    return (MPIR_Coll_call)(stamp >> STAMP_CALL_SHIFT);
}

static inline Stamp_state stamp_state(Stamp stamp)
{
    return (Stamp_state)(stamp % (1 << STAMP_CALL_SHIFT) >> STAMP_DETAIL_BITS);
}

/* A collective may take several turns in an arena, and a mismatch may have left its members some
 * turns apart. So each of its exchanges has another digest. Applying this twice undoes it. */
static inline Stamp stamp_of_step(Stamp stamp, unsigned ordinal)
{
    return stamp_state(stamp) == STAMP_SOUND ? stamp ^ ordinal : stamp;
}

static inline unsigned stamp_detail(Stamp stamp)
{
    return stamp % (1 << STAMP_DETAIL_BITS);
}

#endif
