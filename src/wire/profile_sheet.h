/* What one rank records for --profile and --trace. It has no pointers, and a fixed bound.
 *
 * Under our mpiexec the sheets lie in memory that mpiexec has made, so it can report on a job that
 * has timed out or crashed. Under any other launcher, the ranks send theirs to rank 0 at the end.
 */
#ifndef SLUICE_WIRE_PROFILE_SHEET_H
#define SLUICE_WIRE_PROFILE_SHEET_H

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

#include "util/basics.h"
#include "wire/source.h"

/* mpiexec's variable with the path of that memory, and the name of the memfd behind the path. */
#define SHEETS_VARIABLE "PMI_SLUICE_SHEETS"
#define SHEETS_NAME "sluice-sheets"

enum { SHEET_ROWS = 512, SHEET_WAITS = 512 };
/* The upper limit of SLUICE_TRACE_SIZE, and the least that an event takes up in the file. */
enum { TRACE_MOST_BYTES = 1024 * MIB, TRACE_LEAST_EVENT_BYTES = 100 };

/* Whom a wait was for: a rank of the job from 0 up, this, or whom_lock_of. */
enum { WHOM_UNKNOWN = -1 };

/* The lock on that rank's part of a window. The function is its own inverse. */
static inline int whom_lock_of(int target)
{
    return -2 - target;
}

/* One function at one site. The last row takes all that find no other, under these names. */
#define SHEET_OTHER_CALL "other calls"
#define SHEET_OTHER_PLACE "other places"
typedef struct sheet_row {
    uint64_t calls, bytes, ns, waited_ns;
    char call[40], place[SOURCE_PLACE_SIZE];
} sheet_row;

typedef struct sheet_wait {
    uint64_t ns; /* 0 if the slot is free */
    int row, whom;
} sheet_wait;

typedef enum event_kind { EVENT_CALL, EVENT_SENT, EVENT_RECEIVED } event_kind;

typedef struct sheet_event {
    uint64_t at;
    union {
        uint64_t end;     /* of a call, or of a loop that polls */
        uint64_t message; /* a number that its sender and its receiver both arrive at */
    };
    uint64_t bytes, waited_ns;
    int whom, thread;
    uint16_t row, kind;
} sheet_event;

/* Times are by the rank's monotonic clock. */
typedef struct profile_sheet {
    uint64_t began_at;             /* 0 if the rank has not started MPI */
    uint64_t elapsed_ns, on_since; /* what has been profiled; and the start of more, or 0 */
    uint64_t trace_bytes;          /* this rank's share of the file */
    uint64_t full_at;              /* when the events ran out, or 0 */
    uint32_t row_count, event_count;
    bool wants_profile;
    char trace_path[PATH_MAX]; /* empty without a trace */
    sheet_wait waits[SHEET_WAITS];
    sheet_row rows[SHEET_ROWS];
    sheet_event events[];
} profile_sheet;

static inline size_t sheet_most_events(size_t trace_bytes)
{
    return trace_bytes / TRACE_LEAST_EVENT_BYTES;
}

static inline size_t sheet_size(size_t trace_bytes)
{
    return sizeof(profile_sheet) + sheet_most_events(trace_bytes) * sizeof(sheet_event);
}

/* From one sheet to the next in mpiexec's memory: whole pages, of which most are never touched. */
static inline size_t sheet_spacing(int ranks)
{
    return size_round_up(sheet_size(TRACE_MOST_BYTES / (size_t)ranks), (size_t)64 * KIB);
}

#endif
