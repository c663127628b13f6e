/* Our own standard output or error, or a file of output. Bytes are queued, so that a reader who is
 * slow, or a pager, holds up the ranks that print and not the serving of the job. */
#ifndef SLUICE_MPIEXEC_SINK_H
#define SLUICE_MPIEXEC_SINK_H

#include <stdbool.h>
#include <stddef.h>

typedef struct sink {
    int fd;
    int error; /* of the write that failed; all that comes after is dropped */
    bool is_file;
    char *queue;
    size_t start, end, capacity;
} sink;

sink sink_open(int fd);
void sink_close(sink *to);
void sink_add(sink *to, const char *bytes, size_t length);
/* Writes what it can without blocking. Returns whether the queue got shorter. */
bool sink_flush(sink *to);
/* Has the loop wait until the rest can be written. */
void sink_watch(const sink *to);
bool sink_is_empty(const sink *to);
bool sink_is_congested(const sink *to);

#endif
