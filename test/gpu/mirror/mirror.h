/* A profiling layer that moves a program's buffers into GPU memory. It hands MPI a mirror of each
 * buffer, and at completion gives the program the bytes that have changed in the mirror. So it
 * needs no datatype's layout, and a wrong write to a gap or to a send buffer reaches the program.
 *
 * generate.py writes the calls that take a buffer; requests.c and windows.c have the others. */
#ifndef SLUICE_TEST_GPU_MIRROR_H
#define SLUICE_TEST_GPU_MIRROR_H

#include "gpu/memory.h"

#include <pthread.h>

/* ---- span.c: which bytes of a buffer a call uses ---- */

typedef struct Span {
    MPI_Aint low, high; /* from the buffer's address */
    bool is_bad;        /* the library is to refuse the call */
} Span;

/* `displacement` is in extents, or else in bytes. */
void span_add(Span *span, MPI_Count count, MPI_Datatype type, MPI_Aint displacement, bool in_bytes);

/* These are 0 for a communicator that has no such thing. */
int members(MPI_Comm comm);
int peers(MPI_Comm comm);
int indegree(MPI_Comm comm);
int outdegree(MPI_Comm comm);
int own_rank(MPI_Comm comm);
bool is_root(MPI_Comm comm, int root);
bool is_leaf(MPI_Comm comm, int root);

/* ---- place.c: where mirrors lie. Under `mirror_lock` ---- */

typedef enum Side { SEND, RECEIVE } Side;

/* As GPU_KINDS says. */
Kind choose_kind(Side side);
Block take_block(Kind kind, size_t bytes);
void return_block(Block block);

/* ---- mirror.c ---- */

typedef struct Mirror {
    struct Mirror *next; /* of the same call */
    char *host, *gpu;
    char *agreed; /* what both held when they were last compared */
    size_t bytes;
    Side side;
    Block block;
} Mirror;

extern pthread_mutex_t mirror_lock;

/* Returns what to pass instead of `buffer`: the same, if it cannot be mirrored. Takes the lock. */
void *mirror_add(Mirror **list, const void *buffer, Span span, Side side);

/* Each is for a whole list, under the lock. */
void mirrors_refill(Mirror *list);
void mirrors_push(Mirror *list); /* only what the program has changed */
void mirrors_pull(Mirror *list);
void mirrors_end(Mirror *list); /* pulls, and frees */

/* ---- requests.c, windows.c: how a call ends. These take the lock, and return `error` ---- */

/* The mirrors of a call that has returned, until it is complete. */
typedef struct Pending {
    Mirror *mirrors;
    int users; /* an access with a request is complete with that, or with its epoch */
    bool is_persistent;
    MPI_Request request;
    struct Pending *next_request;
    MPI_Win win;
    int target;
    unsigned long serial;
    struct Pending *next_access;
} Pending;

Pending *pending_new(Mirror *mirrors);
void pending_complete(Pending *pending); /* under the lock */
void keep_for_request(Pending *pending, MPI_Request request);
void pull_abandoned(void); /* under the lock */

int end_local(Mirror *mirrors, int error);
int end_blocking(Mirror *mirrors, int error);
int end_request(Mirror *mirrors, int error, const MPI_Request *request, bool is_persistent);
int end_access(Mirror *mirrors, int error, const MPI_Request *request, MPI_Win win, int target);

/* A blocking call may order accesses to windows, so their mirrors are brought up to date. */
void begin_blocking(void);

/* Split collectives on files. */
int end_split_begin(Mirror *mirrors, int error, MPI_File file, const void *passed);
void *split_buffer(MPI_File file, const void *buffer);
int end_split_end(int error, MPI_File file);

#endif
