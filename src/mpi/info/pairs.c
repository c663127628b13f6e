#include "mpi/info/pairs.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "util/list.h"

static int compare_keys(const void *a, const void *b)
{
    return strcmp(a, b);
}

MPIR_Pair *MPIR_Pairs_find(const MPIR_Pairs *pairs, const char *key)
{
    char *const *node = tfind(key, &pairs->keys, compare_keys);
    return node ? CONTAINER_OF(*node, MPIR_Pair, key) : NULL;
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
    pair->slot = pairs->slots_used++;
    pairs->slots[pair->slot] = pair;
    tally(pairs, pair->slot, 1);
}

/* Moves the pairs, without the gaps, to slots of which at least half stay free. */
static bool make_room(MPIR_Pairs *pairs)
{
    MPIR_Pairs moved = {.keys = pairs->keys, .capacity = 8};
    while (moved.capacity < 2 * (size_t)pairs->count)
        moved.capacity *= 2;
    moved.slots = calloc(moved.capacity, sizeof(MPIR_Pair *) + sizeof *moved.tallies);
    if (!moved.slots)
        return false;
    moved.tallies = (int *)(moved.slots + moved.capacity);
    for (size_t slot = 0; slot < pairs->slots_used; slot++)
        if (pairs->slots[slot])
            put_last(&moved, pairs->slots[slot]);
    free((void *)pairs->slots);
    *pairs = moved;
    return true;
}

MPIR_Pair *MPIR_Pairs_append(MPIR_Pairs *pairs, const char *key)
{
    if (pairs->slots_used == pairs->capacity && !make_room(pairs))
        return NULL;
    const size_t size = strlen(key) + 1;
    MPIR_Pair *pair = calloc(1, sizeof *pair + size);
    if (!pair || !tsearch(memcpy(pair->key, key, size), &pairs->keys, compare_keys)) {
        free(pair);
        return NULL;
    }
    put_last(pairs, pair);
    return pair;
}

static void free_pair_of(void *key)
{
    MPIR_Pair *pair = CONTAINER_OF(key, MPIR_Pair, key);
    free(pair->value);
    free(pair);
}

void MPIR_Pairs_delete(MPIR_Pairs *pairs, MPIR_Pair *pair)
{
    tdelete(pair->key, &pairs->keys, compare_keys);
    pairs->slots[pair->slot] = NULL;
    tally(pairs, pair->slot, -1);
    free_pair_of(pair->key);
}

void MPIR_Pairs_free(MPIR_Pairs *pairs)
{
    tdestroy(pairs->keys, free_pair_of);
    free((void *)pairs->slots);
}
