/* Spawning and the name service. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "pmi/client.h"
#include "wire/executable.h"

typedef struct full_paths {
    char command[PATH_MAX], directory[2 * PATH_MAX];
} full_paths;

/* The launcher works in another directory than we may by now, so it is given full paths. Looking
 * for the program here also spares us launchers that end or hang the job when it is missing. */
static int resolve(pmi_program *program, full_paths *paths)
{
    char here[PATH_MAX], why[EXECUTABLE_WHY_SIZE];
    const char *directory = program->directory ? program->directory : "";
    if (directory[0] != '/') {
        if (!getcwd(here, sizeof here))
            return pmi_fail(PMI_ERROR, "cannot find the working directory: %s", strerror(errno));
        snprintf(paths->directory, sizeof paths->directory, "%s%s%s", here, directory[0] ? "/" : "",
                 directory);
        program->directory = paths->directory;
    }
    executable_places places = {program->directory, program->path, getenv("PATH")};
    int status = executable_find(program->command, places, paths->command, why);
    if (status == PMI_OK)
        program->command = paths->command;
    return status == PMI_OK || program->host ? PMI_OK : pmi_fail(status, "%s", why);
}

static int resolve_and_spawn(const pmi_backend *backend, const pmi_program *programs, size_t count,
                             pmi_info preput)
{
    pmi_program *resolved = calloc(count, sizeof *resolved);
    full_paths *paths = calloc(count, sizeof *paths);
    int status = PMI_OK;
    for (size_t i = 0; i < count && status == PMI_OK; i++) {
        if (resolved && paths) {
            resolved[i] = programs[i];
            status = resolve(&resolved[i], &paths[i]);
        } else {
            status = pmi_out_of_memory();
        }
    }
    if (status == PMI_OK)
        status = backend->spawn(resolved, count, preput);
    free(resolved);
    free(paths);
    return status;
}

int pmi_spawn(const pmi_program *programs, size_t count, pmi_info preput)
{
    const pmi_backend *backend = pmi_lock();
    if (!backend)
        return PMI_ERR_INIT;
    return pmi_unlock(backend->spawn ? resolve_and_spawn(backend, programs, count, preput)
                                     : pmi_refuse(backend, "spawn processes"));
}

int pmi_get_preput(const char *key, char **value)
{
    const pmi_backend *backend = pmi_lock();
    if (!backend)
        return PMI_ERR_INIT;
    int status = backend->get_preput ? backend->get_preput(key, value) : PMI_ERR_NOT_FOUND;
    if (status == PMI_ERR_NOT_FOUND)
        pmi_fail(status, "no parent has given this job a value for '%s'", key);
    return pmi_unlock(status);
}

/* Launchers differ in what they say, if anything, so the usual failures get our own words. */
static int explain(int status, const char *service)
{
    if (status == PMI_ERR_EXISTS)
        return pmi_fail(status, "the service '%s' is already published", service);
    if (status == PMI_ERR_NOT_FOUND)
        return pmi_fail(status, "the service '%s' is not published", service);
    return status;
}

/* Slurm and PRRTE publish a name twice, and unpublish an unknown one, without complaint. */
static int look_for(const pmi_backend *backend, const char *service)
{
    char *port = NULL;
    int status = backend->lookup(service, &port);
    free(port);
    return status;
}

int pmi_publish(const char *service, const char *port)
{
    const pmi_backend *backend = pmi_lock();
    if (!backend)
        return PMI_ERR_INIT;
    int status = look_for(backend, service);
    if (status == PMI_ERR_NOT_FOUND)
        status = backend->publish(service, port);
    else if (status == PMI_OK)
        status = PMI_ERR_EXISTS;
    return pmi_unlock(explain(status, service));
}

int pmi_lookup(const char *service, char **port)
{
    const pmi_backend *backend = pmi_lock();
    return backend ? pmi_unlock(explain(backend->lookup(service, port), service)) : PMI_ERR_INIT;
}

int pmi_unpublish(const char *service)
{
    const pmi_backend *backend = pmi_lock();
    if (!backend)
        return PMI_ERR_INIT;
    int status = look_for(backend, service);
    return pmi_unlock(explain(status == PMI_OK ? backend->unpublish(service) : status, service));
}
