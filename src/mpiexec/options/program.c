#include "mpiexec/options/program.h"

#include <stdlib.h>
#include <string.h>

#include "util/text.h"
#include "wire/executable.h"

program *programs_add(program_list *programs)
{
    programs->items = grow(programs->items, programs->count, sizeof *programs->items);
    return &programs->items[programs->count++];
}

int programs_size(const program_list *programs)
{
    int size = 0;
    for (size_t i = 0; i < programs->count && size <= MAX_RANKS; i++)
        size += programs->items[i].size;
    return size;
}

void programs_free(program_list *programs)
{
    for (size_t i = 0; i < programs->count; i++) {
        program *app = &programs->items[i];
        strings_free(&app->argv);
        strings_free(&app->variables);
        strings_free(&app->passed.names);
        hosts_free(&app->hosts);
        free(app->directory);
        free(app->path);
        free(app->block);
        free(app->file);
    }
    free(programs->items);
    *programs = (program_list){0};
}

bool variable_is_launchers(const char *variable)
{
    static const char *const prefixes[] = {"PMI_",
                                           "PMIX_NAMESPACE=",
                                           "PMIX_RANK=",
                                           "MPI_LOCALRANKID=",
                                           "MPI_LOCALNRANKS=",
                                           "OMPI_COMM_WORLD_"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (text_starts_with(variable, prefixes[i]))
            return true;
    return false;
}

bool program_inherits(const program *app, const char *variable)
{
    if (app->passed.kind != FILTER_LISTED)
        return true;
    char *name = text_of("%.*s", (int)strcspn(variable, "="), variable);
    bool listed = strings_have(&app->passed.names, name);
    free(name);
    return listed;
}

const char *program_variable(const program *app, const char *name)
{
    size_t length = strlen(name);
    for (size_t i = app->variables.count; i-- > 0;) {
        const char *variable = app->variables.items[i];
        if (strncmp(variable, name, length) == 0 && variable[length] == '=')
            return variable + length + 1;
    }
    return NULL;
}

const char *program_getenv(const program *app, const char *name)
{
    const char *given = program_variable(app, name);
    return given || !program_inherits(app, name) ? given : getenv(name);
}

int program_find(program *app)
{
    char file[PATH_MAX], why[EXECUTABLE_WHY_SIZE];
    const char *path = program_variable(app, "PATH");
    executable_places places = {app->directory, app->path, path ? path : getenv("PATH")};
    int status = executable_find(app->argv.items[0], places, file, why);
    if (status != PMI_OK)
        return refuse(status, "%s", why);
    app->file = text_of("%s", file);
    return PMI_OK;
}
