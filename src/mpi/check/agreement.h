/* An agreement compares what the ranks have passed to one collective call, beside the call itself.
 * It is over on a rank only when all have begun it, so waiting for it is a barrier. */
#ifndef SLUICE_CHECK_AGREEMENT_H
#define SLUICE_CHECK_AGREEMENT_H

#include "mpi/check/check.h"
#include "mpi/check/signature.h"

/* What all ranks must pass alike. */
typedef struct Terms {
    MPIR_Coll_call call;
    int root;
    char op[40];     /* "" where it is not significant */
    char detail[64]; /* anything else, in words */
    uint64_t digest; /* and what of that the words leave out */
    Signature block; /* of the data, if all of it has one signature */
} Terms;

typedef struct Agreement Agreement;

/* Returns NULL if notes do not reach all ranks. `form` is that of an MPIR_Form. */
Agreement *agreement_begin(MPIR_Comm *comm, int form, const Terms *terms);
/* For data whose signature is up to each pair of ranks. On an intercommunicator every rank calls
 * both for every remote rank. They accept NULL, as do the next three. */
void agreement_send(Agreement *agreement, int rank, const Signature *signature);
void agreement_expect(Agreement *agreement, int rank, const Signature *signature);
/* After those. Unless the form is nonblocking, it waits. */
void agreement_submit(Agreement *agreement);

/* When the thread leaves the call, and when the caller has no more use for the agreement. */
void agreement_leave_call(Agreement *agreement);
void agreement_let_go(Agreement *agreement);

/* ---- For gates. These do not accept NULL ---- */

MPIR_Comm *agreement_comm(const Agreement *agreement);
bool agreement_is_over(void *agreement);
void agreement_explain(void *agreement);
/* Has progress call `on_over` each time that it is over, until it is let go. */
void agreement_notify(Agreement *agreement, void (*on_over)(void *), void *argument);
/* Begins it again, for a start of a persistent collective. */
void agreement_repeat(Agreement *agreement);

#endif
