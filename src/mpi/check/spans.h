/* Where the bytes of a buffer lie. */
#ifndef SLUICE_CHECK_SPANS_H
#define SLUICE_CHECK_SPANS_H

#include "mpi/datatype/datatype.h"

typedef struct Span {
    uintptr_t low, high;
} Span;

/* It starts as zeroes. Only the first 65536 spans are kept, which bounds the time and memory. */
typedef struct Spans {
    Span *each;
    size_t count, capacity;
    Span bounds; /* after spans_sort */
} Spans;

/* Touches no memory, so `base` may be an offset. */
void spans_add(Spans *spans, uintptr_t base, MPI_Count count, const MPIR_Datatype *type);
/* The same for only so many bytes of the data. */
void spans_add_bytes(Spans *spans, uintptr_t base, MPI_Count length, const MPIR_Datatype *type);
/* The two below need it. */
void spans_sort(Spans *spans);
/* An address that both have, or that two of the spans have; or else 0. */
uintptr_t spans_shared(const Spans *one, const Spans *other);
uintptr_t spans_repeated(const Spans *spans);
void spans_free(Spans *spans);

#endif
