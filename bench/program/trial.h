/* What the timed kernels share. All is standard MPI, so one source serves every library. */
#ifndef BENCH_TRIAL_H
#define BENCH_TRIAL_H

#include <mpi.h>
#include <stdbool.h>
#include <stddef.h>

/* The words that vary a kernel. bench/driver/operations.py combines them. */
/* clang-format off */
#define OPTIONS(X)                                                                                 \
    X(unchanged) X(alloc_mem) X(threads) X(own_comms)                      /* any kernel */        \
    X(persistent) X(synchronous) X(polling) X(matched)                     /* messages */          \
    X(subarray) X(indexed) X(structure)                                    /* datatypes */         \
    X(nonblocking) X(v) X(w) X(neighbor) X(fixed_root) X(in_place)         /* collectives */       \
    X(allocate) X(shared) X(dynamic) X(pscw) X(lock) X(flush)              /* windows */           \
    X(flushed)                                                             /* files */             \
    X(host) X(fresh) X(column)                                             /* GPUs */
/* clang-format on */

typedef struct {
#define X(name) bool name;
    OPTIONS(X)
#undef X
} Options;

typedef struct {
    MPI_Comm comm;
    int rank, size, tag;
    int left, right; /* in a ring of all ranks */
    Options is;
    double *out, *in; /* each has room for `blocks` blocks */
    int count;        /* of doubles in a block */
    int blocks;
    long step;  /* counts from 0, and step 0 is not timed */
    long stamp; /* differs in every step of a job, so that stale data shows */
} Trial;

/* Only `step` is timed. The other two may be NULL. A table of kernels ends with an empty one. */
typedef struct {
    const char *name;
    void (*step)(Trial *), (*prepare)(Trial *), (*finish)(Trial *);
} Kernel;

extern const Kernel message_kernels[], collective_kernels[], window_kernels[], file_kernels[],
    cg_kernels[], transpose_kernels[], manager_kernels[], gpu_kernels[];

/* Before MPI_Init, as the peers need. */
void start_gpu(void);

/* Ends the job with that message unless it holds. */
void require(bool holds, const char *message);
void *zeroed(size_t count, size_t size);
double now_ns(void);

/* Element i of a block is first + slope * i. All are integers, so sums are exact in any order. */
void fill(double *block, int count, double first);
void check(const double *block, int count, double first, double slope);

/* A block's `id` tells it from the others of a step. */
double first_of(const Trial *t, int id);
void write_block(const Trial *t, double *block, int count, int id);
void read_block(const Trial *t, const double *block, int count, int id);

static inline double *block_at(const Trial *t, double *buffer, int index)
{
    return buffer + (size_t)index * t->count;
}

/* Where part `index` starts, when `total` things are cut into `parts`. */
static inline int cut(int total, int parts, int index)
{
    return (int)((long)total * index / parts);
}

/* MPI_STATUSES_IGNORE, hidden from gcc, which takes MPICH's for an array of no elements. */
extern MPI_Status *const no_statuses;

#endif
