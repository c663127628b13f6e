#include "mpi/info/pairs.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "util/hash.h"

static MPIR_Pair **bucket_of(const MPIR_Pairs *pairs, const char *key)
{
    return &pairs->buckets[hash_string(HASH_START, key) & (pairs->capacity - 1)];
}

MPIR_Pair *MPIR_Pairs_find(const MPIR_Pairs *pairs, const char *key)
{
    MPIR_Pair *pair = pairs->count > 0 ? *bucket_of(pairs, key) : NULL;
    while (pair && strcmp(pair->key, key) != 0)
        pair = pair->next_in_bucket;
    return pair;
}

/* tallies[i] counts the slots just before slot i, as many as the lowest set bit of i says. */
static void tally(MPIR_Pairs *pairs, size_t slot, int change)
{
    for (size_t i = slot + 1; i < pairs->capacity; i += i & -i)
        pairs->tallies[i] += change;
    pairs->count += change;
}

/* Skips the most slots that hold no more than n pairs. The capacity is a power of two. */
MPIR_Pair *MPIR_Pairs_nth(const MPIR_Pairs *pairs, int n)
{
    size_t slot = 0;
    for (size_t step = pairs->capacity / 2; step > 0; step /= 2)
        if (pairs->tallies[slot + step] <= n) {
            slot += step;
            n -= pairs->tallies[slot];
        }
    return pairs->slots[slot];
}

static void put_last(MPIR_Pairs *pairs, MPIR_Pair *pair)
{
    MPIR_Pair **bucket = bucket_of(pairs, pair->key);
    pair->next_in_bucket = *bucket;
    *bucket = pair;
    pair->slot = pairs->slots_used++;
    pairs->slots[pair->slot] = pair;
    tally(pairs, pair->slot, 1);
}

/* Moves the pairs, without the gaps, to slots of which at least half stay free. */
static bool make_room(MPIR_Pairs *pairs)
{
    size_t capacity = 8;
    while (capacity < 2 * (size_t)pairs->count)
        capacity *= 2;
    MPIR_Pair **slots = calloc(capacity, 2 * sizeof(MPIR_Pair *) + sizeof *pairs->tallies);
    if (!slots)
        return false;
    const MPIR_Pairs old = *pairs;
    *pairs = (MPIR_Pairs){.slots = slots,
                          .buckets = slots + capacity,
                          .tallies = (int *)(slots + 2 * capacity),
                          .capacity = capacity};
    for (size_t slot = 0; slot < old.slots_used; slot++)
        if (old.slots[slot])
            put_last(pairs, old.slots[slot]);
    free((void *)old.slots);
    return true;
}

MPIR_Pair *MPIR_Pairs_append(MPIR_Pairs *pairs, const char *key)
{
    if (pairs->slots_used == pairs->capacity && !make_room(pairs))
        return NULL;
    const size_t size = strlen(key) + 1;
    MPIR_Pair *pair = calloc(1, sizeof *pair + size);
    if (pair) {
        memcpy(pair->key, key, size);
        put_last(pairs, pair);
    }
    return pair;
}

static void free_pair(MPIR_Pair *pair)
{
    free(pair->value);
    free(pair);
}

void MPIR_Pairs_delete(MPIR_Pairs *pairs, MPIR_Pair *pair)
{
    MPIR_Pair **place = bucket_of(pairs, pair->key);
    while (*place != pair)
        place = &(*place)->next_in_bucket;
    *place = pair->next_in_bucket;
    pairs->slots[pair->slot] = NULL;
    tally(pairs, pair->slot, -1);
    free_pair(pair);
}

void MPIR_Pairs_free(MPIR_Pairs *pairs)
{
    for (size_t slot = 0; slot < pairs->slots_used; slot++)
        if (pairs->slots[slot])
            free_pair(pairs->slots[slot]);
    free((void *)pairs->slots);
}
