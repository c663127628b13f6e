/* mpiexec runs a job on this node, with no daemon, name lookup or file.
 *
 *     options/     reads the command line, host files and config files
 *     handover/    gives a job that needs other nodes to srun, prterun or Hydra
 *     dropin/      puts Sluice under a program that was built for MPICH
 *     job.c        the jobs and their ranks, which all that follows works on
 *     placement/   keeps the resource blocks, and chooses each rank's CPUs and devices
 *     run/         starts the ranks, carries their output, and sees them end
 *     hang/        proves deadlocks, and reports what the ranks wait for
 *     server/      answers them over the PMI-1 wire
 */
#include <stdlib.h>

#include "mpiexec/handover/handover.h"
#include "mpiexec/options/options.h"
#include "mpiexec/placement/given_blocks.h"
#include "mpiexec/placement/placement.h"
#include "mpiexec/run/session.h"
#include "util/text.h"

/* Without -n: a rank for each slot that the user or the batch system has named, or else one. */
static int default_size(const program *app)
{
    int nodes = (int)app->hosts.count, tasks = 1;
    if (nodes == 0 && !text_parse_int(getenv("SLURM_JOB_NUM_NODES"), 1, MAX_RANKS, &nodes))
        nodes = 1;
    if (options.ranks_per_node > 0)
        return options.ranks_per_node > MAX_RANKS / nodes ? MAX_RANKS + 1
                                                          : options.ranks_per_node * nodes;
    if (app->hosts.count > 0)
        return hosts_slots(&app->hosts);
    if (options.programs.count == 1)
        text_parse_int(getenv("SLURM_NTASKS"), 1, MAX_RANKS, &tasks);
    return tasks;
}

static void settle_sizes(void)
{
    for (size_t i = 0; i < options.programs.count; i++)
        if (options.programs.items[i].size == 0)
            options.programs.items[i].size = default_size(&options.programs.items[i]);
    if (programs_size(&options.programs) > MAX_RANKS)
        die(EXIT_USAGE, "a job has at most %d ranks", MAX_RANKS);
}

/* On one node, slots that the user has counted say how large the universe is. */
static void settle_universe(void)
{
    const host_list *hosts = &options.programs.items[0].hosts;
    if (options.universe_size == 0 &&
        (hosts->count > 1 || (hosts->count == 1 && hosts->items[0].slots > 0)))
        options.universe_size = hosts_slots(hosts);
}

int main(int argc, char **argv)
{
    options_parse(argc, argv);
    settle_sizes();
    settle_universe();
    handover_if_needed();
    given_blocks_define();

    job *first = NULL;
    int status = job_create(&options.programs, &first);
    if (status != PMI_OK)
        die(status == PMI_ERR_NOT_FOUND ? EXIT_NOT_FOUND
            : status == PMI_ERROR       ? EXIT_CANNOT_RUN
                                        : EXIT_USAGE,
            "%s", refusal());
    if (options.dry_run || options.report_bindings)
        placement_report(first, options.dry_run ? stdout : stderr);
    return options.dry_run ? EXIT_SUCCESS : session_run(first);
}
