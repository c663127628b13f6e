/* Whether a collective has failed on this rank, and what the rank therefore tells the others.
 *
 * An error does not stop a collective, or the other ranks would hang. From then on this rank sends
 * a notice (see stamp.h) instead of data that may be wrong, so those who depend on it fail too.
 * If ranks turn out to be in different calls, the data that this one expects may never come. It
 * then sends its notices, and waits for nothing more. */
#ifndef SLUICE_COLL_VERDICT_H
#define SLUICE_COLL_VERDICT_H

#include "mpi/coll/stamp.h"
#include "mpi/core/error.h"

typedef struct Verdict {
    int error; /* the first, unless calls are mismatched */
    /* No rank forwards another's data. So, as in a point-to-point message, a block need not fill
     * its buffer, and an error with one block does not affect the others. */
    bool is_direct;
    Stamp expected;
    Stamp sent; /* the same, until this rank withholds its data */
} Verdict;

/* It fills the fields in place: copying a struct that was just written would stall. */
static inline void verdict_init(Verdict *verdict, Stamp stamp)
{
    verdict->error = MPI_SUCCESS;
    verdict->is_direct = false;
    verdict->expected = verdict->sent = stamp;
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

/* For what a copy or a reduction has returned, which is an error only on a GPU. */
static inline void verdict_check(Verdict *verdict, int error)
{
    if (UNLIKELY(error))
        verdict_fail(verdict, error);
}

/* The stamp that tells the others of an error. */
Stamp verdict_notice(const Verdict *verdict, int error);

/* Fails the collective if a block of `came` bytes, where `expected` were due, is an error. */
MPIR_COLD void verdict_judge_length(Verdict *verdict, size_t came, size_t expected);

/* A length that is known only to be more than the buffer's. */
#define TOO_LONG SIZE_MAX

/* The same for a block from `rank` of the communicator, whose stamp or length is not the expected
 * one. */
MPIR_COLD void verdict_judge_block(Verdict *verdict, int rank, Stamp stamp, size_t came,
                                   size_t expected);

#endif
