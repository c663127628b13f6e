/* The trial for distance follows the cores as they move, however short the first messages were.
 * The copies here take no real time: they move a pretended clock on. */
// test: abis=mpich sources=machine/handoff.c,machine/profile.c
#include "machine/handoff.h"

#include <time.h>

#include "../support/check.h"
#include "machine/copy.h"

/* Nanoseconds for 1 KiB. Stores past the cache seem fast for as long as buffers take them. */
enum { NEAR = 30, FAR = 400, PAST_CACHE = 100, BUFFERED = 20, BUFFERED_BYTES = 2048 };
enum { LONGEST = 32768, BYTES_TO_SETTLE = 64 << 20 };

static long pretended_ns, plain_cost;

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): glibc's are reserved. */
int clock_gettime(clockid_t clock, struct timespec *time)
{
    (void)clock;
    *time = (struct timespec){pretended_ns / 1000000000, pretended_ns % 1000000000};
    return 0;
}

static void copy_at_cost(void *to, const void *from, size_t length, long cost)
{
    memcpy(to, from, length);
    pretended_ns += cost * (long)length / 1024;
}

void copy_long(void *to, const void *from, size_t length)
{
    copy_at_cost(to, from, length, NEAR);
}

void copy_over_readers(void *to, const void *from, size_t length)
{
    copy_at_cost(to, from, length, plain_cost);
}

void copy_past_cache(void *to, const void *from, size_t length)
{
    copy_at_cost(to, from, length, length <= BUFFERED_BYTES ? BUFFERED : PAST_CACHE);
}

static bool comes_to_bypass(handoff *reader, long cost, size_t length)
{
    static char from[LONGEST], to[LONGEST];
    plain_cost = cost;
    for (size_t sent = 0; sent < BYTES_TO_SETTLE; sent += length)
        handoff_copy(reader, to, from, length);
    return reader->bypasses_cache;
}

int main(void)
{
    static const size_t lengths[] = {2048, 1100, 4096, LONGEST};
    handoff_bypass_percent = 150;
    handoff reader = {0};
    for (int i = 0; i < COUNT_OF(lengths); i++) {
        CHECK(!comes_to_bypass(&reader, NEAR, lengths[i]));
        CHECK(comes_to_bypass(&reader, FAR, lengths[i]));
    }
    CHECK(!comes_to_bypass(&reader, NEAR, LONGEST));
    return 0;
}
