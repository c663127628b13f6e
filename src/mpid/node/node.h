/* The memory that a node's ranks share: one memfd, which all of them map. All of it starts as
 * zeroes, which is a valid state, so a rank can send to one that has not started. A page takes up
 * memory only once it is touched.
 *
 *     | header | a mailbox for each rank | endpoint 0's rings and lanes | the heap ...
 *
 * A neighbour is a rank of this node, known by its index among them. Once the memory is open it
 * stays for the life of the process, so a rank can end and start again without their knowing. */
#ifndef SLUICE_NODE_H
#define SLUICE_NODE_H

#include "mpid/core/peer.h"

enum { MOST_NEIGHBOURS = 4096, MOST_CPUS = 1024 };

typedef struct node_header {
    /* For wake.c. A rank sets its bit before it counts as a sleeper, and clears it once it runs. */
    _Alignas(APART) _Atomic int sleepers;
    _Atomic int ended;
    _Atomic int cpu_count; /* of `cpus` */
    _Atomic uint64_t sleeping[MOST_NEIGHBOURS / 64];

    _Alignas(APART) _Atomic uint64_t geometry; /* the first rank's sizes of ring and lane */
    _Atomic uint64_t heap_length, heap_in_use;
    _Atomic uint64_t cpus[MOST_CPUS / 64];       /* the union of the ranks' affinities */
    _Atomic uint64_t areas[MPID_MOST_ENDPOINTS]; /* where the heap has their rings and lanes */
    _Atomic uint64_t boards; /* and the ranks' hang boards, without mpiexec; or 0 */

    /* By CPU, for wait/wait.c: when a rank last yielded it, and last got it after a long time. */
    struct cpu_times {
        _Alignas(APART) _Atomic uint64_t yielded_at, regained_at;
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
    /* By endpoint: a sender rings it when the ring that it has written is not being watched. */
    _Alignas(APART) _Atomic bool doorbells[MPID_MOST_ENDPOINTS];
} mailbox;

/* Written only while the memory is being opened. */
typedef struct node_state {
    node_header *header;
    mailbox *mailboxes, *own_mailbox;
    int count, self; /* how many ranks the node has, and our index among them */
    int fd;
    uint64_t heap_start;
} node_state;

extern node_state node;

/* `fd` is the node's memfd. */
int node_open(int fd);

/* Makes the file at least that long. */
int node_grow(uint64_t size);
int node_map(uint64_t offset, size_t size, void **memory);
/* For memory that is mostly untouched, and that a core dump would touch and so allocate. */
int node_map_sparse(uint64_t offset, size_t size, void **memory);

#endif
