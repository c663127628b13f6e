/* WAY_GPU: from GPU to GPU on a node, with no copy on the host.
 *
 *     RTS ->
 *                <- CTS          whose `address` says which rows the receiver takes, or is 0
 *     OFFER ->                   a piece, in an allocation that the receiver can map
 *                <- TAKEN        once it has copied that; and so on, a piece at a time
 *
 * The piece is the whole of the sender's buffer if that can be exported, is plain rows, and is not
 * used for the first time: mapping costs as much as copying hundreds of MiB. Otherwise the sender
 * packs pieces into scratch memory on its GPU, which stays mapped. Whenever either side cannot do
 * its part, the rest goes as DATA through the host. */
#ifndef SLUICE_GPU_DIRECT_H
#define SLUICE_GPU_DIRECT_H

#include "mpid/protocol/packet.h"

/* ---- The sender ---- */

static inline bool gpu_direct_is_asked(const transfer *send)
{
    return send->way == WAY_GPU && send->address;
}

/* Offers the next piece, or gives the way up. False if there is no room for it yet. */
bool gpu_direct_offer(transfer *send);
void gpu_direct_on_taken(peer *from, const packet_taken *taken);

/* ---- The receiver ---- */

/* Gives the `address` for its CTS. */
uint64_t gpu_direct_ask(transfer *receive);
void gpu_direct_on_offer(peer *from, const packet_offer *offer);
/* For a receive in STAGE_PULLING: returns whether its piece has arrived. */
bool gpu_direct_poll(transfer *receive);

#endif
