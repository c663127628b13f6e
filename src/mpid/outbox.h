/* Getting packets to a peer's channel, now or when it has room. The outbox chooses whose turn it
 * is, and send.h what that request sends next, so the two call each other. */
#ifndef SLUICE_OUTBOX_H
#define SLUICE_OUTBOX_H

#include "mpid/packet.h"
#include "mpid/peer.h"

/* The peers that have something waiting, linked by `backlog`. */
extern MPID_Link backlogged_peers;

static inline bool outbox_has_controls(const peer *to)
{
    return to->control_first != to->control_end;
}

/* Sends a packet of no data, ahead of all messages that wait. It needs no credit. */
void outbox_control(peer *to, uint8_t kind, const void *head, size_t head_size);
/* The same for a receive's answer, without which its sender cannot go on. */
void outbox_answer(peer *to, MPID_Request *receive, const packet_clear *clear);
/* Sends the head and some of the request's bytes from `begin` to `end`, and advances `begin`.
 * Within a node that is at most `step`. Returns false if the channel had no room. */
bool outbox_send_piece(peer *to, MPID_Request *request, uint8_t kind, const void *head,
                       size_t head_size);
/* On a link with RDMA: sends the offer, with none of its prefix, if the rest can be read. */
bool outbox_offer_to_read(peer *to, MPID_Request *request, const packet_offer *offer);
/* Sends what waits, as far as there is room, and keeps the backlog. Returns whether any went. */
bool outbox_flush(peer *to);
/* Puts a send behind the others, and flushes. */
void outbox_add(peer *to, MPID_Request *request);
/* For a peer on the node: sends the envelopes and prefixes that wait, even if its ring is full. */
void outbox_spill(peer *to);
/* Drops the control packets, and takes the peer off the backlog. */
void outbox_clear(peer *to);

#endif
