/* Finding the rank that holds up the others.
 *
 * A rank knows only whom it waits for directly. In a tree or a pipeline that is a neighbour, which
 * is itself waiting. So a wait for a neighbour is passed on to the late rank, as far as the
 * neighbour has waited for that one in turn. */
#ifndef SLUICE_PROFILE_BLAME_H
#define SLUICE_PROFILE_BLAME_H

#include "profile/summary.h"

typedef struct job_blame {
    int late;      /* the rank; or WHOM_UNKNOWN if none stands out, and then the rest is 0 */
    int site;      /* where it was waited for most */
    int waiters;   /* how many ranks it held up noticeably */
    uint64_t ns;   /* how long those waited for it, together */
    uint64_t *due; /* the same for each rank, whoever is late; the caller frees it */
} job_blame;

/* Without memory, no rank stands out. */
job_blame blame_find(const job_summary *job);
/* Whom the site waited for most, and for how long. */
int blame_at_site(const job_summary *job, const job_blame *blame, int site, uint64_t *ns);

#endif
