/* The receiver's own share of a large message on one node: what it reads from the sender's buffer,
 * directly if that is in shared memory, and otherwise through the kernel, if the sender asks for
 * that or is away. */
#ifndef SLUICE_PULL_H
#define SLUICE_PULL_H

#include "mpid/packet.h"
#include "mpid/peer.h"

/* Matched receives that may still have bytes to claim. */
extern MPID_Link pullable;

/* Copies all of a message, if we can and the sender cannot help. The caller counts the bytes. */
bool pull_whole(MPID_Request *request, const packet_offer *offer);
/* Sets up the dividing of the message, if we can read it. */
bool pull_prepare(MPID_Request *request, peer *from, const packet_offer *offer);
/* Once the prefix is here: a sender that is stuck in it could not take a request to resend. */
void pull_allow(MPID_Request *request);
/* After the answer has gone: copies what was claimed in preparing, and returns its length. */
size_t pull_first_share(MPID_Request *request);
/* Takes over from senders that have fallen silent. Returns whether it copied anything. */
bool pull_progress(void);
/* Tells the sender that a receive which divided its message, or read from it, is complete. */
void pull_report(const MPID_Request *request);

#endif
