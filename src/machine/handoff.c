#include "machine/handoff.h"

#include <stdatomic.h>

#include "machine/copy.h"
#include "util/basics.h"

/* Times are scaled to those of a whole trial; the wait for the first line is worth LATENCY_BYTES.
 */
enum { LEAST_BYTES = KIB + 1, TRIAL_BYTES = 4 * KIB, LATENCY_BYTES = 4 * KIB };
/* A trial of plain stores costs most when they lose, so then trials are further apart. */
enum { CACHED_RUN = 512 * KIB, BYPASSING_RUN = 2 * MIB };
enum { MEMORY_TRIALS = 8, TRIALS_IN_MEAN = 8, MOST_SLOWDOWN = 5 };

unsigned handoff_bypass_percent;

/* The way through memory is the same to all readers, so the best of its first trials will do. */
static uint64_t bypassing_ns = UINT32_MAX;
static int memory_trials;

static uint64_t time_of(void (*copy)(void *, const void *, size_t), void *to, const void *from,
                        size_t length)
{
    /* Both fences order nothing that matters: they wait until earlier stores are done. */
    atomic_thread_fence(memory_order_seq_cst);
    const uint64_t start = clock_now_ns();
    copy(to, from, length);
    atomic_thread_fence(memory_order_seq_cst);
    return (clock_now_ns() - start) * (LATENCY_BYTES + TRIAL_BYTES) / (LATENCY_BYTES + length);
}

/* A trial shows only what the writer pays. On AMD, several readers pay more between dies too. */
static uint64_t bypass_percent(const handoff *way)
{
    const bool bypasses_sooner = way->has_several_readers && cpu_is_amd();
    return bypasses_sooner ? handoff_bypass_percent * 2 / 3 : handoff_bypass_percent;
}

/* Copies the bytes, too. No one trial may decide: it can meet an interrupt, a page fault, or
 * lines that the reader no longer holds. */
OUT_OF_LINE static void hold_trial(handoff *way, void *to, const void *from, size_t length)
{
    _Alignas(CACHE_LINE) char nearby[TRIAL_BYTES];
    memcpy(nearby, from, length);
    const uint64_t cached = time_of(copy_over_readers, to, nearby, length);
    if (memory_trials < MEMORY_TRIALS) {
        memory_trials++;
        bypassing_ns = size_min(bypassing_ns, time_of(copy_past_cache, to, nearby, length));
    }
    way->cached_ns -= way->cached_ns / TRIALS_IN_MEAN;
    way->cached_ns += size_min(cached, MOST_SLOWDOWN * bypassing_ns) / TRIALS_IN_MEAN;
    way->bypasses_cache = 100 * (uint64_t)way->cached_ns >= bypass_percent(way) * bypassing_ns;
    way->until_trial = way->bypasses_cache ? BYPASSING_RUN : CACHED_RUN;
}

void handoff_copy(handoff *way, void *to, const void *from, size_t length)
{
    if (length < LEAST_BYTES) {
        copy_bytes(to, from, length);
        return;
    }
    size_t done = 0;
    if (UNLIKELY(way->until_trial == 0)) {
        done = size_min(length, TRIAL_BYTES);
        hold_trial(way, to, from, done);
    }
    way->until_trial -= size_min(way->until_trial, length);
    if (way->bypasses_cache)
        copy_past_cache((char *)to + done, (const char *)from + done, length - done);
    else
        copy_over_readers((char *)to + done, (const char *)from + done, length - done);
}

void handoff_prepare(const handoff *way, void *to, size_t length)
{
    for (size_t done = 0; !way->bypasses_cache && done < length; done += CACHE_LINE)
#ifdef __x86_64__
        /* Without an option for it, the compiler would prefetch only for reading. */
        __asm__("prefetchw %0" : : "m"(((char *)to)[done]));
#else
        __builtin_prefetch((char *)to + done, 1);
#endif
}

bool handoff_likes_cold_lines(void)
{
    return cpu_is_amd();
}
