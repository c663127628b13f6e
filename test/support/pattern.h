/* Buffers whose every byte tells which message it belongs to, and where. */
#ifndef SLUICE_TEST_PATTERN_H
#define SLUICE_TEST_PATTERN_H

#include "support/check.h"

static inline unsigned char pattern_byte(unsigned id, size_t place)
{
    return (unsigned char)(((uint32_t)place * 2654435761U + id * 2246822519U) >> 24);
}

static inline void pattern_fill(void *buffer, size_t length, unsigned id)
{
    for (size_t i = 0; i < length; i++)
        ((unsigned char *)buffer)[i] = pattern_byte(id, i);
}

static inline void pattern_check(const void *buffer, size_t length, unsigned id)
{
    for (size_t i = 0; i < length; i++)
        if (((const unsigned char *)buffer)[i] != pattern_byte(id, i))
            FAIL("byte %zu of %zu in message %u is wrong", i, length, id);
}

static inline int bytes_in(const MPI_Status *status)
{
    int count;
    MPI_Get_count(status, MPI_BYTE, &count);
    return count;
}

#endif
