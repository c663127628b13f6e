/* Makes the profile and the trace of a job from its ranks' sheets, one sheet at a time. */
#ifndef SLUICE_PROFILE_REPORT_H
#define SLUICE_PROFILE_REPORT_H

#include "profile/trace.h"

/* What is wanted comes from the first sheet. */
typedef struct job_report {
    job_summary *summary; /* NULL without memory */
    bool wants_profile;
    char trace_path[PATH_MAX];
    trace_writer trace;
} job_report;

void job_report_begin(job_report *report, int ranks);
/* The sheet has room for `most_events`. It is mended, if the program has written over it. `ahead`
 * is how far the rank's clock is ahead of this process's. */
void job_report_add(job_report *report, int rank, profile_sheet *sheet, size_t most_events,
                    int64_t ahead);
/* Writes to standard error, as `speaker`: the profile, and any trouble with the trace. Returns
 * whether all went well. */
bool job_report_end(job_report *report, const char *speaker);

#endif
