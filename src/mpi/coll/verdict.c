/* The errors of collectives, and the notices that pass them on. */
#include "mpi/coll/verdict.h"

#include "mpi/errhan/errhan.h"

Stamp verdict_notice(const Verdict *verdict, int error)
{
    return stamp_of(stamp_call(verdict->expected), STAMP_FAILED,
                    (unsigned)MPIR_Class_to_device(MPIR_Class_of(error)));
}

void verdict_fail(Verdict *verdict, int error)
{
    if (verdict->error != MPI_SUCCESS)
        return;
    verdict->error = error;
    if (!verdict->is_direct)
        verdict->sent = verdict_notice(verdict, error);
}

void verdict_judge_length(Verdict *verdict, size_t came, size_t expected)
{
    if (verdict->error != MPI_SUCCESS)
        return;
    if (came == TOO_LONG)
        verdict_fail(verdict,
                     MPIR_Error(MPI_ERR_TRUNCATE,
                                "more bytes came than the buffer of %zu bytes holds: the ranks' "
                                "counts differ",
                                expected));
    else if (came > expected)
        verdict_fail(verdict,
                     MPIR_Error(MPI_ERR_TRUNCATE, "%zu bytes came for a buffer of %zu bytes", came,
                                expected));
    else if (came < expected && !verdict->is_direct)
        verdict_fail(verdict,
                     MPIR_Error(MPI_ERR_COUNT,
                                "%zu bytes came where %zu were expected: the ranks' counts differ",
                                came, expected));
}

static void fail_for_mismatch(Verdict *verdict, int rank, Stamp stamp)
{
    const MPIR_Coll_call own = stamp_call(verdict->expected), theirs = stamp_call(stamp);
    const MPIR_Coll_call other = theirs != own ? theirs : (MPIR_Coll_call)stamp_detail(stamp);
    verdict->sent = stamp_of(own, STAMP_MISMATCHED, other);
    if (theirs != own)
        verdict->error = MPIR_Error(MPI_ERR_NOT_SAME,
                                    "mismatched collectives: the communicator's rank %d calls %s "
                                    "where this rank calls %s",
                                    rank, MPIR_Coll_call_name(other), MPIR_Coll_call_name(own));
    else
        verdict->error =
            MPIR_Error(MPI_ERR_NOT_SAME,
                       "mismatched collectives: another rank calls %s where this rank calls %s",
                       MPIR_Coll_call_name(other), MPIR_Coll_call_name(own));
}

static int error_in_notice(int rank, Stamp stamp)
{
    const int error_class = MPIR_Class_from_device((int)stamp_detail(stamp));
    if (error_class == MPI_ERR_TRUNCATE || error_class == MPI_ERR_COUNT)
        return MPIR_Error(MPI_ERR_COUNT,
                          "the call failed on the communicator's rank %d: the ranks' counts differ",
                          rank);
    const char *cause = error_class == MPI_ERR_PROC_ABORTED ? ": a process that it needs is lost"
                        : error_class == MPI_ERR_NOT_SAME   ? ": the ranks' arguments differ"
                                                            : "";
    return MPIR_Error(error_class, "the call failed on the communicator's rank %d%s", rank, cause);
}

static void fail_for_arguments(Verdict *verdict, int rank)
{
    verdict_fail(verdict, MPIR_Error(MPI_ERR_NOT_SAME,
                                     "the communicator's rank %d passes another root or count, or "
                                     "has called more or fewer collectives before this one",
                                     rank));
}

void verdict_judge_block(Verdict *verdict, int rank, Stamp stamp, size_t came, size_t expected)
{
    if (verdict_is_mismatch(verdict))
        return;
    if (stamp_call(stamp) != stamp_call(verdict->expected) ||
        stamp_state(stamp) == STAMP_MISMATCHED) {
        fail_for_mismatch(verdict, rank, stamp);
        return;
    }
    if (verdict->error == MPI_SUCCESS && stamp_state(stamp) == STAMP_FAILED)
        verdict_fail(verdict, error_in_notice(rank, stamp));
    verdict_judge_length(verdict, came, expected);
    if (verdict->error == MPI_SUCCESS && stamp != verdict->expected)
        fail_for_arguments(verdict, rank);
}
