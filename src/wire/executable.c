#include "wire/executable.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "wire/terms.h"

typedef bool file_test(const char *path);

static bool is_executable(const char *path)
{
    struct stat file;
    return stat(path, &file) == 0 && S_ISREG(file.st_mode) && access(path, X_OK) == 0;
}

static bool exists(const char *path)
{
    return access(path, F_OK) == 0;
}

/* The path is made full, since the program may run in another directory. */
static bool join(const char *directory, int length, const char *name, char file[PATH_MAX])
{
    char here[PATH_MAX] = "";
    if (directory[0] != '/' && !getcwd(here, sizeof here))
        return false;
    if (strncmp(name, "./", 2) == 0)
        name += 2;
    if (length == 1 && directory[0] == '.')
        return snprintf(file, PATH_MAX, "%s/%s", here, name) < PATH_MAX;
    return snprintf(file, PATH_MAX, "%s%s%.*s/%s", here, here[0] ? "/" : "", length, directory,
                    name) < PATH_MAX;
}

static bool search(const char *name, const char *directories, file_test *wanted,
                   char file[PATH_MAX])
{
    while (directories && *(directories += strspn(directories, ":"))) {
        int length = (int)strcspn(directories, ":");
        if (join(directories, length, name, file) && wanted(file))
            return true;
        directories += length;
    }
    return false;
}

/* For one directory, or NULL. Unlike those of a list, its name may have a colon. */
static bool look_in(const char *name, const char *directory, file_test *wanted, char file[PATH_MAX])
{
    return directory && join(directory, (int)strlen(directory), name, file) && wanted(file);
}

/* A bare name is looked for as the shell would, and then where the job runs, as scripts written
 * for other launchers expect. */
static bool locate(const char *name, executable_places places, file_test *wanted,
                   char file[PATH_MAX])
{
    if (name[0] == '/')
        return snprintf(file, PATH_MAX, "%s", name) < PATH_MAX && wanted(file);
    if (name[0] == '\0')
        return false;
    if (strchr(name, '/'))
        return look_in(name, places.directory, wanted, file) ||
               search(name, places.path, wanted, file) || look_in(name, ".", wanted, file);
    const char *system_path = places.system_path ? places.system_path : "/usr/bin:/bin";
    return search(name, places.path, wanted, file) || search(name, system_path, wanted, file) ||
           look_in(name, places.directory, wanted, file) || look_in(name, ".", wanted, file);
}

int executable_find(const char *name, executable_places places, char file[PATH_MAX],
                    char why[EXECUTABLE_WHY_SIZE])
{
    const char *directory = places.directory ? places.directory : "/";
    /* The "/." refuses a plain file, but would turn an empty name into the root. */
    snprintf(file, PATH_MAX, "%s%s", directory, directory[0] ? "/." : "");
    if (access(file, X_OK) != 0) {
        snprintf(why, EXECUTABLE_WHY_SIZE, "cannot work in '%s': %s", directory, strerror(errno));
        return PMI_ERR_BAD_PARAM;
    }
    if (locate(name, places, is_executable, file))
        return PMI_OK;
    bool is_there = locate(name, places, exists, file);
    snprintf(why, EXECUTABLE_WHY_SIZE, "cannot run '%s': %s", name,
             is_there            ? "it is not an executable file"
             : strchr(name, '/') ? "no such file"
                                 : "not found on PATH or in this directory");
    return is_there ? PMI_ERROR : PMI_ERR_NOT_FOUND;
}

bool executable_is_on_path(const char *name)
{
    char file[PATH_MAX];
    return search(name, getenv("PATH"), is_executable, file);
}
