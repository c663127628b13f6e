#include "mpiexec/streams/loop.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "mpiexec/common/common.h"

typedef struct watcher {
    void (*ready)(void *context);
    void *context;
} watcher;

static struct pollfd *descriptors;
static watcher *watchers;
static size_t count, capacity;
static milliseconds timeout = INT_MAX;

milliseconds loop_now(void)
{
    return (milliseconds)(clock_now_ns() / 1000000);
}

void loop_watch(int fd, short events, void (*ready)(void *context), void *context)
{
    if (count == capacity) {
        capacity = 2 * capacity + 16;
        descriptors = checked(reallocarray(descriptors, capacity, sizeof *descriptors));
        watchers = checked(reallocarray(watchers, capacity, sizeof *watchers));
    }
    descriptors[count] = (struct pollfd){fd, events, 0};
    watchers[count++] = (watcher){ready, context};
}

bool loop_is_past(milliseconds deadline)
{
    milliseconds left = deadline - loop_now();
    if (left > 0 && left < timeout)
        timeout = left;
    return left <= 0;
}

void loop_turn(void)
{
    if (poll(descriptors, count, (int)timeout) < 0 && errno != EINTR)
        die(EXIT_FAILURE, "cannot wait for the ranks: %s", strerror(errno));
    for (size_t i = 0; i < count; i++)
        if (descriptors[i].revents && watchers[i].ready)
            watchers[i].ready(watchers[i].context);
    loop_forget();
}

void loop_forget(void)
{
    count = 0;
    timeout = INT_MAX;
}
