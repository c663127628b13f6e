#include "mpi/profile/sheet.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include "util/hash.h"

enum { INDEX_SIZE = 4 * SHEET_ROWS, OTHER_ROW = SHEET_ROWS - 1, WAIT_PROBES = 8 };

atomic_bool sheet_is_on, sheet_takes_events;

/* Guards all that follows. */
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static profile_sheet *sheet;
static unsigned pauses = PAUSE_NOT_RUNNING;
static struct {
    const char *call;
    const MPIR_Site *site;
    int row;
} index_of_rows[INDEX_SIZE];
static int thread_count;
static THREAD_LOCAL int thread_number; /* from 1, once it has had an event */
static THREAD_LOCAL sheet_event *last_slice;

/* A script may run one program after another in a rank, and the last one counts. */
void sheet_adopt(profile_sheet *memory, const char *trace_path, size_t trace_bytes)
{
    pthread_mutex_lock(&mutex);
    sheet = memset(memory, 0, offsetof(profile_sheet, rows));
    sheet->began_at = clock_now_ns();
    sheet->wants_profile = MPIR_tools.profile;
    snprintf(sheet->trace_path, sizeof sheet->trace_path, "%s", trace_path);
    sheet->trace_bytes = trace_bytes;
    atomic_store_explicit(&sheet_takes_events, trace_bytes > 0, memory_order_relaxed);
    pthread_mutex_unlock(&mutex);
}

void sheet_pause(pause_reason reason, bool holds)
{
    pthread_mutex_lock(&mutex);
    pauses = holds ? pauses | reason : pauses & ~(unsigned)reason;
    if (sheet && (pauses == 0) != (sheet->on_since != 0)) {
        const uint64_t now = clock_now_ns();
        sheet->elapsed_ns += pauses ? now - sheet->on_since : 0;
        sheet->on_since = pauses ? 0 : now;
        atomic_store_explicit(&sheet_is_on, pauses == 0, memory_order_relaxed);
    }
    pthread_mutex_unlock(&mutex);
}

/* ---- The profile ---- */

OUT_OF_LINE static void add_row(const char *call, const char *place)
{
    sheet_row *row = memset(&sheet->rows[sheet->row_count], 0, sizeof *row);
    snprintf(row->call, sizeof row->call, "%s", call);
    snprintf(row->place, sizeof row->place, "%s", place);
    sheet->row_count++;
}

static int row_of(const char *call, const MPIR_Site *site)
{
    size_t at = ((size_t)site->number * 4 + (uintptr_t)call) % INDEX_SIZE;
    for (; index_of_rows[at].call; at = (at + 1) % INDEX_SIZE)
        if (index_of_rows[at].call == call && index_of_rows[at].site == site)
            return index_of_rows[at].row;
    if (sheet->row_count == OTHER_ROW)
        add_row(SHEET_OTHER_CALL, SHEET_OTHER_PLACE);
    if (sheet->row_count > OTHER_ROW)
        return OTHER_ROW;
    index_of_rows[at].call = call;
    index_of_rows[at].site = site;
    index_of_rows[at].row = (int)sheet->row_count;
    add_row(call, site->place);
    return index_of_rows[at].row;
}

/* In a crowded table the shortest of a few waits makes room, so the long ones stay. */
static void add_wait(int row, int whom, uint64_t ns)
{
    const size_t first = hash_number((uint64_t)row << 32, (uint32_t)whom) % SHEET_WAITS;
    sheet_wait *shortest = &sheet->waits[first];
    for (size_t i = 0; i < WAIT_PROBES; i++) {
        sheet_wait *each = &sheet->waits[(first + i) % SHEET_WAITS];
        if (each->row == row && each->whom == whom) {
            each->ns += ns;
            return;
        }
        shortest = each->ns < shortest->ns ? each : shortest;
    }
    *shortest = (sheet_wait){ns, row, whom};
}

static int whom_of(const MPID_Awaited *awaited, int index)
{
    if (awaited->count == 0)
        return WHOM_UNKNOWN;
    return awaited->is_lock ? whom_lock_of(awaited->ranks[index]) : awaited->ranks[index];
}

static void add_to_row(int number, const stretch *spent)
{
    sheet_row *row = &sheet->rows[number];
    row->calls += spent->is_new_call;
    row->bytes += spent->bytes;
    row->ns += spent->end - spent->begin;
    row->waited_ns += spent->waited_ns;
    const int shares = spent->awaited.count > 0 ? spent->awaited.count : 1;
    for (int i = 0; spent->waited_ns > 0 && i < shares; i++)
        add_wait(number, whom_of(&spent->awaited, i), spent->waited_ns / (uint64_t)shares);
}

/* ---- The trace ---- */

/* NULL once there is no more room. */
static sheet_event *add_event(event_kind kind, uint64_t at)
{
    if (sheet->event_count == sheet_most_events(sheet->trace_bytes)) {
        sheet->full_at = sheet->full_at ? sheet->full_at : at;
        atomic_store_explicit(&sheet_takes_events, false, memory_order_relaxed);
        return NULL;
    }
    thread_number = thread_number ? thread_number : ++thread_count;
    sheet_event *event = &sheet->events[sheet->event_count];
    *event = (sheet_event){.at = at, .end = at, .thread = thread_number - 1, .kind = kind};
    sheet->event_count++;
    return event;
}

static void add_to_slice(int row, const stretch *spent)
{
    if (spent->is_new_slice || !last_slice || last_slice->row != row)
        last_slice = add_event(EVENT_CALL, spent->begin);
    if (!last_slice)
        return;
    last_slice->row = (uint16_t)row;
    last_slice->end = spent->end;
    last_slice->bytes += spent->bytes;
    last_slice->waited_ns += spent->waited_ns;
    if (spent->waited_ns > 0)
        last_slice->whom = whom_of(&spent->awaited, 0);
}

void sheet_add(const stretch *spent)
{
    pthread_mutex_lock(&mutex);
    if (pauses == 0) {
        const int row = row_of(spent->call, spent->site);
        add_to_row(row, spent);
        if (sheet->trace_bytes > 0)
            add_to_slice(row, spent);
    }
    pthread_mutex_unlock(&mutex);
}

void sheet_add_arrow_end(event_kind kind, uint64_t at, uint64_t message)
{
    pthread_mutex_lock(&mutex);
    sheet_event *event = pauses == 0 ? add_event(kind, at) : NULL;
    if (event)
        event->message = message;
    pthread_mutex_unlock(&mutex);
}
