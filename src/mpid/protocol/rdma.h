/* WAY_RDMA. The channel carries the RTS together with its own offer to read the buffer, and the
 * receiver keeps that offer in the head's `address`. */
#ifndef SLUICE_RDMA_H
#define SLUICE_RDMA_H

#include "mpid/protocol/packet.h"

/* Sends the RTS, with none of its prefix. Returns false if the channel cannot offer the rest. */
bool rdma_offer(transfer *send, const message_head *head);
/* Starts reading all that follows the prefix; or declines the offer and returns false. */
bool rdma_read_rest(transfer *receive, const message_head *head);
void rdma_decline(peer *from, const message_head *head);

#endif
