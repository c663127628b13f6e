/* How a collective is going on this rank.
 *
 * An error does not stop one, or the other ranks would hang. But from then on this rank passes on
 * a notice in place of data that may be wrong, so that those who depend on it get an error too.
 * If ranks turn out to be in different calls, what it expects may never come. So it then sends its
 * notices, and waits for nothing more. */
#ifndef SLUICE_COLL_VERDICT_H
#define SLUICE_COLL_VERDICT_H

#include "mpi/coll/stamp.h"
#include "mpi/core/error.h"

typedef struct Verdict {
    int error; /* the first, unless calls are mismatched */
    /* All data goes straight from its owner to its receiver. So, as between two ranks, a block
     * need not fill its buffer, and one error spoils nothing else. */
    bool is_direct;
    Stamp expected;
    Stamp sent; /* the same, until this rank withholds its data */
} Verdict;

static inline Verdict verdict_expecting(Stamp stamp)
{
    return (Verdict){.expected = stamp, .sent = stamp};
}

static inline bool verdict_withholds_data(const Verdict *verdict)
{
    return verdict->sent != verdict->expected;
}

static inline bool verdict_is_mismatch(const Verdict *verdict)
{
    return stamp_state(verdict->sent) == STAMP_MISMATCHED;
}

MPIR_COLD void verdict_fail(Verdict *verdict, int error);

/* For a block of `came` bytes where `expected` were due. */
MPIR_COLD void verdict_note_length(Verdict *verdict, size_t came, size_t expected);

/* A length that is known only to be more than the buffer's. */
#define TOO_LONG SIZE_MAX

/* The same for a block from `rank` of the communicator, whose stamp or length is not the expected
 * one. */
MPIR_COLD void verdict_note_block(Verdict *verdict, int rank, Stamp stamp, size_t came,
                                  size_t expected);

#endif
