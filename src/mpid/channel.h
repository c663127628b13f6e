/* A channel moves packets to a peer, reliably and in order. It knows nothing of MPI.
 *
 * A packet is a kind, a short head and any number of data bytes. The device calls a channel from
 * one thread at a time (but see channel_workers), and may call `send` and `connect` from inside any
 * of its own functions that `poll` calls. An int result is 0 or a code from the host's `error`. */
#ifndef SLUICE_CHANNEL_H
#define SLUICE_CHANNEL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#include "include/mpid_types.h"

enum { CHANNEL_HEAD_MAX = 64 };
enum { CHANNEL_FULL = -1, CHANNEL_NO_DESCRIPTOR = -1 };
/* Programs count on a message up to this size to arrive while its sender computes, even if it was
 * never tested. A channel does well to take it however busy it is. */
enum { CHANNEL_SMALL_DATA = 8192 };

typedef struct channel_packet {
    uint8_t kind;
    uint8_t head_size; /* a multiple of 8, up to CHANNEL_HEAD_MAX */
    bool data_stays;   /* `data` is unchanged until a loan is given back; otherwise copy it */
    bool awaited;      /* the receiver's `place` is ready for it, and it needs no order */
    const void *head;
    const void *data;
    size_t length;
    void *lender;        /* the operation that is not over until the packet has left, or NULL */
    void *memory_handle; /* from this channel's registration of `data`, or NULL */
} channel_packet;

/* What a channel can do on one link, beyond sending packets. Each may be 0 or NULL. */
typedef struct channel_traits {
    size_t pack_piece; /* if less than the channel's */
    /* RDMA. Sends the head and offers all the data, borrowed, for the receiver to read; or returns
     * false, as for memory that cannot be registered. It arrives through the host's `offered`. */
    bool (*offer)(void *link, const channel_packet *packet);
    /* Borrows `lender`, reads all the data and then calls the host's `taken`; or returns false. */
    bool (*take)(void *offer, void *to, void *memory_handle, void *lender);
    void (*decline)(void *offer);
    /* The device has given the peer up. The channel tells it so, and gives all loans back. */
    void (*sever)(void *link);
} channel_traits;

/* What the device does for a channel. */
typedef struct channel_host {
    MPID_Name self;
    /* A packet has arrived. `head` is aligned to 8; it and `data` need live only for the call.
     * Returns true if the caller has what it waits for, a hint that `poll` may return now. */
    bool (*deliver)(int peer, uint8_t kind, const void *head, const void *data, size_t length);
    /* Where the data of an awaited packet will end up, or NULL if that is not known or has no room
     * for `length`. A channel may put that many bytes there itself, ahead of their turn, and then
     * passes that address to `deliver`. */
    void *(*place)(int peer, uint8_t kind, const void *head, size_t length, void **memory_handle);
    /* `send` calls `borrow` if it goes on reading a packet's data after it returns, or if the
     * packet cannot arrive without later calls of `poll`. Each call is followed by one of
     * `give_back`, from `poll`; if the peer is lost, after `lost`. */
    void (*borrow)(void *lender);
    void (*give_back)(void *lender);
    /* Nothing more can pass to or from the peer. Call it from `poll`. */
    void (*lost)(int peer, const char *why);
    int (*find_peer)(MPID_Name name);                       /* MPID_Peer_find */
    int (*error)(int error_class, const char *format, ...); /* MPID_Error */
    /* For `open`: all peers are on this machine and the user has named no device, so the channel
     * must not let other machines reach it. */
    bool loopback_only;
    /* The channel cannot go on, and every operation ends with this code from `error`. */
    void (*fail)(int error);

    /* As `lost`, for a fault of this process. The channel sees to it that the peer learns of it. */
    void (*broken)(int peer, const char *why);
    /* From `connect`. The traits live as long as the link. */
    void (*set_traits)(int peer, const channel_traits *traits);
    void (*taken)(int peer, void *lender, size_t length);
    /* What to borrow for as long as the channel may write to the `place` of that head. */
    void *(*lender_of)(const void *head);
    int job_size, node_size; /* in ranks; peers from `job_size` on are of other jobs */
    size_t register_limit;   /* the most that a channel may pin for the program's buffers */
    /* As `lost`, for a peer that lives, but has said that it closes the link. */
    void (*closed)(int peer, const char *why);
    /* As `deliver`, for a packet from `offer`. `take` will write `length` bytes, whatever the head
     * says. The offer lives until it is taken or declined, its link fails, or `close`. */
    void (*offered)(int peer, uint8_t kind, const void *head, void *offer, size_t length);
    /* As `broken`, for a peer that has sent something that the channel cannot read. */
    void (*rejected)(int peer, const char *why);
    /* From `open`, by a channel whose `offer`, `take` and `add` can use a GPU's memory. It tells
     * such memory by `is_on_gpu`, and keeps no registration of it that it was not asked for. */
    void (*accept_gpu_memory)(void);
    bool (*is_on_gpu)(const void *address);
} channel_host;

/* For a channel that gains by knowing buffers in advance. */
typedef struct channel_memory {
    /* Gives a handle for memory that is mapped now, but may not stay so. */
    int (*add)(void *base, size_t length, bool writable, void **memory_handle);
    /* May come while packets still use the handle, and even after `close`. */
    void (*remove)(void *memory_handle);
} channel_memory;

/* For a channel that can reach into a peer's registered memory. */
typedef struct channel_access {
    /* Gives bytes, which the caller frees, from which a peer makes a `remote`. */
    int (*pack_key)(void *memory_handle, void **key, size_t *length);
    /* The device has checked that `key` is what that peer's `pack_key` gave. */
    int (*open_key)(void *link, const void *key, void **remote);
    /* May come after `close`. */
    void (*close_key)(void *remote);
    /* These start a transfer; `there` is an address in the peer. */
    int (*put)(void *remote, uint64_t there, const void *here, size_t length);
    int (*get)(void *remote, uint64_t there, void *here, size_t length);
    /* Whether all transfers so far are over at both ends; if so, `*error` tells how they went.
     * The device asks again after each `poll` until they are. */
    bool (*flush)(void *remote, int *error);
} channel_access;

/* For a channel that threads can use in parallel. It has a worker for each of the device's
 * endpoints that needs one, with an address and links of its own. A worker talks only to the peers'
 * workers of the same endpoint. The device makes one call at a time on a worker and its links,
 * offers and remotes; calls on different workers may overlap. No call overlaps `open`, `close`,
 * `pack_key` or those of channel_memory, and a memory handle serves all workers. Each call of the
 * host must come from within the `poll` or `connect` of the worker that it concerns, except for
 * `borrow`, `give_back`, `find_peer`, `error` and `fail`. The `fence` of `close` polls all workers.
 */
typedef struct channel_workers {
    /* As in `channel`. The first `open` starts the channel, and its `close` ends all workers. */
    int (*open)(const channel_host *host, const void **address, size_t *length, void **worker);
    int (*connect)(void *worker, int peer, const void *address, size_t length, void **link);
    bool (*poll)(void *worker);
    bool (*arm)(void *worker, int *descriptor);
} channel_workers;

/* A module, sluice/NAME.so, exports one of these as `sluice_channel_1`. */
typedef struct channel {
    const char *name;
    size_t pack_piece; /* how much of a scattered buffer is best packed for one packet */

    /* Starts the channel. `*address` lets others connect, and is the channel's until `close`. */
    int (*open)(const channel_host *host, const void **address, size_t *length);
    /* Called once for a peer, before the first packet to it and without its help. From then on the
     * channel reports the peer's death. */
    int (*connect)(int peer, const void *address, size_t length, void **link);
    /* Sends the head and as much of the data as suits, but at least a byte if there is any, and
     * returns how much that was. Or it sends nothing and returns CHANNEL_FULL. Never waits. */
    ssize_t (*send)(void *link, const channel_packet *packet);
    /* Delivers what has arrived, and returns whether anything happened. */
    bool (*poll)(void);
    /* Prepares for sleep: gives a descriptor that becomes readable when there is work for `poll`,
     * or room after CHANNEL_FULL; with CHANNEL_NO_DESCRIPTOR the rank only naps. Returns false if
     * there is work already. */
    bool (*arm)(int *descriptor);
    /* Sees all packets off and ends every link; `open` may follow. `fence` keeps polling while it
     * waits for those ranks of this job that could be linked to this one. */
    void (*close)(int (*fence)(void));

    /* Each of the rest may be NULL; `access` needs `memory`. */
    const channel_memory *memory;
    const channel_access *access;
    /* Whether all that was sent has reached the peer, or never will. The device asks again after
     * each `poll` until it has. `close` then needs no help from that peer for a few more packets.
     */
    bool (*flush)(void *link);
    /* Writes a line for people about the open channel: versions, devices. */
    void (*describe)(char *text, size_t size);
    /* In place of `open`, `connect`, `poll` and `arm`, which are then NULL. */
    const channel_workers *workers;
} channel;

#endif
