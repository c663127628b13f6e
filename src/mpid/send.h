/* The sender's side of the protocols in packet.h. */
#ifndef SLUICE_SEND_H
#define SLUICE_SEND_H

#include "mpid/packet.h"
#include "mpid/peer.h"

/* Sends that wait for the receiver's answer. */
extern MPID_Link awaiting_sends;

void send_start(MPID_Request *request);
void send_cancel(MPID_Request *request);

/* Take one step with the first of a peer's `sends` or `pushes`. False if there was no room. */
bool send_prefix(peer *to, MPID_Request *request);
bool send_rest(peer *to, MPID_Request *request);

void send_on_clear(peer *from, const packet_clear *clear);
void send_on_pulled(peer *from, const packet_pulled *pulled);
void send_on_resend(peer *from, const packet_resend *resend);
void send_on_taken(peer *from, const packet_taken *taken);
void send_on_cancelled(MPID_Request *request);

#endif
