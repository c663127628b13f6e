#include "mpiexec/run/environment.h"

#include <string.h>
#include <unistd.h>

#include "mpiexec/placement/devices.h"
#include "util/text.h"

bool environment_is_launchers(const char *variable)
{
    static const char *const prefixes[] = {"PMI_", "PMIX_NAMESPACE=", "PMIX_RANK=", "MPI_LOCAL",
                                           "OMPI_COMM_WORLD_"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (text_starts_with(variable, prefixes[i]))
            return true;
    return false;
}

static void add_rank_variables(const rank *starting, int wire, strings *made)
{
    const job *own = starting->job;
    strings_add(made, "PMI_FD=%d", wire);
    strings_add(made, "PMI_RANK=%d", starting->number);
    strings_add(made, "PMI_SIZE=%d", own->size);
    if (own->number > 0)
        strings_add(made, "PMI_SPAWNED=1");
    if (starting->lease)
        strings_add(made, "PMI_BLOCK=%s", starting->lease->block->name);
    /* Scripts that were written for Hydra choose a GPU by these. */
    strings_add(made, "MPI_LOCALRANKID=%d", starting->number);
    strings_add(made, "MPI_LOCALNRANKS=%d", own->size);
}

static bool is_set_from(const strings *variables, size_t first, const char *variable)
{
    size_t length = strcspn(variable, "=") + 1;
    for (size_t i = first; i < variables->count; i++)
        if (strncmp(variables->items[i], variable, length) == 0)
            return true;
    return false;
}

char **environment_for(const rank *starting, int wire, strings *made)
{
    if (starting->lease)
        devices_add_variables(starting->lease->held.devices, made);
    strings_add_all(made, &starting->app->variables);
    add_rank_variables(starting, wire, made);

    size_t ours = 0, count = 0;
    while (environ[ours])
        ours++;
    char **all = allocate(ours + made->count + 1, sizeof *all);
    for (size_t i = 0; i < ours; i++)
        if (!environment_is_launchers(environ[i]) && !is_set_from(made, 0, environ[i]))
            all[count++] = environ[i];
    for (size_t i = 0; i < made->count; i++)
        if (!is_set_from(made, i + 1, made->items[i]))
            all[count++] = made->items[i];
    return all;
}
