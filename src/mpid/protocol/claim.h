/* How the two sides of a large message on one node divide its bytes.
 *
 *     | prefix | the sender's ->  |  unclaimed  |  <- the receiver's |
 *                               front          back
 *
 * One shared word holds both ends. It orders nothing: the bytes are ordered by the packets that
 * announce the buffers and report the copies. */
#ifndef SLUICE_CLAIM_H
#define SLUICE_CLAIM_H

#include <stdatomic.h>

#include "util/basics.h"

#define CLAIM_MAX_LENGTH UINT32_MAX

typedef struct claim_range {
    size_t begin, end;
} claim_range;

static inline void claim_open(_Atomic uint64_t *word, size_t front, size_t back)
{
    atomic_store_explicit(word, (uint64_t)back << 32 | front, memory_order_relaxed);
}

/* Both give an empty range, where the ends have met, once nothing is left. */
static inline claim_range claim_front(_Atomic uint64_t *word, size_t most)
{
    uint64_t ends = atomic_load_explicit(word, memory_order_relaxed), length;
    do
        length = size_min((ends >> 32) - (uint32_t)ends, most);
    while (length > 0 && !atomic_compare_exchange_weak(word, &ends, ends + length));
    return (claim_range){(uint32_t)ends, (uint32_t)ends + length};
}

static inline claim_range claim_back(_Atomic uint64_t *word, size_t most)
{
    uint64_t ends = atomic_load_explicit(word, memory_order_relaxed), length;
    do
        length = size_min((ends >> 32) - (uint32_t)ends, most);
    while (length > 0 && !atomic_compare_exchange_weak(word, &ends, ends - (length << 32)));
    return (claim_range){(ends >> 32) - length, ends >> 32};
}

/* Gives back the last bytes that the sender claimed. */
static inline void claim_return_front(_Atomic uint64_t *word, size_t length)
{
    if (length > 0)
        atomic_fetch_sub_explicit(word, length, memory_order_relaxed);
}

#endif
