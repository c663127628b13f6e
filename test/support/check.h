/* Assertions and seeded random numbers for tests. A failed check ends the process, and so the job.
 */
#ifndef SLUICE_TEST_CHECK_H
#define SLUICE_TEST_CHECK_H

#include <mpi.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define FAIL(...)                                       \
    do {                                                \
        fprintf(stderr, "%s:%d: ", __FILE__, __LINE__); \
        fprintf(stderr, __VA_ARGS__);                   \
        fputc('\n', stderr);                            \
        exit(1);                                        \
    } while (0)

#define CHECK(condition)                    \
    do {                                    \
        if (!(condition))                   \
            FAIL("not so: %s", #condition); \
    } while (0)

#define CHECK_EQ(got, wanted)                                                   \
    do {                                                                        \
        const long long got_ = (long long)(got), wanted_ = (long long)(wanted); \
        if (got_ != wanted_)                                                    \
            FAIL("%s is %lld, not %lld", #got, got_, wanted_);                  \
    } while (0)

/* `call` must return an error of that class, whose message contains `words`. */
#define CHECK_ERROR(call, error_class, words)                                             \
    do {                                                                                  \
        char text_[MPI_MAX_ERROR_STRING];                                                 \
        int class_, length_;                                                              \
        const int code_ = (call);                                                         \
        MPI_Error_class(code_, &class_);                                                  \
        MPI_Error_string(code_, text_, &length_);                                         \
        if (class_ != (error_class) || !strstr(text_, words))                             \
            FAIL("%s gave class %d, \"%s\"; wanted %s with \"%s\"", #call, class_, text_, \
                 #error_class, words);                                                    \
    } while (0)

#define COUNT_OF(array) ((int)(sizeof(array) / sizeof *(array)))

static inline int world_rank(void)
{
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    return rank;
}

static inline int world_size(void)
{
    int size;
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    return size;
}

/* Zeroed memory, or the end of the test. */
static inline void *allocate(size_t bytes)
{
    void *memory = calloc(1, bytes ? bytes : 1);
    CHECK(memory != NULL);
    return memory;
}

/* SplitMix64, by Steele, Lea and Flood: any state is a good seed. */
static inline uint64_t random_next(uint64_t *state)
{
    uint64_t z = *state += 0x9e3779b97f4a7c15;
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
    z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
    return z ^ (z >> 31);
}

static inline int random_below(uint64_t *state, int bound)
{
    return (int)(random_next(state) % (uint64_t)bound);
}

#endif
