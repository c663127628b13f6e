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
} handoff;

/* The cache is bypassed when plain stores take more than this percentage of the time through
 * memory. */
extern unsigned handoff_bypass_percent;

/* Copies to memory that those readers were the last to read. A release orders it as any copy. */
void handoff_copy(handoff *way, void *to, const void *from, size_t length);
/* Whether a copy that took that long can have had no need to take its lines from the reader. */
bool handoff_is_quick(size_t length, uint64_t ns);

#endif
