/* The channel between the ranks of a node. It has the same contract as channel.h, but is called
 * directly. Each endpoint has rings and lanes of its own, and keeps them for the life of the
 * process.
 */
#ifndef SLUICE_SHM_H
#define SLUICE_SHM_H

#include "mpid/core/peer.h"
#include "mpid/node/node.h"

typedef struct shm_endpoint shm_endpoint;
typedef struct shm_link shm_link;

/* Sets the endpoint's `shm`, unless it is set or this rank is alone on its node. Endpoint 0 must be
 * first, before anything is taken from the heap. */
int shm_open_endpoint(endpoint *home);
/* Sets the peer's link and bounds. Without memory the whole device fails. */
bool shm_connect(peer *other);

ssize_t shm_send(shm_link *link, const channel_packet *packet);
/* The same, but what finds no room goes where the receiver can take it without our help. */
ssize_t shm_send_or_spill(shm_link *link, const channel_packet *packet);
/* Sends a head of 16 bytes and all the data, which is under the peer's `ring_bound`, or nothing. */
bool shm_send_small(shm_link *link, uint8_t kind, MPID_Envelope head, const void *data,
                    size_t length);

bool shm_poll(shm_endpoint *own);
/* Makes the next shm_poll miss no packet that was sent before. */
void shm_watch_all(shm_endpoint *own);
/* The one call upwards, which protocol/dispatch.c defines: channel_host's `deliver`, as a symbol
 * that link-time optimization can inline. */
bool shm_deliver(peer *from, uint8_t kind, const void *head, const void *data, size_t length);

/* Whether the endpoint has filled a lane since it last had nothing to do. */
bool shm_is_in_burst(const shm_endpoint *own);
/* Whether the peer is in shm_send, or has been since the last time that we asked. */
bool shm_is_sending(shm_link *link);

/* A rank that gives a link up hands its buffers back to the program, although the peer may know
 * their addresses. Once shm_close has returned, the peer neither writes to them nor trusts what it
 * reads from them. */
void shm_close(shm_link *link);
/* These two enclose a copy to the peer's buffer, which is allowed only if the first says so. */
bool shm_begin_write(shm_link *link);
void shm_end_write(shm_link *link);
/* After a copy from the peer's buffer: whether that still held the message. */
bool shm_read_is_valid(const shm_link *link);

/* Words that a sender lends its receivers: see protocol/claim.h. */
enum { CLAIM_WORDS = 512 };
/* Gives the number of one, or -1 if all are lent. */
int shm_claim_lend(shm_link *link);
/* Returns false unless that word is lent to this link's peer. */
bool shm_claim_take_back(shm_link *link, int64_t number);
_Atomic uint64_t *shm_own_claim(const shm_link *link, int number);
_Atomic uint64_t *shm_peers_claim(const shm_link *link, int number);

#endif
