/* The channel between the ranks of a node, and what only such a channel can offer: a place to
 * sleep, shared memory, and direct access to a peer's buffers.
 *
 * It is the same contract as channel.h, but called directly. Once opened it stays for the life of
 * the process, so that a rank can end and start again without its peers' knowing. */
#ifndef SLUICE_SHM_H
#define SLUICE_SHM_H

#include <stdatomic.h>

#include "mpid/channel.h"

typedef struct shm_link shm_link;

/* ---- Packets ---- */

/* `fd` is the node's memfd, and `peers` its `count` ranks in ascending order, `self` among them. */
int shm_open_node(int fd, const int *peers, int count, int self);
/* NULL if the peer is not on this node. */
shm_link *shm_connect(int peer);
ssize_t shm_send(shm_link *link, const channel_packet *packet);
/* The same, but what finds no room goes where the receiver can take it without our help. */
ssize_t shm_send_or_spill(shm_link *link, const channel_packet *packet);
bool shm_poll(void);
/* Makes the next shm_poll miss no packet that was sent before. */
void shm_watch_all(void);
/* The device defines this: channel_host's `deliver`, for a caller that can be compiled with it. */
bool shm_deliver(int peer, uint8_t kind, const void *head, const void *data, size_t length);
/* And this, for a peer whose packets cannot be read. */
void shm_fail(int peer, int error);

/* Sends a head of 16 bytes and all the data, which is at most shm_small_limit(), or nothing. */
bool shm_send_small(shm_link *link, uint8_t kind, MPID_Envelope head, const void *data,
                    size_t length);
size_t shm_small_limit(void);

/* ---- Sleep ----
 * Senders pay for no fence, so a wake-up can be missed in the moment after the announcement. A
 * sleeper therefore polls a little longer after announcing, and always sleeps with a timeout. */

/* With `descriptor`, gives one for poll(2) that a wake-up makes readable; otherwise the sleep is
 * shm_sleep. With `wants_room`, a peer that takes a packet of ours wakes us too. */
void shm_sleep_announce(bool wants_room, int *descriptor);
void shm_sleep(uint64_t timeout_ns);
/* Returns whether somebody woke this rank. */
bool shm_sleep_end(void);
void shm_wake(int peer);
/* A set of the node's ranks has a bit for each, in zeroed memory of this many bytes. */
size_t shm_set_size(void);
/* Does nothing for a peer that is not on this node. */
void shm_set_add(uint64_t *set, int peer);
/* Looks only at the ranks that sleep. NULL stands for all. */
void shm_wake_set(const uint64_t *set);
bool shm_anyone_sleeps(void);
/* Whether every other rank of the node sleeps or has ended. */
bool shm_others_rest(void);
/* Whether more of the node's ranks are awake than `cpus`, or, if that is 0, than they may use. */
bool shm_is_crowded(int cpus);
/* Tells how long a rank of a crowded node has had its CPU since it last gave it up. That may move
 * the rank to another. */
void shm_balance(uint64_t turn_ns, uint64_t now);

typedef enum { SHM_RUNNING, SHM_ENDING, SHM_ENDED } shm_phase;
void shm_set_phase(shm_phase phase);
shm_phase shm_phase_of(const shm_link *link);
/* Whether the peer's process has exited before SHM_ENDED. The answer may be 100 ms old. */
bool shm_is_dead(const shm_link *link);
void shm_find_dead(void (*found)(int peer));

/* ---- Direct access ---- */

/* Words that a rank lends its peers, for the two to divide the work on a message. */
enum { SHM_NO_WORD = -1 };
int shm_word_take(void);
void shm_word_return(int word);
/* A word of that peer's, or with NULL one of our own. */
_Atomic uint64_t *shm_word(const shm_link *link, int word);

/* Whether this rank has sent long data since it last had nothing to do. */
bool shm_is_in_burst(void);
/* Whether the peer is in shm_send, or has been since the last time that we asked. */
bool shm_is_sending(shm_link *link);
/* Whether shm_pull is worth trying. */
bool shm_can_pull(shm_link *link);
/* Read and write the peer's memory through the kernel. After a failure shm_can_pull says no. */
bool shm_pull(shm_link *link, void *to, uint64_t from, size_t length);
bool shm_push(shm_link *link, uint64_t to, const void *from, size_t length);

/* Where the shared memory at `key` (from MPID_Shared_alloc, plus any offset) can be reached until
 * the next call, or NULL. */
void *shm_view(uint64_t key, size_t length);
/* Copies shared memory to zeroed memory, and skips long runs of pages that nobody has touched. */
void shm_copy_touched(void *to, const void *memory, size_t bytes, uint64_t key);

#endif
