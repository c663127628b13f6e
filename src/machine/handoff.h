/* Writing bytes for another core to read.
 *
 * Between cores that share a cache, plain stores are fastest. Between dies, taking each line back
 * from the last reader can cost several times as much as going through memory. Which holds differs
 * from pair to pair, and changes when the system moves a process, so the writer keeps trying. */
#ifndef SLUICE_HANDOFF_H
#define SLUICE_HANDOFF_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* What a writer knows of the way to some readers. It starts as zeroes. */
typedef struct handoff {
    uint32_t until_trial; /* bytes */
    uint32_t cached_ns;   /* a running mean of the trials */
    bool bypasses_cache;
    bool has_several_readers; /* for the caller to set */
} handoff;

/* The cache is bypassed when plain stores take more than this percentage of the time through
 * memory. */
extern unsigned handoff_bypass_percent;

/* Copies to memory that those readers were the last to read. A release orders it as any copy. */
void handoff_copy(handoff *way, void *to, const void *from, size_t length);
/* Takes those lines back from the readers ahead of time, on processors that heed the hint. */
void handoff_prepare(const handoff *way, void *to, size_t length);
/* Whether lines are best written once they have left the readers' nearest caches. That is so where
 * the last level of cache is quick, and elsewhere it is better to use the same few again. */
bool handoff_likes_cold_lines(void);

#endif
