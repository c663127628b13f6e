/* The receiver's side of the protocols in packet.h. */
#ifndef SLUICE_RECEIVE_H
#define SLUICE_RECEIVE_H

#include "mpid/match.h"
#include "mpid/peer.h"

/* Matched receives whose bytes have not all come. */
extern MPID_Link receiving;

void receive_start(MPID_Request *request);
/* Whether it is plain that starting any receive would only post it. */
bool receive_must_wait(void);
/* Gives a message that is out of the queue to a receive, and frees it. */
void receive_message(MPID_Request *request, MPID_Message *message);
/* The same for a message that has not been buffered, but leaves it to the caller to free. */
void receive_from_sender(MPID_Request *request, const MPID_Message *message);
/* Fills the status of a receive that has been matched, and returns how many bytes it takes. */
size_t receive_describe(MPID_Request *request, const MPID_Envelope *envelope, size_t length);
/* Notes that `length` more bytes are in the buffer, and ends the receive with the last. */
void receive_count(MPID_Request *request, size_t length);

/* These return true when they have completed a receive and no other is posted. */
bool receive_on_eager(peer *from, const MPID_Envelope *envelope, size_t total, const void *data,
                      size_t length);
bool receive_on_offer(peer *from, const packet_offer *offer, const void *data, size_t length);
bool receive_on_more(peer *from, const void *data, size_t length);
bool receive_on_data(const packet_data *head, const void *data, size_t length);
void receive_on_cancel(peer *from, uint64_t sender);

/* Returns a message with room for the offer's prefix, or NULL. */
MPID_Message *message_new(const peer *from, const packet_offer *offer);
void message_free(MPID_Message *message);
/* Frees the messages that are kept for reuse. */
void message_trim(void);

#endif
