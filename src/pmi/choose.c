/* Which launcher started us. One that is plainly there must be reached: N ranks that each take
 * themselves for a world of one compute nonsense, and exit 0. */
#include <limits.h>
#include <stdlib.h>

#include "pmi/client.h"
#include "util/module.h"
#include "util/text.h"

static int open_libpmix(const pmi_backend **backend)
{
    char why[256];
    const pmi_module *module = module_open("pmix", PMI_MODULE_SYMBOL, why, sizeof why);
    if (!module)
        return pmi_fail(PMI_ERR_UNREACH,
                        "a PMIx launcher started this process, but Sluice's PMIx module cannot be "
                        "loaded (%s); build Sluice --with-pmix, or under Slurm use --mpi=pmi2",
                        why);
    return module->open(pmi_fail, backend);
}

static int check_alone(void)
{
    static const struct {
        const char *variable, *advice;
    } sizes[] = {
        {"PMI_SIZE", "it must pass PMI_FD, or to run alone, unset the PMI_ variables"},
        {"OMPI_COMM_WORLD_SIZE", "it must offer PMIx"},
        {"SLURM_STEP_NUM_TASKS", "use srun --mpi=pmix or --mpi=pmi2"},
    };
    if (getenv("PMI_PORT"))
        return pmi_fail(PMI_ERR_UNREACH, "the launcher offers PMI_PORT, and Sluice needs PMI_FD; "
                                         "run Hydra without -pmi-port");
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
        int size;
        /* Our mpiexec sets Open MPI's variable beside Hydra's, and neither ties a rank to it. */
        if (text_starts_with(sizes[i].variable, "OMPI_") && getenv("MPI_LOCALNRANKS"))
            continue;
        if (text_parse_int(getenv(sizes[i].variable), 2, INT_MAX, &size))
            return pmi_fail(
                PMI_ERR_UNREACH,
                "%s says that a launcher started %d ranks, but it cannot be reached; %s",
                sizes[i].variable, size, sizes[i].advice);
    }
    return PMI_OK;
}

int pmi_choose_backend(const pmi_backend **backend)
{
    if (getenv("PMI_FD"))
        return pmi_wire_open(backend);
    if (getenv("PMIX_NAMESPACE"))
        return open_libpmix(backend);
    int status = check_alone();
    if (status == PMI_OK)
        *backend = &pmi_singleton_backend;
    return status;
}
