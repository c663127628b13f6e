/* Messages from a process to itself, which go through no channel. */
#ifndef SLUICE_SELF_H
#define SLUICE_SELF_H

#include "include/mpid.h"

void self_send(MPID_Request *request);
/* The caller frees the message. */
void self_receive(MPID_Request *request, const MPID_Message *message);
void self_cancel(MPID_Request *request);

#endif
