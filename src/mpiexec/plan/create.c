#include "mpiexec/plan/create.h"

#include "mpiexec/dropin/dropin.h"
#include "mpiexec/options/options.h"
#include "mpiexec/placement/placement.h"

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
