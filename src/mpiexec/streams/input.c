/* We read as fast as the fastest rank does, and keep what the others have yet to take: a rank that
 * reads late, or never, may be waiting for one that reads now. */
#include "mpiexec/streams/input.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "mpiexec/options/options.h"
#include "mpiexec/streams/loop.h"

enum { PIECE_SIZE = 64 * KIB };

typedef struct reader {
    int fd; /* -1 once closed */
    ino_t pipe;
    size_t taken;
} reader;

static reader *readers;
static size_t reader_count;
static char *kept;
static size_t length, capacity;
static bool has_ended;

void input_setup(const job *first)
{
    if (options.streams.input_rank >= first->size)
        die(EXIT_USAGE, "--stdin names rank %d, but the ranks go from 0 to %d",
            options.streams.input_rank, first->size - 1);
}

bool input_is_inherited_by(const rank *member)
{
    return member->job->number == 0 && member->number == options.streams.input_rank;
}

int input_open_copy(const rank *member, int *fd)
{
    int ends[2];
    *fd = -1;
    if (member->job->number > 0 || options.streams.input_rank != INPUT_ALL)
        return PMI_OK;
    if (pipe2(ends, O_CLOEXEC) != 0)
        return refuse_errno("make a pipe for a rank's input");
    fcntl(ends[1], F_SETFL, O_NONBLOCK);
    struct stat file = {0};
    fstat(ends[1], &file);
    readers = grow(readers, reader_count, sizeof *readers);
    readers[reader_count++] = (reader){.fd = ends[1], .pipe = file.st_ino};
    *fd = ends[0];
    return PMI_OK;
}

bool input_is_copy(ino_t pipe)
{
    for (size_t i = 0; i < reader_count; i++)
        if (readers[i].pipe == pipe)
            return true;
    return false;
}

static void close_reader(reader *done)
{
    if (done->fd >= 0)
        close(done->fd);
    done->fd = -1;
}

static void make_room(void)
{
    size_t used = length;
    for (const reader *each = readers; each < readers + reader_count; each++)
        used = each->fd >= 0 ? size_min(used, each->taken) : used;
    for (reader *each = readers; each < readers + reader_count; each++)
        each->taken -= size_min(used, each->taken);
    length -= used;
    if (used > 0)
        memmove(kept, kept + used, length);
    capacity = 2 * length + PIECE_SIZE;
    kept = checked(realloc(kept, capacity));
}

static void take_input(void *unused)
{
    (void)unused;
    if (length + PIECE_SIZE > capacity)
        make_room();
    const ssize_t count = read(STDIN_FILENO, kept + length, PIECE_SIZE);
    if (count > 0)
        length += (size_t)count;
    else if (count == 0 || errno != EAGAIN)
        has_ended = true;
}

static void feed(void *context)
{
    reader *to = context;
    const ssize_t count = write(to->fd, kept + to->taken, length - to->taken);
    if (count >= 0)
        to->taken += (size_t)count;
    else if (errno != EAGAIN)
        close_reader(to);
}

void input_watch(void)
{
    bool is_wanted = false;
    for (reader *each = readers; each < readers + reader_count; each++) {
        if (each->fd >= 0 && each->taken < length)
            loop_watch(each->fd, POLLOUT, feed, each);
        else if (has_ended)
            close_reader(each);
        else
            is_wanted |= each->fd >= 0;
    }
    if (is_wanted)
        loop_watch(STDIN_FILENO, POLLIN, take_input, NULL);
}

void input_close(void)
{
    for (size_t i = 0; i < reader_count; i++)
        close_reader(&readers[i]);
}
