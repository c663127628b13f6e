#include "mpiexec/job/job.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "mpiexec/job/boards.h"

job *jobs;

/* ---- Freeing ---- */

void rank_leave_block(rank *member)
{
    if (member->lease)
        lease_release(member->lease);
    member->lease = NULL;
}

void job_free(job *unwanted)
{
    for (int i = 0; i < unwanted->size; i++) {
        rank_leave_block(&unwanted->ranks[i]);
        hwloc_bitmap_free(unwanted->ranks[i].cpus);
        hwloc_bitmap_free(unwanted->ranks[i].devices);
    }
    if (unwanted->memory >= 0)
        close(unwanted->memory);
    boards_free(unwanted);
    store_clear(&unwanted->values);
    programs_free(&unwanted->programs);
    free(unwanted->ranks);
    free(unwanted);
}

void jobs_sweep(void)
{
    for (job **link = &jobs; *link;) {
        job *each = *link;
        if (each->number > 0 && each->running == 0) {
            *link = each->next;
            job_free(each);
        } else {
            link = &each->next;
        }
    }
}

/* ---- Running ranks ---- */

int jobs_running_ranks(void)
{
    int count = 0;
    for (const job *each = jobs; each; each = each->next)
        count += each->running;
    return count;
}

rank *jobs_find_rank(pid_t pid)
{
    for (job *each = jobs; each; each = each->next)
        for (int i = 0; i < each->size; i++)
            if (each->ranks[i].pid == pid)
                return &each->ranks[i];
    return NULL;
}

hwloc_cpuset_t jobs_busy_cpus(void)
{
    hwloc_cpuset_t busy = bitmap_new();
    for (const job *each = jobs; each; each = each->next)
        for (int i = 0; i < each->size; i++)
            if (each->ranks[i].pid > 0 && each->ranks[i].cpus &&
                !hwloc_bitmap_isequal(each->ranks[i].cpus, machine_cpus()))
                hwloc_bitmap_or(busy, busy, each->ranks[i].cpus);
    return busy;
}

void rank_ended(rank *gone)
{
    gone->pid = 0;
    gone->ended = true;
    gone->job->running--;
    rank_leave_block(gone);
}

const char *rank_title(const rank *named)
{
    static char title[256];
    char of_job[32] = "";
    if (named->job->number > 0)
        snprintf(of_job, sizeof of_job, " of spawned job %d", named->job->number);
    snprintf(title, sizeof title, "rank %d%s (%.160s)", named->number, of_job,
             named->app->argv.items[0]);
    return title;
}
