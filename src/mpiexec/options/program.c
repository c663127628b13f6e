#include "mpiexec/options/program.h"

#include <stdlib.h>
#include <string.h>

#include "pmi/executable.h"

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
        hosts_free(&app->hosts);
        free(app->directory);
        free(app->path);
        free(app->block);
        free(app->file);
    }
    free(programs->items);
    *programs = (program_list){0};
}

const char *program_getenv(const program *app, const char *name)
{
    size_t length = strlen(name);
    for (size_t i = app->variables.count; i-- > 0;) {
        const char *variable = app->variables.items[i];
        if (strncmp(variable, name, length) == 0 && variable[length] == '=')
            return variable + length + 1;
    }
    return getenv(name);
}

int program_find(program *app)
{
    char file[PATH_MAX], why[EXECUTABLE_WHY_SIZE];
    executable_places places = {app->directory, app->path, program_getenv(app, "PATH")};
    int status = executable_find(app->argv.items[0], places, file, why);
    if (status != PMI_OK)
        return refuse(status, "%s", why);
    app->file = text_of("%s", file);
    return PMI_OK;
}
