#include "mpiexec/streams/sink.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "mpiexec/common/common.h"
#include "mpiexec/streams/loop.h"

enum { CONGESTED = 256 * 1024 };

sink sink_open(int fd)
{
    struct stat file;
    return (sink){.fd = fd, .is_file = fstat(fd, &file) == 0 && S_ISREG(file.st_mode)};
}

void sink_close(sink *to)
{
    close(to->fd);
    free(to->queue);
}

void sink_add(sink *to, const char *bytes, size_t length)
{
    if (to->error || length == 0)
        return;
    if (to->start > 0 && to->end + length > to->capacity) {
        to->end -= to->start;
        memmove(to->queue, to->queue + to->start, to->end);
        to->start = 0;
    }
    if (to->end + length > to->capacity) {
        to->capacity = 4 * (to->end + length);
        to->queue = checked(realloc(to->queue, to->capacity));
    }
    memcpy(to->queue + to->end, bytes, length);
    to->end += length;
}

/* The descriptor is shared with other programs, so we may not make it nonblocking. But a pipe that
 * polls as writable takes PIPE_BUF bytes at once. */
bool sink_flush(sink *to)
{
    size_t before = to->end - to->start;
    while (!sink_is_empty(to) && poll(&(struct pollfd){to->fd, POLLOUT, 0}, 1, 0) > 0) {
        size_t length = to->end - to->start;
        ssize_t written = write(to->fd, to->queue + to->start,
                                to->is_file || length < PIPE_BUF ? length : PIPE_BUF);
        if (written >= 0)
            to->start += (size_t)written;
        else if (errno == EAGAIN || errno == EINTR)
            break;
        else
            to->error = errno;
    }
    if (sink_is_empty(to))
        to->start = to->end = 0;
    return to->end - to->start < before;
}

void sink_watch(const sink *to)
{
    if (!sink_is_empty(to))
        loop_watch(to->fd, POLLOUT, NULL, NULL);
}

bool sink_is_empty(const sink *to)
{
    return to->error || to->start == to->end;
}

bool sink_is_congested(const sink *to)
{
    return to->end - to->start >= CONGESTED;
}
