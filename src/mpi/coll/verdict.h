/* How a collective is going on this rank.
 *
 * An error never stops one, or the other ranks would hang. But from then on this rank passes on
 * nothing in place of data that may be wrong, so that those who depend on it get an error too. */
#ifndef SLUICE_COLL_VERDICT_H
#define SLUICE_COLL_VERDICT_H

#include "mpi/core/error.h"

typedef struct Verdict {
    int error; /* the first */
    /* All data goes straight from its owner to its receiver. So, as between two ranks, a block
     * need not fill its buffer, and one error spoils nothing else. */
    bool is_direct;
} Verdict;

static inline void verdict_note(Verdict *verdict, int error)
{
    if (verdict->error == MPI_SUCCESS)
        verdict->error = error;
}

static inline bool verdict_withholds_data(const Verdict *verdict)
{
    return verdict->error != MPI_SUCCESS && !verdict->is_direct;
}

/* Notes an error if the bytes that came are not as many as were expected. */
static inline void verdict_check_length(Verdict *verdict, size_t came, size_t expected)
{
    if (LIKELY(came == expected) || verdict->error != MPI_SUCCESS)
        return;
    if (came > expected)
        verdict->error = MPIR_Error(MPI_ERR_TRUNCATE, "%zu bytes came for a buffer of %zu bytes",
                                    came, expected);
    else if (!verdict->is_direct)
        verdict->error = MPIR_Error(MPI_ERR_COUNT,
                                    "%zu bytes came where %zu were expected: the ranks' counts "
                                    "differ, or the call failed on another rank",
                                    came, expected);
}

#endif
