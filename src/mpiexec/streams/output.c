/* A rank writes to a pseudo-terminal if its output goes to a terminal, and otherwise to a pipe.
 *
 * Whole lines are passed on at once. An unfinished one, such as a prompt, is passed on when it has
 * waited a moment or has grown long. Its rank then has the floor: we hold the lines of the others
 * until it ends its own, and they break in if that takes too long or they have too many. */
#include "mpiexec/streams/output.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include "mpiexec/options/options.h"
#include "mpiexec/streams/destination.h"

enum {
    PIECE_SIZE = 64 * KIB, /* is read at a time */
    MOST_HELD = MIB,       /* for a rank that waits for the floor; no pipe holds more */
    /* Output that comes in multiples of this is taken for a full stdio buffer, cut anywhere. */
    STDIO_BLOCK = 4 * KIB,
    /* How long an unfinished line waits for its end; and one that such a buffer has cut. */
    UNFINISHED_WAIT_MS = 50,
    CUT_WAIT_MS = 5000,
    /* How long the lines of other ranks wait for the end of one that has been passed on. */
    FLOOR_MS = 1000,
    MAX_TERMINALS = 512, /* the machine has 4096 for everybody; further ranks get pipes */
};

typedef struct stream {
    struct stream *next;
    destination *to, *copy; /* the copy, if any, gets the bytes as they come */
    int fd;                 /* -1 once it has ended */
    pattern_values writer;
    milliseconds unfinished_since;
    bool is_cut;       /* by the writer's buffer, which holds the rest of the line */
    size_t still_read; /* in a hurry: at most so much more */
    char *buffer;
    size_t length, capacity;
} stream;

static stream *streams, **streams_end = &streams;
static size_t stream_count;
static bool is_hurried; /* see output_hurry */

/* ---- Opening ---- */

/* Leaves the bytes as they are, and is as wide as the real one. */
static bool set_up_terminal(int fd, int real)
{
    struct winsize size;
    struct termios modes;
    if (ioctl(real, TIOCGWINSZ, &size) == 0)
        ioctl(fd, TIOCSWINSZ, &size);
    if (tcgetattr(fd, &modes) != 0)
        return false;
    modes.c_oflag &= ~(tcflag_t)OPOST;
    return tcsetattr(fd, TCSANOW, &modes) == 0;
}

static bool open_terminal(int ends[2], int real)
{
    const int flags = O_RDWR | O_NOCTTY | O_CLOEXEC;
    if ((ends[0] = posix_openpt(flags)) < 0)
        return false;
    if (unlockpt(ends[0]) == 0 && set_up_terminal(ends[0], real) &&
        (ends[1] = ioctl(ends[0], TIOCGPTPEER, flags)) >= 0)
        return true;
    close(ends[0]);
    return false;
}

static bool acts_as_terminal(const destination *to)
{
    return to->is_terminal || (options.streams.wants_terminal && to == standard_out);
}

/* Adds a stream like `plan`, and gives the rank's end. */
static int open_stream(stream plan, int *fd)
{
    int ends[2];
    const bool wants_terminal =
        acts_as_terminal(plan.to) && !options.pipe_output && stream_count < MAX_TERMINALS;
    if (!(wants_terminal && open_terminal(ends, plan.to->sink.fd)) && pipe2(ends, O_CLOEXEC) != 0)
        return refuse_errno("make a pipe for a rank's output");
    fcntl(ends[0], F_SETFL, O_NONBLOCK);

    stream *added = allocate(1, sizeof *added);
    *added = plan;
    added->fd = ends[0];
    added->to->writers++;
    if (added->copy)
        added->copy->writers++;
    *streams_end = added;
    streams_end = &added->next;
    stream_count++;
    *fd = ends[1];
    return PMI_OK;
}

static int choose_file(stream *plan, const char *pattern)
{
    if (!pattern)
        return PMI_OK;
    return destination_open(pattern, plan->writer,
                            options.streams.copies ? &plan->copy : &plan->to);
}

int output_open(const rank *writer, int *out_fd, int *err_fd)
{
    const pattern_values values = {writer->job->number, writer->number, writer->job->size};
    stream out = {.to = standard_out, .writer = values};
    stream err = {.to = standard_err, .writer = values};
    *out_fd = *err_fd = -1;
    TRY(choose_file(&out, options.streams.out_pattern));
    if (options.streams.merges_errors)
        err = out;
    else
        TRY(choose_file(&err, options.streams.err_pattern));
    TRY(open_stream(out, out_fd));
    if (err.to != out.to || err.copy != out.copy)
        return open_stream(err, err_fd);
    *err_fd = *out_fd;
    return PMI_OK;
}

/* ---- Reading ---- */

static bool is_congested(const stream *from)
{
    return sink_is_congested(&from->to->sink) ||
           (from->copy && sink_is_congested(&from->copy->sink));
}

static bool may_read(const stream *from)
{
    return from->fd >= 0 && from->length < (is_congested(from) ? PIECE_SIZE : MOST_HELD) &&
           (!is_hurried || from->still_read > 0);
}

static void receive(void *context)
{
    stream *from = context;
    if (from->length == 0 || from->buffer[from->length - 1] == '\n')
        from->unfinished_since = loop_now();
    if (from->length + PIECE_SIZE > from->capacity) {
        from->capacity = 2 * from->length + PIECE_SIZE;
        from->buffer = checked(realloc(from->buffer, from->capacity));
    }
    const ssize_t count = read(from->fd, from->buffer + from->length, PIECE_SIZE);
    if (count > 0) {
        if (from->copy)
            sink_add(&from->copy->sink, from->buffer + from->length, (size_t)count);
        from->length += (size_t)count;
        from->is_cut = count % STDIO_BLOCK == 0;
        from->still_read -= size_min(from->still_read, (size_t)count);
    } else if (count < 0 && errno == EAGAIN) {
        from->still_read = 0;
    } else {
        close(from->fd);
        from->fd = -1;
    }
}

/* ---- Passing on ---- */

static bool has_ended(const stream *from)
{
    return from->fd < 0 || (is_hurried && from->still_read == 0);
}

/* How many of the buffered bytes should go out now. */
static size_t bytes_due(const stream *from)
{
    if (from->length == 0 || from->to->writers == 1 || options.streams.is_raw)
        return from->length;
    const char *last_newline = memrchr(from->buffer, '\n', from->length);
    if (last_newline)
        return (size_t)(last_newline - from->buffer) + 1;
    const milliseconds wait = from->is_cut ? CUT_WAIT_MS : UNFINISHED_WAIT_MS;
    const bool is_due = has_ended(from) || from->length >= PIECE_SIZE ||
                        loop_is_past(from->unfinished_since + wait);
    return is_due ? from->length : 0;
}

static bool has_tags(void)
{
    return options.tag_output || options.streams.tag_pattern || options.streams.stamps_time;
}

/* The caller frees it. */
static char *tag_of(const stream *from)
{
    const char *pattern = options.streams.tag_pattern;
    if (!pattern)
        pattern = !options.tag_output ? "" : from->writer.job == 0 ? "[%r] " : "[%g.%r] ";
    char *whole = text_of("%s%s", options.streams.stamps_time ? "[%T] " : "", pattern);
    char *tag = pattern_expand(whole, from->writer);
    free(whole);
    return tag;
}

/* Only a line that is itself being written at full speed may make other ranks wait. */
static bool must_wait(const stream *from)
{
    const destination *to = from->to;
    return to->floor && !options.streams.is_raw && (from->length < MOST_HELD || to->in_long_line) &&
           !loop_is_past(to->floor_until);
}

/* Redirected output that nobody has asked us to tag is the ranks' own bytes, and no others. */
static bool take_floor(stream *from)
{
    destination *to = from->to;
    if (!to->mid_line || to->floor == from)
        return true;
    if (must_wait(from))
        return false;
    if (acts_as_terminal(to) || has_tags())
        sink_add(&to->sink, "\n", 1);
    to->mid_line = false;
    return true;
}

static void emit_tagged(const stream *from, size_t count)
{
    destination *to = from->to;
    char *tag = tag_of(from);
    for (const char *line = from->buffer, *end = line + count; line < end;) {
        const char *newline = memchr(line, '\n', (size_t)(end - line));
        const char *next = newline ? newline + 1 : end;
        if (line > from->buffer || !to->mid_line)
            sink_add(&to->sink, tag, strlen(tag));
        sink_add(&to->sink, line, (size_t)(next - line));
        line = next;
    }
    free(tag);
}

static void emit(stream *from, size_t count)
{
    destination *to = from->to;
    const bool is_unfinished = from->buffer[count - 1] != '\n';
    /* A progress bar, however fast, is not one long line. */
    to->in_long_line = is_unfinished && count >= PIECE_SIZE && !memchr(from->buffer, '\r', count);
    if (!to->mid_line || to->in_long_line)
        to->floor_until = loop_now() + FLOOR_MS;
    if (has_tags())
        emit_tagged(from, count);
    else
        sink_add(&to->sink, from->buffer, count);
    to->mid_line = is_unfinished;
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
    const bool reads = is_hurried && may_read(from);
    if (reads)
        receive(from);
    const size_t due = bytes_due(from);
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
    ended->to->writers--;
    if (ended->copy)
        ended->copy->writers--;
    if (!(*link = ended->next))
        streams_end = link;
    stream_count--;
    free(ended->buffer);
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
    return destinations_flush() || moved;
}

void output_watch(void)
{
    while (advance_all())
        continue;
    for (stream *each = streams; each; each = each->next)
        if (may_read(each))
            loop_watch(each->fd, POLLIN, receive, each);
    destinations_watch();
}

/* ---- Our own lines ---- */

void output_say(const char *text)
{
    sink *errors = &standard_err->sink;
    if (standard_err->mid_line)
        sink_add(errors, "\n", 1);
    standard_err->mid_line = false;
    sink_add(errors, text, strlen(text));
    sink_flush(errors);
    sink_watch(errors);
}

void output_end_line(void)
{
    if (standard_err->mid_line)
        fputc('\n', stderr);
    standard_err->mid_line = false;
}

/* ---- The end ---- */

bool output_has_writers(void)
{
    for (const stream *each = streams; each; each = each->next)
        if (each->fd >= 0)
            return true;
    return false;
}

void output_hurry(bool hurries)
{
    is_hurried = hurries;
    for (stream *each = streams; each; each = each->next)
        each->still_read = MOST_HELD;
}

bool output_is_drained(void)
{
    for (const stream *each = streams; each; each = each->next)
        if (!has_ended(each) || each->length > 0)
            return false;
    return destinations_are_empty();
}
