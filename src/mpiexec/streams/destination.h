/* Where the ranks' output goes: to our own two streams, or to files. */
#ifndef SLUICE_MPIEXEC_DESTINATION_H
#define SLUICE_MPIEXEC_DESTINATION_H

#include <sys/types.h>

#include "mpiexec/streams/loop.h"
#include "mpiexec/streams/pattern.h"
#include "mpiexec/streams/sink.h"

typedef struct destination {
    struct destination *next;
    sink sink;
    char *path; /* NULL for our own streams */
    bool is_terminal;

    /* How the ranks take turns, which output.c decides. */
    int writers; /* the streams that lead here, or are copied here */
    bool mid_line, in_long_line;
    struct stream *floor; /* who left the line unfinished, if still there */
    milliseconds floor_until;
} destination;

/* One and the same if both go to one file, which keeps their order. */
extern destination *standard_out, *standard_err;

void destinations_setup(void);
/* Empties the file and makes its folders, unless the session has used it before. */
int destination_open(const char *pattern, pattern_values values, destination **opened);

/* Also closes the files that have no writer left. Returns whether anything was written. */
bool destinations_flush(void);
void destinations_watch(void);
bool destinations_are_empty(void);
/* Closes our standard output or error once no rank's stream leads there, so that its reader sees
 * the end. */
void destinations_close_idle(void);
/* Our standard output or a file, if writing to it has failed; otherwise NULL. */
const destination *destinations_failed(void);

#endif
