/* The messages of the trace. Those with one envelope arrive in order, so sender and receiver each
 * count them, and nothing has to travel with a message. Any thread may call these. */
#ifndef SLUICE_MPIR_MESSAGES_H
#define SLUICE_MPIR_MESSAGES_H

#include "include/mpid.h"

/* A digest of the envelope. It is 0, which the rest ignore, if `rank` is of no rank of this job. */
uint64_t messages_envelope_to(const MPID_Comm *comm, int rank, int tag);
void messages_note_sent(uint64_t envelope);
void messages_note_received(const MPID_Comm *comm, int source, int tag);

/* Keeps what a persistent request does, and notes it each time that it is started. */
void messages_prepare(const void *request, uint64_t bytes, uint64_t envelope);
void messages_note_started(const void *request);

#endif
