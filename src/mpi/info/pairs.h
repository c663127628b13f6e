/* Keys and their values, in the order in which the keys were first set. Each call takes logarithmic
 * time, however many keys there are and in whatever order they are deleted. */
#ifndef SLUICE_MPIR_PAIRS_H
#define SLUICE_MPIR_PAIRS_H

#include <stddef.h>

typedef struct MPIR_Pair {
    struct MPIR_Pair *next_in_bucket;
    char *value; /* from malloc; it is freed with the pair */
    size_t slot;
    char key[];
} MPIR_Pair;

/* All zeros is an empty one. */
typedef struct MPIR_Pairs {
    int count;
    /* The three arrays have the same capacity, and are one allocation. */
    MPIR_Pair **slots;   /* in order, with NULL where one was deleted */
    MPIR_Pair **buckets; /* by the hash of the key */
    int *tallies;        /* a Fenwick tree that counts the slots which are not NULL */
    size_t slots_used, capacity;
} MPIR_Pairs;

/* NULL if the key is not there. */
MPIR_Pair *MPIR_Pairs_find(const MPIR_Pairs *pairs, const char *key);
/* `n` is from 0 to count - 1. */
MPIR_Pair *MPIR_Pairs_nth(const MPIR_Pairs *pairs, int n);
/* Adds a key that is not there, without a value. Returns NULL if memory has run out. */
MPIR_Pair *MPIR_Pairs_append(MPIR_Pairs *pairs, const char *key);
void MPIR_Pairs_delete(MPIR_Pairs *pairs, MPIR_Pair *pair);
void MPIR_Pairs_free(MPIR_Pairs *pairs);

#endif
