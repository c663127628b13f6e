/* An NFS client remembers for up to a minute that a name was absent, or which file it meant, unless
 * it sees that the directory has changed. So it would miss a file that another client has just
 * made, or open the one that has just been renamed. Asking for each directory's state cures both.
 *
 * Nothing here reports a failure: the call that uses the path meets it again. */
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "mpi/io/storage.h"

static int enter(int directory, const char *name)
{
    return openat(directory, name, O_PATH | O_DIRECTORY | O_CLOEXEC);
}

// NOLINTNEXTLINE(misc-no-recursion): once for each link, of which `links_left` is the limit
static void walk(int start, char *path, int *links_left)
{
    int directory = enter(start, *path == '/' ? "/" : ".");
    char *target = malloc(PATH_MAX);
    for (const char *name; directory >= 0 && target && (name = strsep(&path, "/"));) {
        if (!*name)
            continue;
        statx(directory, "", AT_EMPTY_PATH | AT_STATX_FORCE_SYNC, STATX_CTIME, &(struct statx){0});
        const ssize_t length = readlinkat(directory, name, target, PATH_MAX - 1);
        if (length > 0 && (*links_left)-- > 0) {
            target[length] = '\0';
            walk(directory, target, links_left);
        }
        const int next = enter(directory, name);
        close(directory);
        directory = next;
    }
    free(target);
    if (directory >= 0)
        close(directory);
}

void MPIR_Storage_refresh_path(int directory, const char *path)
{
    int links_left = 40; /* as many as Linux follows */
    char *copy = strdup(path);
    if (copy)
        walk(directory, copy, &links_left);
    free(copy);
}
