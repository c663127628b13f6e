#include "mpiexec/run/environment.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "mpiexec/dropin/dropin.h"
#include "mpiexec/job/sheets.h"
#include "mpiexec/options/options.h"
#include "mpiexec/resources/visibility.h"

static void add_rank_variables(const rank *starting, int wire, strings *made)
{
    /* Programs and scripts that were written for other launchers choose a GPU by these. */
    static const char *const names[][2] = {
        {"PMI_RANK", "PMI_SIZE"},
        {"PMI_LOCAL_RANK", "PMI_LOCAL_SIZE"},
        {"MPI_LOCALRANKID", "MPI_LOCALNRANKS"},
        {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
        {"OMPI_COMM_WORLD_LOCAL_RANK", "OMPI_COMM_WORLD_LOCAL_SIZE"},
    };
    const job *own = starting->job;
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        strings_add(made, "%s=%d", names[i][0], starting->number);
        strings_add(made, "%s=%d", names[i][1], own->size);
    }
    strings_add(made, "OMPI_COMM_WORLD_NODE_RANK=%d", starting->number);
    if (own->size > 1)
        strings_add(made, DROPIN_OPEN_MPI_GUARD);
    strings_add(made, "PMI_FD=%d", wire);
    if (own->number > 0)
        strings_add(made, "PMI_SPAWNED=1");
    if (starting->lease)
        strings_add(made, "PMI_BLOCK=%s", starting->lease->block->name);
}

/* A pipe would have an MPI program hold its lines back, and lose them in a crash. The library sees
 * to C's and C++'s, Fortran does not hold them, and Python has its own buffer. */
static void add_buffering_variables(const program *app, strings *made)
{
    if (options.pipe_output)
        return;
    strings_add(made, PMI_LINES_VARIABLE "=1");
    if (!program_getenv(app, "PYTHONUNBUFFERED"))
        strings_add(made, "PYTHONUNBUFFERED=1");
}

/* Ours would name the directory that the rank has left. */
static void add_directory_variable(const program *app, strings *made)
{
    char path[PATH_MAX];
    if (app->directory && program_inherits(app, "PWD") && realpath(app->directory, path))
        strings_add(made, "PWD=%s", path);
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
    add_buffering_variables(starting->app, made);
    add_directory_variable(starting->app, made);
    strings_add_all(made, &starting->app->variables);
    if (starting->devices)
        visibility_add_variables(starting->app, starting->devices, made);
    add_rank_variables(starting, wire, made);
    sheets_add_variable(starting, made);

    size_t ours = 0, count = 0;
    while (environ[ours])
        ours++;
    char **all = allocate(ours + made->count + 1, sizeof *all);
    for (size_t i = 0; i < ours; i++)
        if (!variable_is_launchers(environ[i]) && program_inherits(starting->app, environ[i]) &&
            !is_set_from(made, 0, environ[i]))
            all[count++] = environ[i];
    for (size_t i = 0; i < made->count; i++)
        if (!is_set_from(made, i + 1, made->items[i]))
            all[count++] = made->items[i];
    return all;
}
