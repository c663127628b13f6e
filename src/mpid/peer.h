/* What the device keeps for each process that it has talked to. */
#ifndef SLUICE_PEER_H
#define SLUICE_PEER_H

#include "include/mpid.h"
#include "mpid/channel.h"
#include "mpid/channels/shm/shm.h"
#include "mpid/place.h"
#include "mpid/stats.h"
#include "util/basics.h"

typedef struct peer {
    /* Contiguous messages shorter than this go straight to the ring. It is 0 while others wait. */
    size_t small_bound;
    size_t credit;                /* what our unmatched messages may still take up there */
    void *link;                   /* the channel's; NULL until the first packet goes */
    const channel *channel;       /* of the link, unless that is shm's */
    const channel_traits *traits; /* the same; never NULL */
    route route;
    int id;
    int error; /* once it has failed */

    /* What the channel has had no room for, in order of precedence. */
    struct control_packet *controls;
    size_t control_first, control_end, control_capacity;
    MPID_Link sends, pushes;
    MPID_Link backlog; /* among the peers that have any; otherwise linked to itself */
    struct leftover *leftover;

    /* The message whose prefix is arriving: in a receive, or else kept for one. */
    MPID_Request *filling;
    MPID_Message *storing;
    size_t filled, to_fill;
    size_t owed;            /* credit that it has not been given back */
    size_t granted;         /* credit that it has beyond the setting */
    uint64_t next_look;     /* when to see again whether it has fallen silent */
    uint64_t last_taken_at; /* when its last large message was complete */

    placing placings[PLACE_CLASSES]; /* of ours */

    MPID_Name name;
    uint64_t node;
    void *address; /* of a peer of another job */
    size_t address_length;
    int holds;          /* MPID_Peer_hold's */
    bool is_unwanted;   /* the last of them has been released */
    bool is_late;       /* its link is wanted, but it has not published its address yet */
    bool has_left;      /* it has finalized with its link open, and may end without failing */
    bool may_be_killed; /* it is of another job, yet its end counts as a failure */
} peer;

/* By id; NULL for a rank of this job that has not been talked to, and for a free id. */
extern peer **peer_table;
extern int peer_count;

extern const channel_traits peer_no_traits;

/* Sets the table up, once. Tells whether any rank of the job shares no memory with this one. */
int peers_open(const char *job_name, int node_count, bool *needs_network);

route peer_route(int id);

/* NULL if memory has run out. */
peer *peer_create(int id);

/* The same for a peer of another job, which gets the lowest free id. */
peer *peer_add(MPID_Name name, uint64_t node, route way);
void peer_remove(peer *other);

static inline peer *peer_get(int id)
{
    return LIKELY(peer_table[id]) ? peer_table[id] : peer_create(id);
}

/* Makes the link if there is none, now or once the peer has started. Returns the peer's error. */
int peer_connect(peer *other);
/* What `small_bound` is while nothing waits. */
size_t peer_small_bound(const peer *other);
/* Makes a code whose message starts with who the peer is. */
int peer_error(const peer *other, int error_class, const char *what, const char *why);

#endif
