/* Whether a large message on a node is copied twice, through a lane, or once, through the kernel:
 * the sender writes the front half, while the receiver reads the back.
 *
 * Which is faster depends on the processor, on the length, and on whose cache the program has left
 * the two buffers in. So the receiver reports how long each message took, and the sender tries both
 * ways in each round of messages of a like length:
 *
 *     | through a lane | through the kernel | the faster way ... |
 *
 * The kernel's way leaves half the message in the sender's cache, and a program that reads it pays
 * for that later. So a message that fits a cache goes that way only if the whole period from one
 * message to the next is the shorter for it.
 *
 * In an exchange each rank has a message for the other, and the kernel's way is that each reads all
 * of its own. That leaves none of it with the sender, and it is mostly the period that decides. */
#ifndef SLUICE_PLACE_H
#define SLUICE_PLACE_H

#include <stdbool.h>

#include "util/basics.h"

enum { PLACE_LEAST_LENGTH = 32 * KIB, PLACE_CLASSES = 8 };

typedef struct place_report {
    uint64_t transfer_ns, period_ns;
    uint32_t length;             /* at least PLACE_LEAST_LENGTH; 0 stands for no report */
    bool by_kernel, is_exchange; /* the second is known only of the kernel's way */
} place_report;

/* Running means, in nanoseconds a MiB; 0 if unknown. */
typedef struct place_times {
    uint32_t transfer, period;
} place_times;

/* What a sender knows of its messages to one peer whose lengths lie between two powers of two. It
 * starts as zeroes. */
typedef struct placing {
    place_times lane, kernel;
    uint16_t turn;
    uint8_t early_end; /* of a round whose figures are in doubt, or 0 */
    uint8_t alike;     /* reports in a row on one way, as far as it matters */
    bool last_was_by_kernel, is_exchange, prefers_kernel;
} placing;

/* Both take a peer's history. The length is at least PLACE_LEAST_LENGTH. */
bool place_chooses_kernel(placing classes[PLACE_CLASSES], size_t length);
void place_note(placing classes[PLACE_CLASSES], const place_report *report);

#endif
