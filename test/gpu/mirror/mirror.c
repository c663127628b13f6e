#include "gpu/mirror/mirror.h"

#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

/* A longer span stays on the host: most are two objects far apart, reached from MPI_BOTTOM. */
enum { LONGEST = 128 << 20 };
/* A mirror is aligned as its buffer is, and has a guard on each side that nobody may write. */
enum { ALIGNMENT = 64, GUARD = 64, GUARD_BYTE = 0xa7 };

pthread_mutex_t mirror_lock = PTHREAD_MUTEX_INITIALIZER;

/* Through the kernel, since the address may be bad, and a sanitizer would object to the gaps. */
static bool read_host(char *to, char *from, size_t bytes)
{
    const struct iovec local = {to, bytes}, remote = {from, bytes};
    return syscall(SYS_process_vm_readv, getpid(), &local, 1L, &remote, 1L, 0L) == (long)bytes;
}

static char *guarded_new(size_t bytes)
{
    char *start = malloc(bytes + 2 * GUARD);
    CHECK(start != NULL);
    memset(start, GUARD_BYTE, GUARD);
    memset(start + GUARD + bytes, GUARD_BYTE, GUARD);
    return start + GUARD;
}

static void guarded_free(char *data)
{
    free(data - GUARD);
}

static void place(Mirror *mirror, Kind kind)
{
    mirror->block = take_block(kind, mirror->bytes + 2 * GUARD + ALIGNMENT);
    mirror->gpu = mirror->block.start + GUARD + (uintptr_t)mirror->host % ALIGNMENT;
    gpu_copy(mirror->gpu - GUARD, mirror->agreed - GUARD, mirror->bytes + 2 * GUARD);
}

void *mirror_add(Mirror **list, const void *buffer, Span span, Side side)
{
    Mirror mirror = {.next = *list,
                     .host = (char *)((uintptr_t)buffer + span.low),
                     .bytes = (size_t)span.high - (size_t)span.low,
                     .side = side};
    if (span.is_bad || mirror.bytes == 0 || mirror.bytes > LONGEST)
        return (void *)buffer;
    mirror.agreed = guarded_new(mirror.bytes);
    pthread_mutex_lock(&mirror_lock);
    const Kind kind = choose_kind(side);
    if (kind != HOST && read_host(mirror.agreed, mirror.host, mirror.bytes)) {
        place(&mirror, kind);
        *list = memcpy(allocate(sizeof mirror), &mirror, sizeof mirror);
        buffer = (void *)((uintptr_t)mirror.gpu - span.low);
    } else {
        guarded_free(mirror.agreed);
    }
    pthread_mutex_unlock(&mirror_lock);
    return (void *)buffer;
}

void mirrors_refill(Mirror *list)
{
    for (Mirror *mirror = list; mirror; mirror = mirror->next)
        if (read_host(mirror->agreed, mirror->host, mirror->bytes))
            gpu_copy(mirror->gpu, mirror->agreed, mirror->bytes);
}

static size_t next_change(const Mirror *mirror, const char *now, size_t from)
{
    enum { STEP = 256 };
    if (from < mirror->bytes && now[from] == mirror->agreed[from])
        while (from + STEP <= mirror->bytes && !memcmp(now + from, mirror->agreed + from, STEP))
            from += STEP;
    while (from < mirror->bytes && now[from] == mirror->agreed[from])
        from++;
    return from;
}

/* Another rank may be writing the unchanged bytes of a window. So one copy takes in only gaps that
 * are too short to hold an int. */
static void push(Mirror *mirror, const char *now)
{
    for (size_t start = next_change(mirror, now, 0); start < mirror->bytes;) {
        size_t end = start + 1;
        for (size_t i = end; i < mirror->bytes && i < end + sizeof(int); i++)
            if (now[i] != mirror->agreed[i])
                end = i + 1;
        memcpy(mirror->agreed + start, now + start, end - start);
        gpu_begin_copy(mirror->gpu + start, mirror->agreed + start, end - start);
        start = next_change(mirror, now, end);
    }
    gpu_end_copies();
}

void mirrors_push(Mirror *list)
{
    for (Mirror *mirror = list; mirror; mirror = mirror->next) {
        char *now = guarded_new(mirror->bytes);
        if (read_host(now, mirror->host, mirror->bytes))
            push(mirror, now);
        guarded_free(now);
    }
}

static void pull(Mirror *mirror)
{
    const size_t bytes = mirror->bytes;
    char *now = guarded_new(bytes), *agreed = mirror->agreed, *host = mirror->host;
    gpu_copy(now - GUARD, mirror->gpu - GUARD, bytes + 2 * GUARD);
    if (memcmp(now - GUARD, agreed - GUARD, GUARD) != 0 ||
        memcmp(now + bytes, agreed + bytes, GUARD) != 0)
        FAIL("MPI wrote outside %zu bytes of %s memory", bytes, KIND_NAMES[mirror->block.kind]);
    for (size_t i = next_change(mirror, now, 0); i < bytes; i = next_change(mirror, now, i))
        for (const size_t end = i + 1024 < bytes ? i + 1024 : bytes; i < end; i++)
            if (now[i] != agreed[i])
                host[i] = now[i];
    mirror->agreed = now;
    guarded_free(agreed);
}

void mirrors_pull(Mirror *list)
{
    for (Mirror *mirror = list; mirror; mirror = mirror->next)
        pull(mirror);
}

void mirrors_end(Mirror *list)
{
    mirrors_pull(list);
    for (Mirror *next; list; list = next) {
        next = list->next;
        return_block(list->block);
        guarded_free(list->agreed);
        free(list);
    }
}

int end_local(Mirror *mirrors, int error)
{
    pthread_mutex_lock(&mirror_lock);
    mirrors_end(mirrors);
    pthread_mutex_unlock(&mirror_lock);
    return error;
}
