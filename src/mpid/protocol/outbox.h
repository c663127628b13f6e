/* Getting packets to a peer's channel, now or when it has room. The outbox chooses whose turn it
 * is, and send.h what that transfer sends next, so the two call each other. */
#ifndef SLUICE_OUTBOX_H
#define SLUICE_OUTBOX_H

#include "mpid/protocol/packet.h"

/* Sends a packet of no data, ahead of all messages that wait. It needs no credit. */
void outbox_control(peer *to, uint8_t kind, const void *head, size_t head_size);
/* The same for a CTS. The receive lasts until that has left, since its sender depends on it. */
void outbox_cts(transfer *receive, const packet_cts *cts);
/* Sends the head and some of the bytes from `begin` to `end`, and advances `begin`. Within a node
 * that is at most `step`. Returns false if the channel had no room. */
bool outbox_send_piece(transfer *send, uint8_t kind, const void *head, size_t head_size);

/* Puts a send behind the others to its peer, and flushes. */
void outbox_add(transfer *send);
/* Send what waits, as far as there is room. They return whether any packet went. */
bool outbox_flush(peer *to);
bool outbox_flush_all(endpoint *home);
/* For a peer on the node: sends the first packets and prefixes that wait, even if its ring is full.
 */
void outbox_spill(peer *to);
/* For a peer that has failed, and has no sends left: drops its control packets, and tells it. */
void outbox_close(peer *to);

/* For each packet that a channel has taken. */
static inline void outbox_count(const peer *to, uint8_t kind)
{
    endpoint *home = to->endpoint;
    home->outbox.packets_sent++;
    if (to->route != ROUTE_SHM && kind != PACKET_CENSUS) {
        home->changes++;
        home->in_flight++;
    }
}

#endif
