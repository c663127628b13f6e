/* The sender's side of the protocols in packet.h. */
#ifndef SLUICE_SEND_H
#define SLUICE_SEND_H

#include "mpid/protocol/packet.h"

void send_start(transfer *send, peer *to);
void send_cancel(transfer *send);

/* Take one step with the first of a peer's `sends` or `pushes`. False if there was no room. */
bool send_prefix(transfer *send);
bool send_rest(transfer *send);
/* Sends some of the range from `begin` to `end` as DATA. False if there was no room. */
bool send_data_packet(transfer *send);

void send_on_cts(peer *from, const packet_cts *cts);
void send_on_fin(peer *from, const packet_fin *fin);
void send_on_cancelled(peer *from, uint64_t sender);

#endif
