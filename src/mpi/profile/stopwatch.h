/* The clock that times calls. Two readings of the system's would be most of a profile's cost, so
 * on x86 it is read only now and then, and the cycle counter gives the time in between.
 *
 * The counter's rate is learnt again and again. If it jumps, as it may when a virtual machine
 * moves, times are off only until then, and they never go back. */
#ifndef SLUICE_PROFILE_STOPWATCH_H
#define SLUICE_PROFILE_STOPWATCH_H

#include "util/basics.h"

/* How long one reading of the system's clock serves, and over how long a rate is measured. */
enum { LONGEST_SPAN_NS = 100000, LEARNING_NS = 10000000 };

typedef struct reading {
    uint64_t ns, cycles;
} reading;

/* One thread's. It starts as zeroes. */
typedef struct stopwatch {
    reading latest, learnt_at;
    double ns_a_cycle;
    uint64_t span_cycles; /* 0 while the rate is unknown */
    uint64_t shown_ns;
} stopwatch;

static inline uint64_t cycle_count(void)
{
#ifdef __x86_64__
    return __builtin_ia32_rdtsc();
#else
    return 0;
#endif
}

static inline uint64_t stopwatch_set(stopwatch *watch, reading now)
{
    const reading then = watch->learnt_at;
    watch->latest = now;
    if (now.ns - then.ns < LEARNING_NS)
        return now.ns;
    watch->learnt_at = now;
    watch->span_cycles = 0;
    if (then.ns != 0 && now.cycles > then.cycles) {
        watch->ns_a_cycle = (double)(now.ns - then.ns) / (double)(now.cycles - then.cycles);
        watch->span_cycles = (uint64_t)(LONGEST_SPAN_NS / watch->ns_a_cycle);
    }
    return now.ns;
}

/* Takes the cycle count, and gives the time on the scale of clock_now_ns. */
static inline uint64_t stopwatch_read(stopwatch *watch, uint64_t cycles)
{
    const uint64_t since = cycles - watch->latest.cycles;
    const uint64_t ns = since < watch->span_cycles
                            ? watch->latest.ns + (uint64_t)((double)since * watch->ns_a_cycle)
                            : stopwatch_set(watch, (reading){clock_now_ns(), cycles});
    return watch->shown_ns = size_max(watch->shown_ns, ns);
}

#endif
