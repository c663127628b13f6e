/* The memory that a node's ranks share: one memfd, which all of them map. All of it starts as
 * zeroes, which is a valid state, so a rank can send to one that has not started. A page takes up
 * memory only once it is touched.
 *
 *     | header, with a line for each group | a mailbox for each rank | their doorbells |
 *     | endpoint 0's rings and lanes | the heap ...
 *
 * A neighbour is a rank of this node, known by its index among them. Once the memory is open it
 * stays for the life of the process, so a rank can end and start again without their knowing. */
#ifndef SLUICE_NODE_H
#define SLUICE_NODE_H

#include "mpid/core/peer.h"

enum { MOST_NEIGHBOURS = 4096, MOST_CPUS = 1024 };

/* Where each rank has a bit to set, a group of consecutive ranks shares a line. With a rank that
 * clears the bits, that makes 16 writers. */
enum { GROUP_SIZE = 15, MOST_GROUPS = (MOST_NEIGHBOURS - 1) / GROUP_SIZE + 1 };

static inline uint32_t group_bit(int neighbour)
{
    return 1U << neighbour % GROUP_SIZE;
}

typedef struct node_header {
    /* For wake.c. A rank sets its own bit before it sleeps, and clears it once it runs. */
    struct node_group {
        _Alignas(APART) _Atomic uint32_t sleeping, ended;
    } groups[MOST_GROUPS];

    _Alignas(APART) _Atomic uint64_t heap_length, heap_in_use;
    _Alignas(APART) _Atomic uint64_t geometry;   /* the first rank's sizes of ring and lane */
    _Atomic int cpu_count;                       /* of `cpus` */
    _Atomic uint64_t cpus[MOST_CPUS / 64];       /* the union of the ranks' affinities */
    _Atomic uint64_t areas[MPID_MOST_ENDPOINTS]; /* where the heap has their rings and lanes */
    _Atomic uint64_t boards; /* and the ranks' hang boards, without mpiexec; or 0 */

    /* By CPU, for wait/wait.c: when a rank last gave it up, and last got it after a long time.
     * Only the ranks on that CPU write its line, one at a time. */
    struct cpu_times {
        _Alignas(APART) _Atomic uint64_t left_at, regained_at;
    } cpu_times[MOST_CPUS];
} node_header;

typedef enum life_phase { PHASE_RUNNING, PHASE_ENDING, PHASE_ENDED } life_phase;

typedef struct mailbox {
    _Alignas(APART) _Atomic uint32_t sleep; /* a futex, which every send reads: see wake.h */
    _Atomic life_phase phase;
    _Atomic int pid;          /* publishes the two fields below */
    uint64_t token, token_at; /* a random number, and its address in the rank's own memory */
    char socket_name[8];
    _Alignas(APART) _Atomic uint64_t life, looked_at; /* for life.c */
    /* For wait/balance.c: */
    _Atomic uint32_t load; /* the rank's work, in 65536ths of a CPU */
    _Atomic int home;      /* the index of its CPU plus 1, or 0 until it is given one */
} mailbox;

/* A rank has one for each group. A sender whose ring is not watched sets its bit, by endpoint. They
 * lie outside the endpoints' areas, so that polling an idle endpoint touches no page there. */
typedef struct doorbell {
    _Alignas(APART) _Atomic uint16_t callers[MPID_MOST_ENDPOINTS];
} doorbell;

/* Written only while the memory is being opened. */
typedef struct node_state {
    node_header *header;
    mailbox *mailboxes, *own_mailbox;
    doorbell *doorbells; /* by rank, and then by group */
    int count, self;     /* how many ranks the node has, and our index among them */
    int group_count;
    int fd;
    uint64_t heap_start;
} node_state;

extern node_state node;

static inline struct node_group *node_own_group(void)
{
    return &node.header->groups[node.self / GROUP_SIZE];
}

static inline doorbell *node_doorbells_of(int neighbour)
{
    return &node.doorbells[(size_t)neighbour * node.group_count];
}

/* `fd` is the node's memfd. */
int node_open(int fd);

/* Makes the file at least that long. */
int node_grow(uint64_t size);
int node_map(uint64_t offset, size_t size, void **memory);
/* For memory that is mostly untouched, and that a core dump would touch and so allocate. */
int node_map_sparse(uint64_t offset, size_t size, void **memory);

#endif
