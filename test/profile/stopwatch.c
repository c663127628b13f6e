/* The profile's clock keeps close to the system's, reads that seldom, and outlives jumps of the
 * cycle counter. Both are pretended here. */
// test: abis=mpich sources=util/text.c
#include "mpi/profile/stopwatch.h"

#undef COUNT_OF
#include "../support/check.h"

enum { CYCLES_A_NS = 3, STEPS = 200000, CLOSE_NS = 10 };

static uint64_t seed = 1, true_ns = 1000000000, readings;
static stopwatch watch;

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): glibc's are reserved. */
int clock_gettime(clockid_t clock, struct timespec *time)
{
    (void)clock;
    *time = (struct timespec){(time_t)(true_ns / 1000000000), (long)(true_ns % 1000000000)};
    readings++;
    return 0;
}

/* Runs for about a fifth of a second. Returns the largest error. */
static long long run(uint64_t cycles_a_ns, uint64_t offset)
{
    long long worst = 0;
    readings = 0;
    for (int step = 0; step < STEPS; step++) {
        true_ns += (uint64_t)random_below(&seed, step % 10000 ? 2000 : 1000000);
        const uint64_t before = watch.shown_ns;
        const uint64_t shown = stopwatch_read(&watch, true_ns * cycles_a_ns + offset);
        CHECK(shown >= before);
        const long long error = llabs((long long)(shown - true_ns));
        worst = error > worst ? error : worst;
    }
    return worst;
}

int main(void)
{
    CHECK(run(CYCLES_A_NS, 0) < CLOSE_NS);
    CHECK(readings < STEPS / 10);
    static const uint64_t offsets[] = {3000000000, 1000000};
    for (int i = 0; i < COUNT_OF(offsets); i++) {
        run(CYCLES_A_NS, offsets[i]);
        CHECK(run(CYCLES_A_NS, offsets[i]) < CLOSE_NS);
        CHECK(readings < STEPS / 10);
    }
    watch = (stopwatch){0};
    CHECK_EQ(run(0, 0), 0); /* a processor without the counter */
    return 0;
}
