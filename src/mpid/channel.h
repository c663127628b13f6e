/* A channel moves packets to a peer, reliably and in order. It knows nothing of MPI.
 *
 * A packet is a kind, a short head and any number of data bytes. The device calls a channel from
 * one thread at a time, and may call `send` and `connect` from inside `deliver`. */
#ifndef SLUICE_CHANNEL_H
#define SLUICE_CHANNEL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#include "include/mpid_types.h"

enum { CHANNEL_HEAD_MAX = 64 };
enum { CHANNEL_FULL = -1 };

typedef struct channel_packet {
    uint8_t kind;
    uint8_t head_size; /* a multiple of 8, up to CHANNEL_HEAD_MAX */
    const void *head;
    const void *data;
    size_t length;
    void *lender;        /* if not NULL, the channel may borrow `data` instead of copying it */
    void *memory_handle; /* from this channel's registration of `data`, or NULL */
} channel_packet;

/* What the device does for a channel. */
typedef struct channel_host {
    MPID_Name self;
    /* A packet has arrived. `head` is aligned to 8; it and `data` need live only for the call.
     * Returns true if the caller has what it waits for, a hint that `poll` may return now. */
    bool (*deliver)(int peer, uint8_t kind, const void *head, const void *data, size_t length);
    /* Where the data of a packet that is next in order will end up, or NULL if that is not known.
     * A channel may put the bytes there itself, and then passes that address to `deliver`. */
    void *(*place)(int peer, uint8_t kind, const void *head, size_t length, void **memory_handle);
    /* `send` calls `borrow` to go on reading a packet's data after it returns. Each call is
     * followed by one of `give_back`, from `poll`, also if the peer is lost. */
    void (*borrow)(void *lender);
    void (*give_back)(void *lender);
    /* Nothing more can pass to or from the peer. Call it from `poll`. */
    void (*lost)(int peer, const char *why);
    int (*find_peer)(MPID_Name name);                       /* MPID_Peer_find */
    int (*error)(int error_class, const char *format, ...); /* MPID_Error */
} channel_host;

typedef struct channel {
    const char *name;
    size_t pack_piece; /* how much of a scattered buffer is best packed for one packet */

    /* Starts the channel. `*address` lets others connect, and is the channel's until `close`. */
    int (*open)(const channel_host *host, const void **address, size_t *length);
    /* Called once for a peer, before the first packet to it and without its help. */
    int (*connect)(int peer, const void *address, size_t length, void **link);
    /* Sends the head and as much of the data as suits, but at least a byte if there is any, and
     * returns how much that was. Or it sends nothing and returns CHANNEL_FULL. Never waits. */
    ssize_t (*send)(void *link, const channel_packet *packet);
    /* Delivers what has arrived, and returns whether anything happened. */
    bool (*poll)(void);
    /* Prepares for sleep: gives a descriptor that becomes readable when there is work for `poll`,
     * or room after CHANNEL_FULL. Returns false if there is work already. */
    bool (*arm)(int *descriptor);
    /* Called by all the job's ranks. `fence` waits for them all, and keeps polling. */
    void (*close)(int (*fence)(void));
} channel;

#endif
