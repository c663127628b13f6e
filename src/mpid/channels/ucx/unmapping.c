/* Learning from the kernel when pages are unmapped, moved or discarded, however it was asked to.
 *
 * A userfaultfd reports every munmap, mremap, brk and madvise that takes pages from a registered
 * mapping. Mappings are registered for write protection, which is never applied, so no access ever
 * faults. They are registered whole, since splitting one would make the program's mremap fail.
 *
 * The thread that unmaps is stopped until its event has been read, and may hold malloc's lock. So a
 * thread of ours reads events for the rest of the process's life, and neither it nor anyone else
 * allocates while holding the mutex. */
#include <errno.h>
#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "mpid/channels/ucx/ucx.h"
#include "util/thread.h"

enum { LOG_SIZE = 1024 };

typedef struct range {
    uintptr_t start, end;
} range;

static int events = -1;

/* It is held from before an event is read until it is logged. Whoever takes it after an unmapping
 * has returned therefore finds that in the log. */
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static range latest[LOG_SIZE];
static _Atomic uint64_t count; /* the mutex orders it; without that it is only a hint */

static range range_of(const struct uffd_msg *event)
{
    if (event->event == UFFD_EVENT_REMAP)
        return (range){event->arg.remap.from, event->arg.remap.from + event->arg.remap.len};
    return (range){event->arg.remove.start, event->arg.remove.end};
}

static void *read_events(void *unused)
{
    struct pollfd ready = {.fd = events, .events = POLLIN};
    while (poll(&ready, 1, -1) < 0 || !(ready.revents & POLLNVAL)) {
        struct uffd_msg event;
        pthread_mutex_lock(&mutex);
        if (read(ready.fd, &event, sizeof event) == sizeof event)
            latest[atomic_fetch_add_explicit(&count, 1, memory_order_relaxed) % LOG_SIZE] =
                range_of(&event);
        pthread_mutex_unlock(&mutex);
    }
    return unused;
}

/* From Linux 5.11 on, one that handles no faults of the kernel's own needs no privilege. */
static void start_watching(void)
{
    struct uffdio_api api = {.api = UFFD_API,
                             .features = UFFD_FEATURE_EVENT_UNMAP | UFFD_FEATURE_EVENT_REMOVE |
                                         UFFD_FEATURE_EVENT_REMAP};
    pthread_t reader;
    events = (int)syscall(SYS_userfaultfd, O_CLOEXEC | O_NONBLOCK | UFFD_USER_MODE_ONLY);
    if (events < 0)
        return;
    if (ioctl(events, UFFDIO_API, &api) == 0 && thread_start_helper(&reader, read_events) == 0) {
        pthread_detach(reader);
    } else {
        close(events);
        events = -1;
    }
}

bool unmapping_watch(uintptr_t start, uintptr_t end)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_watching);
    struct uffdio_register wanted = {{start, end - start}, .mode = UFFDIO_REGISTER_MODE_WP};
    return events >= 0 && ioctl(events, UFFDIO_REGISTER, &wanted) == 0;
}

uint64_t unmapping_count(void)
{
    return atomic_load_explicit(&count, memory_order_relaxed);
}

bool unmapping_has_touched(uintptr_t start, uintptr_t end, uint64_t *checked_to)
{
    pthread_mutex_lock(&mutex);
    const uint64_t total = unmapping_count();
    bool has_touched = total - *checked_to > LOG_SIZE;
    while (!has_touched && *checked_to < total) {
        const range changed = latest[*checked_to % LOG_SIZE];
        has_touched = changed.start < end && start < changed.end;
        *checked_to += !has_touched;
    }
    pthread_mutex_unlock(&mutex);
    return has_touched;
}

/* An event comes only after its unmapping, so another thread may have mapped and filled the range
 * again by then. Asking for a zero page tells: the kernel says EAGAIN while an event is on its way,
 * ENOENT for memory that is not watched, and EEXIST if the page is there. */
bool unmapping_is_settled(uintptr_t address)
{
    const uintptr_t page = (uintptr_t)getpagesize();
    struct uffdio_zeropage probe = {{address / page * page, page},
                                    .mode = UFFDIO_ZEROPAGE_MODE_DONTWAKE};
    return ioctl(events, UFFDIO_ZEROPAGE, &probe) != 0 && errno == EEXIST;
}
