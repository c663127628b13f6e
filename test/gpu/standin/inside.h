/* A stand-in for libcuda.so.1, with two GPUs. Their memory lies at addresses that fault when the
 * host touches them, and work on a stream is done only once somebody waits for it. What the real
 * driver refuses is refused, and what it leaves undefined ends the process. One lock covers all. */
#ifndef SLUICE_TEST_GPU_STANDIN_INSIDE_H
#define SLUICE_TEST_GPU_STANDIN_INSIDE_H

#include "gpu/standin/standin.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/types.h>

#pragma GCC visibility push(hidden)

#define REQUIRE(condition, error)      \
    do {                               \
        if (!(condition))              \
            return CUDA_ERROR_##error; \
    } while (0)

#define MISUSE(...)                                       \
    do {                                                  \
        fprintf(stderr, "stand-in driver: " __VA_ARGS__); \
        fputc('\n', stderr);                              \
        abort();                                          \
    } while (0)

/* ---- driver.c ---- */

struct CUctx_st {
    CUdevice device;
    int board;  /* its number before CUDA_VISIBLE_DEVICES */
    int resets; /* streams and modules from before the last one are gone */
    CUstream default_stream;
};

typedef struct Function {
    const char *name;
    long calls;
    struct Function *next;
} Function;

typedef enum Need { NOTHING, STARTED, CONTEXT } Need;

CUresult enter(Function *function, Need need);
void leave(const CUresult *entered);

/* Begins each of the driver's functions: counts the call, and holds the lock until it returns. */
#define ENTER(need)                                                                    \
    static Function function_ = {.name = __func__};                                    \
    const CUresult entered_ __attribute__((cleanup(leave))) = enter(&function_, need); \
    if (entered_ != CUDA_SUCCESS)                                                      \
    return entered_

extern Usage usage;

CUcontext current_context(void);
bool is_visible(int board);
void *zeroed(size_t bytes);

/* ---- ranges.c ---- */

enum { PAGE = 4096, GRANULE = 2 << 20 };

typedef enum Origin { PINNED, MANAGED, ALLOCATED, IMPORTED, POOLED, RESERVED } Origin;

/* The page before an allocation's bytes in its owner's file. */
typedef struct Header {
    _Atomic uint64_t id; /* 0 once it is freed */
    atomic_int users;    /* the owner and the importers; the last one gives the pages back */
} Header;

typedef struct Granule {
    uint64_t id; /* 0 if nothing is mapped */
    bool is_accessible;
} Granule;

typedef struct Range {
    CUdeviceptr start;
    size_t bytes;
    Origin origin;
    uint64_t id;
    CUcontext context;
    Header *header;    /* ALLOCATED, IMPORTED */
    off_t offset;      /* the same: of the header in the file */
    int owner, opened; /* IMPORTED: the process, and how often */
    CUdeviceptr owners_start;
    Granule *granules; /* RESERVED */
} Range;

extern Range **ranges; /* by address */
extern size_t range_count;

Range *range_at(CUdeviceptr address);
/* NULL if there is no room. With a file, the bytes are those after the header at `offset`. */
Range *range_new(Origin origin, size_t bytes, int file, off_t offset);
void range_free(Range *range);

/* Where the host finds these bytes; NULL if they begin in a range and are not all usable. */
char *reach(CUdeviceptr address, size_t bytes);

/* ---- streams.c ---- */

struct CUstream_st {
    CUcontext context;
    struct Work *first, **last;
    int queries, resets;
    bool is_blocking; /* its work and the default stream's keep their order */
    CUstream next;
};

/* `perform` gets a copy of the `bytes` at `details`. */
void enqueue(CUstream stream, void (*perform)(CUcontext, const void *), const void *details,
             size_t bytes);
/* For NULL the current context's default stream; NULL if there is no such stream. */
CUstream live_stream(CUstream stream);
void finish(CUstream stream);
void finish_all(void);

#pragma GCC visibility pop

#endif
