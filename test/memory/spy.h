/* Watches what the ucx channel asks of UCX. Link spy.c into a program with -rdynamic. */
#ifndef SLUICE_TEST_SPY_H
#define SLUICE_TEST_SPY_H

#include <stdbool.h>
#include <stddef.h>

typedef struct spy_counts {
    int maps, unmaps;
    size_t mapped_bytes; /* now */
    /* What went with a handle. A handle that is dead or does not cover the bytes ends the test. */
    size_t bytes_sent, bytes_received;
} spy_counts;

extern spy_counts spy;

/* While it is set, ucp_mem_map fails with an I/O error. */
extern bool spy_refuses;

bool spy_is_mapped(const void *address);

#endif
