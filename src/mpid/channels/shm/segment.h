/* The memory that a node's ranks share, and this rank's view of it. All of it starts as zeroes,
 * which is a valid state, so a rank can send to one that has not started. A page takes up memory
 * only once it is touched.
 *
 *     | node | a mailbox a rank | a ring a pair, by receiver | lanes, by sender | heap ...
 *
 * A ring carries one sender's packets to one receiver. Data that is too long for it goes through a
 * lane: a larger circular buffer that the sender lends to one receiver at a time. The heap grows
 * at the end of the file, for MPID_Shared_alloc and for what spills over from full rings. */
#ifndef SLUICE_SHM_SEGMENT_H
#define SLUICE_SHM_SEGMENT_H

#include "machine/handoff.h"
#include "mpid/channels/shm/shm.h"
#include "util/basics.h"

enum { MAX_LANES = 8, WORD_COUNT = 512, MAX_LOCAL_RANKS = 4096, MAX_CPUS = 1024 };
/* Processors fetch lines in pairs, so what is written by different ranks lies this far apart. */
enum { APART = 2 * CACHE_LINE };

typedef struct shm_node {
    _Alignas(APART) _Atomic int sleepers;
    _Atomic int ended;
    _Atomic int cpu_count; /* of `cpus`, the union of the ranks' affinities */
    /* A rank sets its bit before it counts as a sleeper, and clears it once it runs again. */
    _Atomic uint64_t sleeping[MAX_LOCAL_RANKS / 64];
    _Alignas(APART) _Atomic uint64_t geometry; /* the first rank's sizes of ring and lane */
    _Atomic uint64_t heap_length, heap_in_use;
    _Atomic uint64_t cpus[MAX_CPUS / 64];
} shm_node;

enum { AWAKE = 0, ON_FUTEX = 1, ON_SOCKET = 2, WANTS_ROOM = 4 };

typedef struct shm_mailbox {
    _Alignas(APART) _Atomic uint32_t sleep; /* a futex; every send reads it */
    _Atomic shm_phase phase;
    _Atomic int pid;          /* publishes the three fields below */
    uint64_t token, token_at; /* a random number, and its address in the rank's own memory */
    char socket_name[8];
    _Alignas(APART) _Atomic uint64_t life, looked_at; /* for deaths.c */
    /* A sender whose ring is not watched sets its bit in `callers`, and then `doorbell`. */
    _Alignas(APART) _Atomic uint32_t doorbell;
    _Atomic uint64_t callers[MAX_LOCAL_RANKS / 64];
    _Alignas(APART) _Atomic uint32_t activity; /* counts entries to shm_send, and exits */
    _Atomic uint32_t load;                     /* both for balance.c */
    _Atomic int home;                          /* plus 1; 0 until one is given */
    _Alignas(APART) _Atomic uint64_t words[WORD_COUNT];
} shm_mailbox;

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
    _Alignas(APART) shm_line lines[];
} shm_ring;

typedef struct shm_lane {
    shm_link *borrower;
    uint32_t start, position;
    uint32_t reach; /* from here on, an empty lane starts again at its beginning */
    uint32_t burst; /* bytes that it has taken since it was last prepared */
    uint32_t prepared, to_prepare;
} shm_lane;

/* Private to this rank. Positions count on for ever, modulo 2^32. */
struct shm_link {
    shm_ring *out, *in;
    shm_mailbox *mailbox;   /* the peer's */
    uint32_t sent, blanked; /* lines */
    uint32_t send_bound;    /* where the ring was last seen to be full */
    unsigned polls_at_blanking;
    uint32_t lane_sent, lane_taken_seen;
    uint32_t received, lane_received;
    shm_lane *lane;
    handoff way;
    const char *peer_lanes;
    int peer;
    uint32_t received_at_review, activity_seen;
    bool is_known, is_watched;
    enum { PULL_UNTRIED, PULL_WORKS, PULL_FAILS } pull;
    struct {
        shm_line *last;       /* NULL unless a spill of ours may still be open */
        uint16_t chunk, room; /* the latest chunk, and how many of its lines are left */
        int place;            /* among the links that spill */
    } spill;
    shm_line *peer_spill_area;
    uint32_t next_spilled; /* where the reading of the peer's spill has paused, or 0 */
};

typedef struct shm_segment {
    shm_node *node;
    shm_mailbox *mailbox; /* ours */
    uint32_t ring_lines, max_packet_lines, lane_size;
    int count, index; /* of the node's ranks, and ours among them */
    int lane_count, fd;
    char *own_lanes;
    shm_link *links; /* by index */
    size_t size;     /* without the heap */
    unsigned polls;
    shm_link *bursting; /* has been sent many packets since the last poll */
    shm_lane *filled;   /* has been written since the last poll, or is being prepared for more */
    shm_lane lanes[MAX_LANES];
} shm_segment;

extern shm_segment segment;

/* The peer's index among the node's ranks, or -1. */
int segment_index_of(int peer);
/* The link to the node's rank of that index, filled in on first use. */
shm_link *segment_link(int index);
shm_mailbox *segment_mailbox(int index);
/* How many of the node's ranks sleep or have ended. */
int segment_resting(void);
/* Makes the file at least that long. */
int segment_grow(uint64_t size);
int segment_map(uint64_t offset, size_t size, void **memory);
/* Offsets in the file, which count against no limit on memory. */
int heap_take_space(size_t size, uint64_t *start);
/* Wakes the rank if it sleeps. */
void mailbox_wake(shm_mailbox *mailbox);
/* Gives the link a lane that nobody has, or else one whose receiver has emptied it. */
bool lane_borrow(shm_link *link);
/* Copies the first of the bytes to the link's lane, or gives 0 if that is full. */
shm_lane_data lane_write(shm_link *link, const void *from, size_t length);
/* Uses an idle moment to take back a few of the lines that the next message will fill. */
void lane_prepare(void);
/* Uses the time after a burst to take back the lines for another. */
void ring_prepare_for_burst(void);
/* Sends a packet whose length is IN_SPILL, in the line that a ring always keeps blank. */
void ring_send_marker(shm_link *link, const void *body, size_t size);
/* For a link with a spill: whether the receiver has closed it, so that the ring may be used. */
bool spill_has_closed(shm_link *link);
/* Delivers spilled packets, and moves `position` past the marker after the last. Returns the
 * device's hint that it has what it waits for. */
bool spill_take(shm_link *link, const shm_line *marker, uint32_t *position);
/* Says whether this process is one whose end would be a death. */
void deaths_note_phase(shm_phase phase);
/* Sets up the list of rings to poll. */
bool watch_open(void);
/* Watches again any ring that has a packet. */
void watch_stragglers(void);

#endif
