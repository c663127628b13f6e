#include "mpiexec/job.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "mpiexec/dropin/dropin.h"
#include "mpiexec/hang/boards.h"
#include "mpiexec/options/options.h"
#include "mpiexec/placement/placement.h"
#include "mpiexec/run/process.h"

job *jobs;

/* ---- Making and freeing ---- */

static void leave_block(rank *member)
{
    if (member->lease)
        lease_release(member->lease);
    member->lease = NULL;
}

static void job_free(job *unwanted)
{
    for (int i = 0; i < unwanted->size; i++) {
        leave_block(&unwanted->ranks[i]);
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

static int add_ranks(job *created)
{
    int size = programs_size(&created->programs);
    if (size > MAX_RANKS)
        return refuse(PMI_ERR_BAD_PARAM, "a job has at most %d ranks", MAX_RANKS);
    created->ranks = allocate((size_t)size, sizeof *created->ranks);
    for (size_t i = 0; i < created->programs.count; i++) {
        program *app = &created->programs.items[i];
        if (!options.dry_run) {
            TRY(program_find(app));
            TRY(dropin_prepare(app));
        }
        for (int left = app->size; left > 0; left--, created->size++)
            created->ranks[created->size] =
                (rank){.job = created, .number = created->size, .app = app};
    }
    return PMI_OK;
}

static int universe_size_for(const job *added)
{
    if (options.universe_size == UNIVERSE_UNBOUNDED)
        return UNIVERSE_UNBOUNDED;
    int slots = options.universe_size > 0 ? options.universe_size : machine_cpu_count();
    int ranks = jobs_running_ranks() + added->size;
    return slots > ranks ? slots : ranks;
}

int job_create(program_list *programs, job **created)
{
    static int count;
    job *added = allocate(1, sizeof *added);
    *added = (job){.number = count, .programs = *programs, .memory = -1};
    *programs = (program_list){0};
    unique_name(added->name);

    int status = add_ranks(added);
    if (status == PMI_OK)
        status = placement_choose(added);
    if (status != PMI_OK) {
        job_free(added);
        return status;
    }
    added->universe_size = universe_size_for(added);
    added->next = jobs;
    jobs = added;
    count++;
    *created = added;
    return PMI_OK;
}

static void signal_job(const job *target, int number)
{
    for (int i = 0; i < target->size; i++)
        if (target->ranks[i].pid > 0)
            kill(target->ranks[i].pid, number);
}

int job_start(job *created)
{
    int status = PMI_OK;
    while (status == PMI_OK && created->running < created->size) {
        status = process_start(&created->ranks[created->running]);
        created->running += status == PMI_OK;
    }
    if (status != PMI_OK) {
        created->abandoned = true;
        signal_job(created, SIGKILL);
        for (int i = created->running; i < created->size; i++)
            leave_block(&created->ranks[i]);
    }
    return status;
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
    leave_block(gone);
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
