#include "profile/trace.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdarg.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define OPENING "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n"

/* Times must not be negative, and another rank may have started before the first. */
#define LEAD_NS UINT64_C(60000000000)
/* Kept of each rank's share: for the mark that says it is used up, and for the ends of the file. */
enum { RESERVE = 320, LONGEST_LINE = 1024 };

/* A program's name ends up here when somebody forgets that --trace takes a file. */
const char *trace_refusal(const char *path)
{
    struct stat status;
    const bool exists = stat(path, &status) == 0;
    if (exists && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode))
        return access(path, W_OK) == 0 ? NULL : strerror(errno);
    const int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (fd < 0)
        return strerror(errno);
    char start[sizeof OPENING - 1];
    const ssize_t length = read(fd, start, sizeof start);
    close(fd);
    if (length > 0 && memcmp(start, OPENING, (size_t)length) != 0)
        return "the file exists, and is no earlier trace";
    return NULL;
}

static void put(trace_writer *trace, const char *text)
{
    if (!trace->error && fputs(text, trace->file) == EOF)
        trace->error = errno;
}

trace_writer trace_open(const char *path)
{
    trace_writer trace = {.file = fopen(path, "we")};
    trace.error = trace.file ? 0 : errno;
    put(&trace, OPENING);
    return trace;
}

/* Each event before has ended with a comma, so there has to be a last one. */
void trace_close(trace_writer *trace)
{
    put(trace,
        "{\"ph\":\"M\",\"pid\":1,\"name\":\"process_sort_index\",\"args\":{\"sort_index\":0}}"
        "\n]}\n");
    if (trace->file && fclose(trace->file) != 0 && !trace->error)
        trace->error = errno;
}

/* ---- One event ---- */

typedef struct record {
    char text[3 * LONGEST_LINE];
    size_t length;
} record;

__attribute__((format(printf, 2, 3))) static void add(record *made, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const size_t room = sizeof made->text - made->length;
    made->length +=
        size_min((size_t)vsnprintf(made->text + made->length, room, format, arguments), room - 1);
    va_end(arguments);
}

/* The summary's texts are UTF-8 without control characters. A long one is cut between two. */
static void add_string(record *made, const char *name, const char *text)
{
    add(made, "\"%s\":\"", name);
    for (const size_t end = made->length + LONGEST_LINE;
         *text && (made->length < end || (*text & 0xc0) == 0x80) && made->length < end + 4;
         text++) {
        if (*text == '"' || *text == '\\')
            made->text[made->length++] = '\\';
        made->text[made->length++] = *text;
    }
    add(made, "\"");
}

/* Without %f, whose decimal mark depends on the program's locale. */
static void add_microseconds(record *made, const char *name, uint64_t ns)
{
    add(made, ",\"%s\":%" PRIu64 ".%03u", name, ns / 1000, (unsigned)(ns % 1000));
}

typedef struct timeline {
    const job_summary *job;
    const int *sites;
    int rank;
    int64_t origin; /* by the rank's clock */
} timeline;

/* Perfetto takes the ids for Linux's: 0 is special, and no two threads have the same. */
static void begin(record *made, const timeline *of, char phase, const sheet_event *event)
{
    const int64_t since_origin = (int64_t)event->at - of->origin;
    made->length = 0;
    add(made, "{\"ph\":\"%c\",\"pid\":%d,\"tid\":%" PRId64, phase, of->rank + 1,
        of->rank + 1 + (int64_t)event->thread * of->job->size);
    add_microseconds(made, "ts", since_origin > 0 ? (uint64_t)since_origin : 0);
    add(made, ",");
}

static void write_call(record *made, const timeline *of, const sheet_event *call)
{
    const site_total *site = &of->job->sites[of->sites[call->row % SHEET_ROWS]];
    begin(made, of, 'X', call);
    add_string(made, "name", site->call);
    /* Viewers round, and must not find that it overlaps the next. */
    add_microseconds(made, "dur", call->end - call->at - size_min(call->end - call->at, 2));
    add(made, ",\"args\":{");
    add_string(made, "at", site->line);
    if (call->bytes > 0)
        add(made, ",\"bytes\":%" PRIu64, call->bytes);
    if (call->waited_ns > 0)
        add_microseconds(made, "waited_us", call->waited_ns);
    if (call->waited_ns > 0 && call->whom != WHOM_UNKNOWN)
        add(made, ",\"for_%s\":%d", call->whom >= 0 ? "rank" : "lock",
            call->whom >= 0 ? call->whom : whom_lock_of(call->whom));
    add(made, "}},\n");
}

/* Each end of an arrow belongs to the call that is under way at its time. */
static void write_arrow_end(record *made, const timeline *of, const sheet_event *end)
{
    begin(made, of, end->kind == EVENT_SENT ? 's' : 'f', end);
    add(made, "\"name\":\"message\",\"cat\":\"mpi\",\"id\":\"0x%016" PRIx64 "\"%s},\n",
        end->message, end->kind == EVENT_SENT ? "" : ",\"bp\":\"e\"");
}

/* ---- One rank ---- */

static void write_rank(trace_writer *trace, const timeline *of, const profile_sheet *sheet)
{
    record made = {.length = 0};
    add(&made,
        "{\"ph\":\"M\",\"pid\":%d,\"name\":\"process_name\",\"args\":{\"name\":\"rank %d\"}},\n",
        of->rank + 1, of->rank);
    size_t used = RESERVE + made.length;
    if (used > sheet->trace_bytes) {
        trace->cut_ranks++;
        return;
    }
    put(trace, made.text);
    uint64_t cut_at = sheet->full_at;
    for (const sheet_event *each = sheet->events; each < sheet->events + sheet->event_count;
         each++) {
        (each->kind == EVENT_CALL ? write_call : write_arrow_end)(&made, of, each);
        if ((used += made.length) > sheet->trace_bytes) {
            cut_at = each->at;
            break;
        }
        put(trace, made.text);
    }
    if (cut_at != 0) {
        trace->cut_ranks++;
        begin(&made, of, 'i', &(sheet_event){.at = cut_at});
        add(&made, "\"s\":\"p\",\"name\":\"SLUICE_TRACE_SIZE is used up\"},\n");
        put(trace, made.text);
    }
}

void trace_add(trace_writer *trace, const job_summary *job, int rank, const profile_sheet *sheet,
               const int sites[SHEET_ROWS], int64_t ahead)
{
    if (trace->origin == 0)
        trace->origin = sheet->began_at - (uint64_t)ahead - LEAD_NS;
    write_rank(trace, &(timeline){job, sites, rank, (int64_t)trace->origin + ahead}, sheet);
}
