/* Writing to this rank's sheet. Any thread may call these. */
#ifndef SLUICE_MPIR_SHEET_H
#define SLUICE_MPIR_SHEET_H

#include "include/mpid.h"
#include "mpi/watch/watch.h"
#include "wire/profile_sheet.h"

/* Nothing is written while any of these holds. The first does at first. */
typedef enum pause_reason {
    PAUSE_NOT_RUNNING = 1,
    PAUSE_BY_PROGRAM = 2,
    PAUSE_REPORTED = 4
} pause_reason;

/* Hints, which order nothing: no reason holds; and there is a trace, with room for more. */
extern atomic_bool sheet_is_on, sheet_takes_events;

void sheet_adopt(profile_sheet *memory, const char *trace_path, size_t trace_bytes);
void sheet_pause(pause_reason reason, bool holds);

/* A call, or the next part of a long one. */
typedef struct stretch {
    const char *call;
    const MPIR_Site *site;
    uint64_t begin, end, bytes, waited_ns;
    MPID_Awaited awaited;
    bool is_new_call;  /* and is counted */
    bool is_new_slice; /* or else the trace joins it to this thread's last, if that is alike */
} stretch;

void sheet_add(const stretch *spent);
void sheet_add_arrow_end(event_kind kind, uint64_t at, uint64_t message);

#endif
