/* 64-bit digests that every process computes alike. Each call folds more into `digest`. */
#ifndef SLUICE_HASH_H
#define SLUICE_HASH_H

#include <stdint.h>

#define HASH_START UINT64_C(0)

/* One step of SplitMix64, by Steele, Lea and Flood. */
static inline uint64_t hash_number(uint64_t digest, uint64_t number)
{
    uint64_t z = (digest ^ number) + 0x9e3779b97f4a7c15;
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
    z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
    return z ^ (z >> 31);
}

static inline uint64_t hash_string(uint64_t digest, const char *string)
{
    do
        digest = hash_number(digest, (unsigned char)*string);
    while (*string++);
    return digest;
}

#endif
