/* The file of --trace, in the JSON form of Chrome's Trace Event Format, which Perfetto reads. */
#ifndef SLUICE_PROFILE_TRACE_H
#define SLUICE_PROFILE_TRACE_H

#include <stdio.h>

#include "profile/summary.h"

typedef struct trace_writer {
    FILE *file;
    int error;       /* the first errno, or 0 */
    uint64_t origin; /* the time that is written as 0; itself 0 until the first rank */
    int cut_ranks;   /* how many had more than their share of the file */
} trace_writer;

/* For the start of a job. Returns NULL if a trace can be written there, and otherwise why not. */
const char *trace_refusal(const char *path);

trace_writer trace_open(const char *path);
/* `sites` is from summary_add. `ahead` is how far the rank's clock is ahead of the writer's. */
void trace_add(trace_writer *trace, const job_summary *job, int rank, const profile_sheet *sheet,
               const int sites[SHEET_ROWS], int64_t ahead);
void trace_close(trace_writer *trace);

#endif
