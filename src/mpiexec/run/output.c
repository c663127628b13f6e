/* A rank's standard output is a pseudo-terminal, so that programs in any language write each line
 * as it is made, and lose none if they crash.
 *
 * Whole lines are passed on at once. An unfinished one, such as a prompt, is passed on when it has
 * waited a moment or fills the buffer. Its rank then has the floor: others hold their lines back
 * until it ends its own, and break in with a newline only if that takes too long. */
#include "mpiexec/run/output.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <termios.h>
#include <unistd.h>

#include "mpiexec/options/options.h"
#include "mpiexec/run/loop.h"
#include "mpiexec/run/sink.h"

enum {
    BUFFER_SIZE = 64 * 1024,
    UNFINISHED_WAIT_MS = 50,
    FLOOR_MS = 1000,
    MAX_TERMINALS = 512, /* the machine has 4096 for everybody; further ranks get pipes */
};

typedef struct destination {
    sink sink;
    bool mid_line;
    struct stream *floor; /* who left the line unfinished, if still there */
    milliseconds floor_until;
} destination;

typedef struct stream {
    struct stream *next;
    destination *to;
    int fd; /* -1 once it has ended */
    char tag[32];
    milliseconds unfinished_since;
    size_t length;
    char buffer[BUFFER_SIZE];
} stream;

static destination out, separate_err;
static destination *err =
    &out; /* one and the same if both go to one file, which keeps their order */
static stream *streams, **streams_end = &streams;
static size_t stream_count;
static bool waits_for_writers = true;

/* ---- Opening ---- */

void output_setup(void)
{
    struct stat a, b;
    out.sink = sink_open(STDOUT_FILENO);
    separate_err.sink = sink_open(STDERR_FILENO);
    if (fstat(STDOUT_FILENO, &a) != 0 || fstat(STDERR_FILENO, &b) != 0 || a.st_dev != b.st_dev ||
        a.st_ino != b.st_ino)
        err = &separate_err;
}

/* Leaves the bytes as they are, and is as wide as the real one. */
static bool set_up_terminal(int fd)
{
    struct winsize size;
    struct termios modes;
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0)
        ioctl(fd, TIOCSWINSZ, &size);
    if (tcgetattr(fd, &modes) != 0)
        return false;
    modes.c_oflag &= ~(tcflag_t)OPOST;
    return tcsetattr(fd, TCSANOW, &modes) == 0;
}

static bool open_terminal(int ends[2])
{
    const int flags = O_RDWR | O_NOCTTY | O_CLOEXEC;
    if ((ends[0] = posix_openpt(flags)) < 0)
        return false;
    if (unlockpt(ends[0]) == 0 && set_up_terminal(ends[0]) &&
        (ends[1] = ioctl(ends[0], TIOCGPTPEER, flags)) >= 0)
        return true;
    close(ends[0]);
    return false;
}

/* Returns the rank's end, or -1. */
static int open_stream(const rank *writer, destination *to)
{
    int ends[2];
    bool wants_terminal = to == &out && !options.pipe_output && stream_count < MAX_TERMINALS;
    if (!(wants_terminal && open_terminal(ends)) && pipe2(ends, O_CLOEXEC) != 0)
        return -1;
    fcntl(ends[0], F_SETFL, O_NONBLOCK);

    stream *added = checked(malloc(sizeof *added));
    memset(added, 0, offsetof(stream, buffer));
    added->to = to;
    added->fd = ends[0];
    if (options.tag_output && writer->job->number == 0)
        snprintf(added->tag, sizeof added->tag, "[%d] ", writer->number);
    else if (options.tag_output)
        snprintf(added->tag, sizeof added->tag, "[%d.%d] ", writer->job->number, writer->number);
    *streams_end = added;
    streams_end = &added->next;
    stream_count++;
    return ends[1];
}

int output_open(const rank *writer, int *out_fd, int *err_fd)
{
    *out_fd = open_stream(writer, &out);
    *err_fd = *out_fd < 0 || err == &out ? *out_fd : open_stream(writer, err);
    return *err_fd < 0 ? refuse_errno("make a pipe for a rank's output") : PMI_OK;
}

/* ---- Passing on ---- */

static void receive(void *context)
{
    stream *from = context;
    if (from->length == 0 || from->buffer[from->length - 1] == '\n')
        from->unfinished_since = loop_now();
    ssize_t count = read(from->fd, from->buffer + from->length, BUFFER_SIZE - from->length);
    if (count > 0) {
        from->length += (size_t)count;
    } else if (count == 0 || errno != EAGAIN || !waits_for_writers) {
        close(from->fd);
        from->fd = -1;
    }
}

/* How many of the buffered bytes should go out now. */
static size_t bytes_due(const stream *from)
{
    const char *last_newline = memrchr(from->buffer, '\n', from->length);
    if (last_newline)
        return (size_t)(last_newline - from->buffer) + 1;
    bool due = from->length == 0 || from->fd < 0 || from->length == BUFFER_SIZE ||
               loop_is_past(from->unfinished_since + UNFINISHED_WAIT_MS);
    return due ? from->length : 0;
}

static bool take_floor(stream *from)
{
    destination *to = from->to;
    if (!to->mid_line || to->floor == from)
        return true;
    if (to->floor && !loop_is_past(to->floor_until))
        return false;
    sink_add(&to->sink, "\n", 1);
    to->mid_line = false;
    return true;
}

static void emit(stream *from, size_t count)
{
    destination *to = from->to;
    if (!to->mid_line || count == BUFFER_SIZE) /* a very long line is not a slow one */
        to->floor_until = loop_now() + FLOOR_MS;
    for (const char *line = from->buffer, *end = line + count; line < end;) {
        const char *newline = from->tag[0] ? memchr(line, '\n', (size_t)(end - line)) : NULL;
        const char *next = newline ? newline + 1 : end;
        if (!to->mid_line)
            sink_add(&to->sink, from->tag, strlen(from->tag));
        sink_add(&to->sink, line, (size_t)(next - line));
        to->mid_line = next[-1] != '\n';
        line = next;
    }
    to->floor = from;
    from->length -= count;
    memmove(from->buffer, from->buffer + count, from->length);
    from->unfinished_since = loop_now();
}

/* Returns whether anything happened. */
static bool advance(stream *from)
{
    if (sink_is_congested(&from->to->sink)) {
        from->to->floor_until = loop_now() + FLOOR_MS; /* the delay is the reader's */
        return false;
    }
    bool reads = !waits_for_writers && from->fd >= 0 && from->length < BUFFER_SIZE;
    if (reads)
        receive(from);
    size_t due = bytes_due(from);
    if (due == 0 || !take_floor(from))
        return reads;
    emit(from, due);
    return true;
}

static void remove_stream(stream **link)
{
    stream *ended = *link;
    if (ended->to->floor == ended)
        ended->to->floor = NULL;
    if (!(*link = ended->next))
        streams_end = link;
    stream_count--;
    free(ended);
}

static bool advance_all(void)
{
    bool moved = false;
    for (stream **link = &streams; *link;) {
        moved |= advance(*link);
        if ((*link)->fd < 0 && (*link)->length == 0) {
            remove_stream(link);
            moved = true;
        } else {
            link = &(*link)->next;
        }
    }
    moved |= sink_flush(&out.sink);
    moved |= sink_flush(&separate_err.sink);
    return moved;
}

void output_watch(void)
{
    while (advance_all())
        continue;
    for (stream *each = streams; each; each = each->next)
        if (each->fd >= 0 && each->length < BUFFER_SIZE)
            loop_watch(each->fd, POLLIN, receive, each);
    sink_watch(&out.sink);
    sink_watch(&separate_err.sink);
}

void output_say(const char *text)
{
    if (err->mid_line)
        sink_add(&err->sink, "\n", 1);
    err->mid_line = false;
    sink_add(&err->sink, text, strlen(text));
    sink_flush(&err->sink);
    sink_watch(&err->sink);
}

/* ---- The end ---- */

void output_stop_waiting(void)
{
    waits_for_writers = false;
}

bool output_is_drained(void)
{
    return !streams && sink_is_empty(&out.sink) && sink_is_empty(&separate_err.sink);
}

int output_error(void)
{
    return out.sink.error;
}

void output_end_line(void)
{
    if (err->mid_line)
        fputc('\n', stderr);
    err->mid_line = false;
}
