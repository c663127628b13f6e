#include "mpiexec/streams/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "mpiexec/common/common.h"
#include "util/store.h"

destination *standard_out, *standard_err;

static destination *all;
static name_store closed; /* the files that we have closed: `mid_line` by path */

static destination *add(int fd)
{
    destination *added = allocate(1, sizeof *added);
    *added = (destination){.next = all, .sink = sink_open(fd), .is_terminal = isatty(fd)};
    return all = added;
}

void destinations_setup(void)
{
    struct stat out, err;
    const bool are_one = fstat(STDOUT_FILENO, &out) == 0 && fstat(STDERR_FILENO, &err) == 0 &&
                         out.st_dev == err.st_dev && out.st_ino == err.st_ino;
    standard_out = add(STDOUT_FILENO);
    standard_err = are_one ? standard_out : add(STDERR_FILENO);
}

/* If one cannot be made, opening the file says why. */
static void make_folders(char *path)
{
    for (char *slash = path; *slash && (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(path, 0777);
    }
}

static int open_file(char *path, destination **opened)
{
    make_folders(path);
    const char *was_mid_line = store_get(&closed, path, NULL);
    const int flags = O_WRONLY | O_CREAT | O_APPEND | O_NOCTTY | O_CLOEXEC;
    const int fd = open(path, was_mid_line ? flags : flags | O_TRUNC, 0666);
    if (fd >= 0) {
        *opened = add(fd);
        (*opened)->path = text_of("%s", path);
        (*opened)->mid_line = was_mid_line && *was_mid_line;
        return PMI_OK;
    }
    const int error = errno;
    char *what = text_of("write output to %s", path);
    errno = error;
    refuse_errno(what);
    free(what);
    return PMI_ERROR;
}

int destination_open(const char *pattern, pattern_values values, destination **opened)
{
    char *path = pattern_expand(pattern, values);
    *opened = all;
    while (*opened && !((*opened)->path && strcmp((*opened)->path, path) == 0))
        *opened = (*opened)->next;
    const int status = *opened ? PMI_OK : open_file(path, opened);
    free(path);
    return status;
}

/* A session may spawn any number of ranks, each with files of its own. A FIFO stays open, since its
 * reader would see the end, and so does a file whose error is yet to be reported. */
static bool is_finished(const destination *each)
{
    return each->path && each->sink.is_file && each->writers == 0 && !each->sink.error &&
           sink_is_empty(&each->sink);
}

static void close_file(destination **link)
{
    destination *finished = *link;
    *link = finished->next;
    if (!store_put(&closed, finished->path, &finished->mid_line, sizeof finished->mid_line))
        checked(NULL);
    sink_close(&finished->sink);
    free(finished->path);
    free(finished);
}

bool destinations_flush(void)
{
    bool moved = false;
    for (destination **link = &all; *link;) {
        moved |= sink_flush(&(*link)->sink);
        if (is_finished(*link))
            close_file(link);
        else
            link = &(*link)->next;
    }
    return moved;
}

void destinations_watch(void)
{
    for (const destination *each = all; each; each = each->next)
        sink_watch(&each->sink);
}

bool destinations_are_empty(void)
{
    for (const destination *each = all; each; each = each->next)
        if (!sink_is_empty(&each->sink))
            return false;
    return true;
}

void destinations_close_idle(void)
{
    if (standard_out->writers == 0 && sink_is_empty(&standard_out->sink))
        close(STDOUT_FILENO);
    if (standard_err->writers == 0 && sink_is_empty(&standard_err->sink))
        close(STDERR_FILENO);
}

const destination *destinations_failed(void)
{
    for (const destination *each = all; each; each = each->next)
        if (each->sink.error && (each->path || each == standard_out))
            return each;
    return NULL;
}
