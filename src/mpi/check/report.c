#include "mpi/check/report.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "mpi/core/error.h"
#include "mpi/core/search.h"
#include "mpi/io/file.h"
#include "mpi/rma/win.h"

/* No class of error has this number, and mpiexec has 124 for a timeout and 125 for a deadlock. */
enum { STATUS = 123 };

/* ---- Topics ---- */

static const char *const TOPIC_NAMES[TOPIC_COUNT] = {
    "signatures", "collectives", "buffering", "changes", "overlaps", "memory",
    "accesses",   "requests",    "messages",  "threads", "leaks"};

static bool is_skipped[TOPIC_COUNT];

static int skip(const char *name, size_t length)
{
    for (int topic = 0; topic < TOPIC_COUNT; topic++)
        if (strlen(TOPIC_NAMES[topic]) == length && !memcmp(name, TOPIC_NAMES[topic], length)) {
            is_skipped[topic] = true;
            return MPI_SUCCESS;
        }
    phrase all = phrase_of("%s", TOPIC_NAMES[0]);
    for (int topic = 1; topic < TOPIC_COUNT; topic++)
        all = phrase_of("%s, %s", all.text, TOPIC_NAMES[topic]);
    return MPIR_Error(MPI_ERR_ARG, "SLUICE_CHECK_SKIP has \"%.*s\", which is none of %s",
                      (int)length, name, all.text);
}

int topics_read(void)
{
    const char *rest = *(const char *const *)MPIR_Setting_value("SLUICE_CHECK_SKIP");
    for (size_t length; *(rest += strspn(rest, ", +")); rest += length)
        TRY(skip(rest, length = strcspn(rest, ", +")));
    return MPI_SUCCESS;
}

bool is_checked(Topic topic)
{
    return !is_skipped[topic];
}

/* ---- Calls ---- */

Call call_now(void)
{
    return (Call){MPIR_watched_call.name ? MPIR_watched_call.name : "MPI", MPIR_Current_site()};
}

size_t caller_fill(Caller *caller, Call call)
{
    caller->rank = MPIR_Process.rank;
    strncpy(caller->name, call.name, sizeof caller->name - 1);
    caller->name[sizeof caller->name - 1] = '\0';
    const size_t length = strlen(call.site->place) + 1;
    memcpy(caller->place, call.site->place, length);
    return offsetof(Caller, place) + length;
}

/* ---- Words ---- */

static bool is_win_of(const void *win, const void *comm)
{
    return ((const MPIR_Win *)win)->comm == comm;
}

static bool is_file_of(const void *file, const void *comm)
{
    return ((const MPIR_File *)file)->comm == comm;
}

phrase phrase_of_comm(const MPIR_Comm *comm)
{
    const MPIR_Win *win = MPIR_Object_search(MPIR_KIND_WIN, is_win_of, comm);
    const MPIR_File *file = MPIR_Object_search(MPIR_KIND_FILE, is_file_of, comm);
    if (win)
        return phrase_of("%s%s", win->name[0] ? "window " : "a window", win->name);
    if (file && file->path)
        return phrase_of("file %s", file->path);
    if (comm->name && comm->name[0])
        return phrase_of("%s%s", MPIR_Is_predefined(comm) ? "" : "communicator ", comm->name);
    return phrase_of("a communicator of size %d", MPIR_Comm_members(comm));
}

phrase phrase_of_rank(const MPIR_Comm *comm, int rank)
{
    const int in_job = (int)MPID_Peer_name(comm->device.peers[rank]).rank;
    return in_job == rank ? phrase_of("rank %d", rank)
                          : phrase_of("rank %d (%d there)", in_job, rank);
}

/* ---- Reports ---- */

__attribute__((format(printf, 2, 0))) static void add_list(Report *report, const char *format,
                                                           va_list arguments)
{
    const size_t used = strlen(report->text);
    vsnprintf(report->text + used, sizeof report->text - used, format, arguments);
}

PRINTF_LIKE(2) static void add(Report *report, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add_list(report, format, arguments);
    va_end(arguments);
}

void report_begin(Report *report, const char *format, ...)
{
    strcpy(report->text, "check: ");
    va_list arguments;
    va_start(arguments, format);
    add_list(report, format, arguments);
    va_end(arguments);
}

__attribute__((format(printf, 3, 0))) static void add_caller(Report *report, const Caller *caller,
                                                             const char *format, va_list arguments)
{
    char line[SOURCE_PLACE_SIZE];
    add(report, "\n  rank %d calls %s", caller->rank, caller->name);
    add_list(report, format, arguments);
    add(report, "\n    at %s", source_describe(caller->place, line, sizeof line));
}

void report_caller(Report *report, const Caller *caller, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add_caller(report, caller, format, arguments);
    va_end(arguments);
}

void report_call(Report *report, Call call, const char *format, ...)
{
    Caller caller;
    caller_fill(&caller, call);
    va_list arguments;
    va_start(arguments, format);
    add_caller(report, &caller, format, arguments);
    va_end(arguments);
}

/* MPID_Abort adds the lines of this thread's stack. */
void report_end(Report *report, Topic topic)
{
    add(report, "\n  SLUICE_CHECK_SKIP=%s would go on; found by rank %d in %s", TOPIC_NAMES[topic],
        MPIR_Process.rank, call_now().name);
    MPID_Abort(STATUS, report->text);
}

void *check_allocate(void *old, size_t count, size_t size)
{
    void *memory = reallocarray(old, size_max(count, 1), size);
    if (!memory)
        MPID_Abort(STATUS, "check: out of memory for its records");
    return memory;
}
