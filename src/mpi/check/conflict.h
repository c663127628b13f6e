/* Finding two one-sided accesses to the same bytes, of which one writes. */
#ifndef SLUICE_CHECK_CONFLICT_H
#define SLUICE_CHECK_CONFLICT_H

#include "mpi/check/report.h"
#include "mpi/check/spans.h"

typedef enum Effect {
    EFFECT_READ = 0,
    EFFECT_WRITE = 1,
    EFFECT_ATOMIC = 2, /* with either */
    EFFECTS = 4
} Effect;

/* One span of an access. */
typedef struct Touch {
    Span span;       /* offsets in the target's window; addresses in a dynamic one */
    uint64_t epoch;  /* only those of one epoch are concurrent */
    uint64_t digest; /* of an atomic access's predefined datatype, or of a put's data */
    int caller;      /* its call, as an index into a table of callers */
    uint8_t effect;
    bool is_local; /* the bytes are not the call's target, but its origin or result buffer */
} Touch;

/* It starts as zeroes. Only the first 65536 are kept, which bounds the time and memory. */
typedef struct Touches {
    Touch *each;
    size_t count, capacity;
} Touches;

void touches_add(Touches *touches, Touch touch);
void touches_add_all(Touches *touches, const Touches *more);

/* Reports a conflict in the window of that rank. It changes their order. */
void touches_check(Touches *touches, const Caller callers[], const MPIR_Win *win, int rank);

#endif
