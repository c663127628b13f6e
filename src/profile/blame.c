#include "profile/blame.h"

#include <stdlib.h>

/* A sweep follows any chain of waits that runs its way. One through a tree of 16 million ranks
 * turns round no more often than this. */
enum { SWEEPS = 24 };

/* NOLINTBEGIN(bugprone-macro-parentheses): `each` is declared here, and so takes none. */
#define FOR_EACH_WAIT(each, total)                                                             \
    for (const sheet_wait *each = (total)->waits; each < (total)->waits + (total)->wait_count; \
         each++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* The rank that is waited for, and does not wait. Many ranks wait for a tree's root, so what is
 * held against a rank counts only up to the longest that any one has waited. */
static int find_suspect(const job_summary *job, uint64_t awaited[])
{
    uint64_t longest = 0, best_lead = 0;
    for (const rank_total *total = job->ranks; total < job->ranks + job->size; total++) {
        longest = size_max(longest, total->waited_ns);
        FOR_EACH_WAIT(each, total)
        if (each->whom >= 0)
            awaited[each->whom] += each->ns;
    }
    int suspect = WHOM_UNKNOWN;
    for (int rank = 0; rank < job->size; rank++) {
        const uint64_t against = size_min(awaited[rank], longest), own = job->ranks[rank].waited_ns;
        if (against > own + best_lead) {
            best_lead = against - own;
            suspect = rank;
        }
        awaited[rank] = 0;
    }
    return suspect;
}

static uint64_t part_due(const job_blame *blame, const sheet_wait *wait)
{
    if (wait->whom < 0 || blame->late < 0)
        return 0;
    return wait->whom == blame->late ? wait->ns : size_min(wait->ns, blame->due[wait->whom]);
}

static void pass_waits_on(const job_summary *job, job_blame *blame)
{
    for (int sweep = 0; sweep < SWEEPS; sweep++)
        for (int i = 0; i < job->size; i++) {
            const int rank = sweep % 2 ? job->size - 1 - i : i;
            uint64_t due = 0;
            FOR_EACH_WAIT(each, &job->ranks[rank])
            due += part_due(blame, each);
            blame->due[rank] = rank == blame->late ? 0 : due;
        }
}

/* Returns how long those ranks have waited in all, for anybody. */
static uint64_t count_waiters(const job_summary *job, job_blame *blame)
{
    uint64_t longest = 0, waited = 0;
    for (int rank = 0; rank < job->size; rank++)
        longest = size_max(longest, blame->due[rank]);
    for (int rank = 0; rank < job->size; rank++)
        if (blame->due[rank] > longest / 10) {
            blame->waiters++;
            blame->ns += blame->due[rank];
            waited += job->ranks[rank].waited_ns;
        }
    return waited;
}

static int worst_site(const job_summary *job, const job_blame *blame)
{
    uint64_t due[SUMMARY_SITES] = {0};
    int worst = 0;
    for (const rank_total *total = job->ranks; total < job->ranks + job->size; total++)
        FOR_EACH_WAIT(each, total)
    if ((due[each->row] += part_due(blame, each)) > due[worst])
        worst = each->row;
    return worst;
}

job_blame blame_find(const job_summary *job)
{
    uint64_t *due = calloc((size_t)job->size, sizeof *due);
    const job_blame nobody = {WHOM_UNKNOWN, .due = due};
    job_blame blame = {due ? find_suspect(job, due) : WHOM_UNKNOWN, .due = due};
    if (blame.late == WHOM_UNKNOWN)
        return nobody;
    pass_waits_on(job, &blame);
    const uint64_t waited = count_waiters(job, &blame);
    /* It must cause a quarter of all waiting, and itself wait less than half as long as the rest.
     */
    if (blame.waiters == 0 || blame.ns < job->waited_ns / 4 ||
        job->ranks[blame.late].waited_ns > waited / (uint64_t)blame.waiters / 2)
        return nobody;
    blame.site = worst_site(job, &blame);
    return blame;
}

int blame_at_site(const job_summary *job, const job_blame *blame, int site, uint64_t *ns)
{
    *ns = 0;
    const int lowest = whom_lock_of(job->size - 1);
    uint64_t *sums = calloc((size_t)(job->size - lowest), sizeof *sums);
    if (!sums)
        return WHOM_UNKNOWN;
    for (const rank_total *total = job->ranks; total < job->ranks + job->size; total++)
        FOR_EACH_WAIT(each, total)
    if (each->row == site) {
        sums[blame->late - lowest] += part_due(blame, each);
        sums[each->whom - lowest] += each->ns - part_due(blame, each);
    }
    int most = WHOM_UNKNOWN;
    for (int whom = lowest; whom < job->size; whom++)
        if (sums[whom - lowest] > sums[most - lowest])
            most = whom;
    *ns = sums[most - lowest];
    free(sums);
    return most;
}
