/* What an endpoint keeps for each process that it talks to. A peer's id is its rank in the job, or
 * for a process of another job a higher number, which only endpoint 0 knows. */
#ifndef SLUICE_PEER_H
#define SLUICE_PEER_H

#include "mpid/core/endpoint.h"
#include "pmi/pmi.h"

typedef struct peer {
    /* A contiguous message shorter than `small_bound` goes straight to the ring. That is
     * `ring_bound`, or 0 while other packets wait and after a failure. */
    size_t small_bound;
    size_t credit; /* what our unexpected messages may still take up there */
    size_t owed;   /* credit that is due to the peer, and that we have not yet sent back */
    void *link;    /* the channel's; NULL until it is needed */
    endpoint *endpoint;
    int error; /* once it has failed */
    route route;
    size_t ring_bound;
    const channel *channel;       /* of the link, unless that is shm's */
    const channel_traits *traits; /* the same; never NULL */
    int id;
    int neighbour; /* if its route is shm: its index among the node's ranks */

    /* What the channel has had no room for, in order of precedence. */
    struct control_packet *controls;
    size_t control_first, control_end, control_capacity;
    MPID_Link sends, pushes;
    MPID_Link backlog; /* in the endpoint's list while any waits; otherwise linked to itself */
    struct leftover *leftover;
    size_t gpu_scratch; /* the memory of the pieces that it has been offered */

    /* The message whose prefix is arriving: in its receive, or else as an unexpected message. */
    struct transfer *filling;
    MPID_Message *storing;
    size_t prefix_arrived, prefix_missing;

    size_t granted;     /* credit that it has beyond the setting */
    uint64_t next_look; /* when to see again whether it has stopped sending */

    MPID_Name name;
    uint64_t node;
    void *address; /* of a peer of another job */
    size_t address_length;
    int holds;          /* MPID_Peer_hold's */
    bool is_unwanted;   /* the last of them has been released */
    bool is_late;       /* its link is wanted, but its address is not known yet */
    bool may_be_killed; /* it is of another job, yet its end counts as a failure */
    bool knows_failure; /* it knows that its link has failed, will be told, or need not be */
    bool close_waits;   /* the packet that tells it so has found no room yet */
} peer;

extern const channel_traits peer_no_traits;

/* Learns the job's name and nodes, once. Tells whether any rank shares no memory with this one. */
int peers_describe_job(const pmi_job *job, bool *needs_network);
/* Gives the endpoint its table of peers, unless it has one. */
int peers_open(endpoint *home);

route peer_route(int id);
/* The peer's index among the node's ranks, or -1. */
int peer_index_on_node(int id);

/* Without memory the whole device fails, and the result is NULL. */
peer *peer_create(endpoint *home, int id);

static inline peer *peer_get(endpoint *home, int id)
{
    return LIKELY(home->peers[id]) ? home->peers[id] : peer_create(home, id);
}

/* A peer of another job gets the lowest free id. NULL if memory has run out. */
peer *peer_add_foreign(MPID_Name name, uint64_t node, route via);
void peer_remove_foreign(peer *other);

/* Makes a code whose message starts with who the peer is. */
int peer_error(const peer *other, int error_class, const char *what, const char *why);

/* These mark one peer or the whole device as failed. They may be called at any point, since it is
 * failure_settle that ends the operations. */
void peer_fail(peer *other, int error);
void device_fail(int error);
/* Fails a peer whose packet does not add up. */
__attribute__((cold)) void peer_reject(peer *from, const char *what);

#endif
