/* mpiexec runs a job on this node, with no daemon, name lookup or file.
 *
 * Its folders include each other in this order only, which maint/lint checks:
 *
 *     common/      errors, memory and lists of strings
 *     options/     reads the command line, its files, and the batch system's allocation
 *     dropin/      puts Sluice under a program that was built for another MPI
 *     resources/   the machine, its devices, and the resource blocks
 *     job/         the jobs and their ranks, which all that follows works on
 *     placement/   chooses each rank's CPUs, memory and devices
 *     plan/        settles the sizes and the hosts, and makes jobs
 *     handover/    gives a job that needs other nodes to srun, prterun or Hydra
 *     streams/     the loop, and the ranks' input and output
 *     processes/   finds and signals the processes below the ranks
 *     hang/        proves deadlocks, and reports what the ranks wait for
 *     failure/     ends the session, and chooses the failure to blame
 *     server/      answers the ranks over the PMI-1 wire
 *     run/         starts the ranks, and sees them end
 */
#include <stdlib.h>

#include "mpiexec/handover/handover.h"
#include "mpiexec/options/options.h"
#include "mpiexec/placement/placement.h"
#include "mpiexec/plan/create.h"
#include "mpiexec/plan/plan.h"
#include "mpiexec/resources/given_blocks.h"
#include "mpiexec/run/session.h"
#include "mpiexec/server/singleton.h"

int main(int argc, char **argv)
{
    const bool serves_singleton = singleton_detect();
    options_parse(argc, argv);
    options.ignores_allocation |= serves_singleton; /* its ranks stay on its node */
    plan_settle();
    if (!serves_singleton)
        handover_if_needed();
    plan_check_slots();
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
