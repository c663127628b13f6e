/* The sender's direct share of a large message between distant cores.
 *
 * There a lane is only as fast as one core reads memory, and it can be faster for each side to copy
 * half through the kernel: the sender writes from the front, while the receiver reads from the
 * back. That holds only while few lines have to change caches, which shows in the sender's time.
 * So it is tried on a buffer that keeps coming back, kept up while it is quick, and tried again
 * ever more seldom when it is not. */
#ifndef SLUICE_PLACE_H
#define SLUICE_PLACE_H

#include "mpid/peer.h"

/* How much at a time of the `length` bytes after the prefix to write to that buffer; often 0. */
size_t place_step(peer *to, uint64_t buffer, size_t length);
/* Returns false if the kernel refused. */
bool place_bytes(peer *to, uint64_t address, const void *from, size_t length);

#endif
