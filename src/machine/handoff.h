/* Writing bytes for another core to read.
 *
 * Between cores that share a cache, plain stores are fastest. Between dies, a plain store must
 * first take the line back from its last reader, which on Zen 3 is four times slower than storing
 * past the cache. The topology cannot say which holds: a virtual machine's is made up, and its host
 * moves the cores. So the writer times a short trial now and then, and follows the result. */
#ifndef SLUICE_HANDOFF_H
#define SLUICE_HANDOFF_H

#include "include/mpid_buffer.h"

/* A writer has one for each reader, or set of readers. Threads may use different ones at once. */
typedef MPID_Handoff handoff;

/* The cache is bypassed when plain stores take more than this percentage of the time of stores
 * past the cache. */
extern unsigned handoff_bypass_percent;

/* Copies to memory that the readers were the last to read. A release orders it as any copy. */
void handoff_copy(handoff *readers, void *to, const void *from, size_t length);

#endif
