/* The patterns of communication that the sweep times, between two ranks. */
#ifndef BENCH_PATTERNS_H
#define BENCH_PATTERNS_H

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    int rank;
    unsigned char *out, *in;
    size_t bytes;     /* of one message */
    size_t room;      /* of each buffer: at least two messages */
    unsigned stamp;   /* differs in every step, so that stale data shows */
    bool is_thorough; /* write and check every byte, not only the two ends */
} Trial;

/* Does one step, and returns how many operations that was. A wrong byte aborts the job. */
typedef int Pattern(Trial *trial);

/* NULL if there is none of that name. */
Pattern *pattern_named(const char *name);

#endif
