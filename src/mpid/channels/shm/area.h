/* One endpoint's area of the node's memory, and this rank's view of it.
 *
 *     | a control block for each rank | a ring for each pair, by receiver | lanes, by sender |
 *
 * A ring carries one sender's packets to one receiver. Data that is too long for it goes through a
 * lane: a larger circular buffer that the sender lends to one receiver at a time. Only the pages
 * that carry something take up memory. */
#ifndef SLUICE_SHM_AREA_H
#define SLUICE_SHM_AREA_H

#include "machine/handoff.h"
#include "mpid/channels/shm/shm.h"

enum { MOST_LANES = 32 };

typedef struct shm_control {
    _Alignas(APART) _Atomic uint32_t activity; /* odd while the rank sends or copies to a peer */
    _Alignas(APART) _Atomic uint64_t claims[CLAIM_WORDS];
} shm_control;

/* A packet fills whole lines of a ring. One that starts near the end runs on into spare lines. */
typedef struct shm_line {
    _Alignas(CACHE_LINE) _Atomic uint32_t stamp; /* its position plus 1, once it is complete */
    uint8_t kind, head_size;
    uint16_t length; /* of the data after the head, or IN_LANE or IN_SPILL */
    unsigned char body[CACHE_LINE - 8];
} shm_line;

enum { PREAMBLE = offsetof(shm_line, body), IN_SPILL = UINT16_MAX - 1, IN_LANE = UINT16_MAX };

static inline uint32_t lines_for(size_t body)
{
    return (PREAMBLE + body + CACHE_LINE - 1) / CACHE_LINE;
}

/* An offset in the sender's lanes, times 2^32, plus a length. It is no struct, since loading two
 * fields at once would wait until they, and the long copy before them, have been stored. */
typedef uint64_t shm_lane_data;

static inline uint32_t lane_data_offset(shm_lane_data data)
{
    return data >> 32;
}

static inline uint32_t lane_data_length(shm_lane_data data)
{
    return (uint32_t)data;
}

/* The receiver writes the counters, and the sender the lines. */
typedef struct shm_ring {
    _Alignas(APART) _Atomic uint32_t lines_taken, lane_bytes_taken;
    _Alignas(CACHE_LINE) _Atomic bool watched;
    _Atomic bool is_closed; /* the receiver has given the link up */
    _Alignas(APART) shm_line lines[];
} shm_ring;

/* ---- Private to this rank. Positions count on for ever, modulo 2^32 ---- */

typedef struct shm_lane {
    shm_link *borrower;
    uint32_t start, position;
    uint32_t reach; /* from here on, an empty lane starts again at its beginning */
} shm_lane;

struct shm_link {
    shm_ring *out, *in;
    mailbox *mailbox;       /* the peer's */
    uint32_t sent, blanked; /* lines */
    uint32_t send_bound;    /* where the ring was last seen to be full */
    uint32_t received;
    peer *peer;
    shm_endpoint *own;
    unsigned polls_at_blanking; /* the endpoint's count, at the last batch of blanking */

    uint32_t lane_sent, lane_taken_seen, lane_received;
    shm_lane *lane;
    handoff handoff;
    const char *peers_lanes;
    shm_control *peers_control;
    _Atomic uint16_t *doorbell; /* the peer's, for our group and endpoint */
    uint32_t received_at_review, activity_seen;
    bool is_known, is_watched;
    struct {
        shm_line *last;       /* NULL unless a spill of ours may still be open */
        uint16_t chunk, room; /* the latest chunk, and how many of its lines are left */
        int index;            /* among the links that spill */
    } spill;
    shm_line *peers_spill_area;
    uint32_t next_spilled; /* where the reading of the peer's spill has paused, or 0 */
};

struct shm_endpoint {
    _Alignas(APART) doorbell *doorbells;
    int number;         /* the endpoint's */
    shm_link **watched; /* the links whose rings are polled */
    int watched_count;
    unsigned polls;
    shm_link *bursting; /* has been sent many packets since the last poll */
    bool is_in_burst;   /* a lane has been written since the last poll that found nothing */
    shm_link **known;   /* those that have ever been watched */
    int known_count;

    endpoint *home;
    char *area;
    shm_control *control;
    uint32_t activity;
    char *lane_memory;
    shm_lane lanes[MOST_LANES];
    int next_lane;
    struct spill_area *spill;              /* NULL until it is needed */
    uint16_t claim_borrowers[CLAIM_WORDS]; /* a neighbour's index plus 1, or 0 */
};

/* The same for all endpoints and ranks of the node. */
typedef struct shm_geometry {
    uint32_t ring_lines, most_packet_lines, lane_size;
    int lane_count;
    size_t rings_at, ring_size, lanes_at, area_size;
} shm_geometry;

extern shm_geometry geometry;

/* The longest data that shm_send_small takes. */
size_t ring_small_limit(void);
/* Uses the time after a burst to take back the lines for another. */
void ring_prepare_for_burst(shm_endpoint *own);
/* Sends a packet whose length is IN_SPILL, in the line that a ring always keeps blank. */
void ring_send_marker(shm_link *link, const void *body, size_t size);

/* Gives the link a lane that nobody has, or else one whose receiver has emptied it. */
bool lane_borrow(shm_link *link);
/* Copies the first of the bytes to the link's lane, or gives 0 if that is full. */
shm_lane_data lane_write(shm_link *link, const void *from, size_t length);

/* For a link with a spill: whether the receiver has closed it, so that the ring may be used. */
bool spill_has_closed(shm_link *link);
/* Delivers spilled packets, and moves `position` past the marker after the last. Returns the
 * device's hint that it has what it waits for. */
bool spill_take(shm_link *link, const shm_line *marker, uint32_t *position);

#endif
