#include "mpiexec/program.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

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

/* ---- Finding the file ---- */

static bool is_executable(const char *path)
{
    struct stat file;
    return stat(path, &file) == 0 && S_ISREG(file.st_mode) && access(path, X_OK) == 0;
}

static bool exists(const char *path)
{
    return access(path, F_OK) == 0;
}

static char *search(const char *name, const char *directories, bool (*wanted)(const char *))
{
    if (name[0] == '/')
        return wanted(name) ? text_of("%s", name) : NULL;
    while (directories && *(directories += strspn(directories, ":"))) {
        int length = (int)strcspn(directories, ":");
        char *path = text_of("%.*s/%s", length, directories, name);
        if (wanted(path))
            return path;
        free(path);
        directories += length;
    }
    return NULL;
}

char *find_executable(const char *name, const char *directories)
{
    return search(name, directories, is_executable);
}

/* A bare name is looked for as the shell would, and then where the job runs, as scripts written
 * for other launchers expect. */
static char *locate(const program *app, bool (*wanted)(const char *))
{
    const char *name = app->argv.items[0], *system_path = program_getenv(app, "PATH");
    const char *for_bare_name[] = {app->path, system_path ? system_path : "/usr/bin:/bin",
                                   app->directory, "."};
    const char *for_path[] = {app->directory, app->path, ".", NULL};
    const char **places = strchr(name, '/') ? for_path : for_bare_name;
    char *found = NULL;
    for (size_t i = 0; i < COUNT_OF(for_path) && !found; i++)
        found = search(name, places[i], wanted);
    return found;
}

static int refuse_missing(const program *app)
{
    const char *name = app->argv.items[0];
    char *unusable = name[0] ? locate(app, exists) : NULL;
    if (!unusable)
        return refuse(PMI_ERR_NOT_FOUND, "cannot run '%s': %s", name,
                      strchr(name, '/') ? "no such file"
                                        : "not found on PATH or in this directory");
    free(unusable);
    return refuse(PMI_ERROR, "cannot run '%s': it is not an executable file", name);
}

static int check_directory(const char *directory)
{
    char *inside = text_of("%s/.", directory);
    int error = access(inside, X_OK) == 0 ? 0 : errno;
    free(inside);
    return error ? refuse(PMI_ERR_BAD_PARAM, "cannot work in '%s': %s", directory, strerror(error))
                 : PMI_OK;
}

int program_find(program *app)
{
    int status = app->directory ? check_directory(app->directory) : PMI_OK;
    if (status != PMI_OK)
        return status;
    char *found = locate(app, is_executable);
    if (!found)
        return refuse_missing(app);

    /* The rank changes directory before it runs the file. */
    char *here = found[0] == '/' ? NULL : getcwd(NULL, 0);
    app->file = here ? text_of("%s/%s", here, found) : text_of("%s", found);
    free(here);
    free(found);
    return PMI_OK;
}
