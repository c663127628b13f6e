/* A claim is an operation's right to one buffer, from when it starts until the program may know
 * that it is over. Meanwhile nothing else may write there, nor read what the operation writes. */
#ifndef SLUICE_CHECK_CLAIM_H
#define SLUICE_CHECK_CLAIM_H

#include "mpi/check/report.h"
#include "mpi/check/spans.h"

typedef struct Claim {
    Call call;
    const char *name; /* of the parameter */
    bool writes;
    Spans spans;

    bool is_held, is_on_gpu, is_sealed;
    uint64_t seal;
    MPID_Link link; /* among those that are held */
} Claim;

/* Checks the memory, and that no claim which is held conflicts with this one. */
void claim_hold(Claim *claim);
/* Notes what the buffer holds. From now on it must not change. */
void claim_seal(Claim *claim);
/* Checks that it is still there and has not changed, and lets go. It need not be held. */
void claim_release(Claim *claim);
/* The same without a check. */
void claim_drop(Claim *claim);

/* Of the start of the buffer. */
uint64_t claim_digest(const Claim *claim, size_t most_runs, size_t most_bytes);
_Noreturn void claim_accuse_of_change(const Claim *claim);

/* Only the check of the memory, for spans that are sorted. */
void claim_check_memory(const Claim *claim);

#endif
