#include "machine/handoff.h"

#include <stdatomic.h>

#include "machine/copy.h"
#include "machine/profile.h"
#include "util/basics.h"

/* Between distant cores, bypassing the cache still halves the time of messages of 1 to 4 KiB. */
enum { LEAST_BYTES = KIB + 1 };
/* A trial copies up to TRIAL_BYTES. To compare shorter ones with it, a copy's fixed cost is taken
 * to be that of LATENCY_BYTES more. */
enum { TRIAL_BYTES = 4 * KIB, LATENCY_BYTES = 4 * KIB };
/* The bytes between trials. A trial uses plain stores, so it is rarer while those are slow. */
enum { CACHED_INTERVAL = 512 * KIB, BYPASSING_INTERVAL = 2 * MIB };
enum { BYPASSING_TRIALS = 8, TRIALS_IN_MEAN = 8, MOST_SLOWDOWN = 5 };

unsigned handoff_bypass_percent;

/* The time of a trial's copy, scaled to TRIAL_BYTES. */
static uint64_t time_of(void (*copy)(void *, const void *, size_t), void *to, const void *from,
                        size_t length)
{
    /* These fences order nothing for other threads: they wait until earlier stores are done. */
    atomic_thread_fence(memory_order_seq_cst);
    const uint64_t start = clock_now_ns();
    copy(to, from, length);
    atomic_thread_fence(memory_order_seq_cst);
    return (clock_now_ns() - start) * (LATENCY_BYTES + TRIAL_BYTES) / (LATENCY_BYTES + length);
}

/* Stores past the cache cost the same whoever reads them, so the process times them once, on its
 * own memory. A message may be too short for that: Zen 5 takes up to 2 KiB of them into buffers,
 * where they seem eight times as fast as they are. */
OUT_OF_LINE static uint64_t time_bypassing(void)
{
    _Alignas(CACHE_LINE) char source[TRIAL_BYTES] = {0}, target[TRIAL_BYTES];
    uint64_t best = UINT32_MAX;
    for (int trial = 0; trial < BYPASSING_TRIALS; trial++) {
        copy_over_readers(target, source, TRIAL_BYTES);
        best = size_min(best, time_of(copy_past_cache, target, source, TRIAL_BYTES));
    }
    return size_max(best, 1);
}

static uint64_t bypassing_ns(void)
{
    /* It orders nothing. If two threads race, either's time serves. */
    static _Atomic uint64_t known_ns;
    if (atomic_load_explicit(&known_ns, memory_order_relaxed) == 0)
        atomic_store_explicit(&known_ns, time_bypassing(), memory_order_relaxed);
    return atomic_load_explicit(&known_ns, memory_order_relaxed);
}

/* A trial times only the writer. The profile adds what several readers pay on top of that. */
static uint64_t bypass_percent(const handoff *readers)
{
    const unsigned scale = readers->has_several_readers ? profile->several_readers_percent : 100;
    return (uint64_t)handoff_bypass_percent * scale / 100;
}

/* Copies the bytes, and times that. One trial can meet an interrupt, a page fault, or lines that
 * the reader no longer holds, so its time is capped and goes into a running mean. */
OUT_OF_LINE static void hold_trial(handoff *readers, void *to, const void *from, size_t length)
{
    /* Fetching the source is kept out of the time. */
    _Alignas(CACHE_LINE) char source[TRIAL_BYTES];
    memcpy(source, from, length);
    const uint64_t cached = time_of(copy_over_readers, to, source, length);
    const uint64_t bypassing = bypassing_ns();
    readers->cached_ns -= readers->cached_ns / TRIALS_IN_MEAN;
    readers->cached_ns += size_min(cached, MOST_SLOWDOWN * bypassing) / TRIALS_IN_MEAN;
    readers->bypasses_cache =
        100 * (uint64_t)readers->cached_ns >= bypass_percent(readers) * bypassing;
    readers->bytes_until_trial = readers->bypasses_cache ? BYPASSING_INTERVAL : CACHED_INTERVAL;
}

void handoff_copy(handoff *readers, void *to, const void *from, size_t length)
{
    if (length < LEAST_BYTES) {
        copy_bytes(to, from, length);
        return;
    }
    size_t done = 0;
    if (UNLIKELY(readers->bytes_until_trial == 0)) {
        done = size_min(length, TRIAL_BYTES);
        hold_trial(readers, to, from, done);
    }
    readers->bytes_until_trial -= size_min(readers->bytes_until_trial, length);
    if (readers->bypasses_cache)
        copy_past_cache((char *)to + done, (const char *)from + done, length - done);
    else
        copy_over_readers((char *)to + done, (const char *)from + done, length - done);
}
