/* Whether a large message on a node is copied twice, through a lane, or once, through the kernel:
 * the sender writes the front half, while the receiver reads the back.
 *
 * Which is faster depends on the processor, on the length, and on whose cache the program has left
 * the two buffers in. So the receiver reports how long each message took, and the sender tries both
 * ways in each round of messages of a like length:
 *
 *     | through a lane | through the kernel | the faster way ... |  */
#ifndef SLUICE_PLACE_H
#define SLUICE_PLACE_H

#include <stdbool.h>

#include "util/basics.h"

enum { PLACE_LEAST_LENGTH = 32 * KIB, PLACE_CLASSES = 8 };

/* What a sender knows of its messages to one peer whose lengths lie between two powers of two. It
 * starts as zeroes. */
typedef struct placing {
    uint32_t lane_ns, kernel_ns; /* for a MiB: a running mean, or 0 if it is unknown */
    uint16_t turn;
    uint8_t alike; /* reports in a row on one way, as far as it matters */
    bool last_was_by_kernel;
} placing;

/* Both take a peer's history, and a length of at least PLACE_LEAST_LENGTH. */
bool place_chooses_kernel(placing classes[PLACE_CLASSES], size_t length);
void place_note(placing classes[PLACE_CLASSES], size_t length, bool by_kernel, uint64_t ns);

#endif
