/* The receiver's side of the protocols in packet.h. */
#ifndef SLUICE_RECEIVE_H
#define SLUICE_RECEIVE_H

#include "mpid/protocol/packet.h"

/* Gives a message that is out of the queue to a receive, and frees it. */
void receive_message(transfer *receive, MPID_Message *message);
/* The same for a message that has not been buffered, but leaves it to the caller to free. */
void receive_from_sender(transfer *receive, const MPID_Message *message);
/* Fills the status of a receive that has been matched, and returns how many bytes it takes. */
size_t receive_describe(transfer *receive, const MPID_Envelope *envelope, size_t length);
/* Counts `length` more bytes as being in the buffer, and ends the receive with the last. */
void receive_count(transfer *receive, size_t length);
/* The receive that a packet names, if it still lacks `length` bytes at `offset`; or NULL. */
transfer *receive_find(peer *from, uint64_t id, size_t offset, size_t length);

/* These return true when they have completed a receive and no other is posted, or have begun an
 * unexpected message. The channel may then stop polling, so that less has to be kept for later. */
bool receive_on_small(peer *from, const MPID_Envelope *envelope, const void *data, size_t length);
bool receive_on_eager(peer *from, const packet_eager *eager, const void *data, size_t length);
bool receive_on_rts(peer *from, const message_head *head, const void *data, size_t length);
bool receive_on_more(peer *from, const void *data, size_t length);
bool receive_on_data(peer *from, const packet_data *head, const void *data, size_t length);
/* An RTS that has come with the channel's offer to read that many bytes. */
void receive_on_offer(peer *from, const message_head *head, void *offer, size_t offered_length);
void receive_on_failed(peer *from, uint64_t receiver);
void receive_on_cancel(peer *from, uint64_t sender);

#endif
