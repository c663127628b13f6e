/* Copying straight from buffer to buffer on a node: WAY_KERNEL, WAY_MAPPED, and the receiver's
 * taking over in WAY_PIPELINED. An `address` is a key to the heap in WAY_MAPPED, and otherwise one
 * in the peer's own memory. claim.h says how the two sides divide a message. */
#ifndef SLUICE_DIRECT_H
#define SLUICE_DIRECT_H

#include "mpid/protocol/packet.h"

/* ---- The sender ---- */

/* Puts the buffer's address and a claim word in the RTS, as far as they are of use. */
void direct_announce(transfer *send, message_head *head);
/* For a word that the receiver has not used and will not use. Does nothing if there is none. */
void direct_take_claim_back(transfer *send);
/* Claims a range, and sends what it can of that. False if there was no room. */
bool direct_push(transfer *send);
void direct_on_pulled(peer *from, const packet_copied *pulled);
void direct_on_resend(peer *from, const packet_resend *resend);

/* ---- The receiver ---- */

/* Copies all of a mapped message, if the sender cannot help. The caller counts the bytes. */
bool direct_read_whole(transfer *receive, const message_head *head);
/* Sets up the dividing of the message, and says so in the CTS, if we can read it. */
void direct_divide(transfer *receive, const message_head *head, packet_cts *cts);
/* Only once the prefix is here: a sender that is stuck in it could not take a RESEND. */
void direct_allow_pulling(transfer *receive);
/* After the CTS has gone: copies the half that was set aside, and returns how much that was. */
size_t direct_pull_first_share(transfer *receive);
/* Copies one more range of a receive in STAGE_PULLING. Returns whether it has. */
bool direct_pull(endpoint *home);

static inline bool direct_has_work(const endpoint *home)
{
    return !list_is_empty(&home->transfers[STAGE_PULLING]);
}

#endif
