/* A GPU's bytes in any packet, through pinned memory. This always works, on every channel. */
#ifndef SLUICE_GPU_STAGED_H
#define SLUICE_GPU_STAGED_H

#include "mpid/protocol/packet.h"

/* Points the packet at the send's next bytes, and may shorten it; call gpu_staged_sent afterwards.
 * Returns false, with the error in the send's status, if they cannot be read. */
bool gpu_staged_fetch(transfer *send, channel_packet *packet);
void gpu_staged_sent(transfer *send);
/* The bytes are in place by the time that the receive ends. A failure goes to its status. */
void gpu_staged_store(transfer *receive, size_t offset, const void *piece, size_t length);

#endif
