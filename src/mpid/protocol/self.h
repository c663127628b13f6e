/* Messages from a process to itself, which go through no channel. */
#ifndef SLUICE_SELF_H
#define SLUICE_SELF_H

#include "mpid/protocol/packet.h"

/* Copies the message to its receive, if that is posted. */
bool self_deliver(endpoint *home, const MPID_Envelope *envelope, const MPID_Data *data);
void self_send(transfer *send, peer *self);
/* The caller frees the message. */
void self_receive(transfer *receive, const MPID_Message *message);
void self_cancel(transfer *send);

#endif
