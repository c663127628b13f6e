/* An operation is one call, or a request from the call that makes it until it is freed. */
#ifndef SLUICE_CHECK_OPERATION_H
#define SLUICE_CHECK_OPERATION_H

#include "mpi/check/check.h"
#include "mpi/check/claim.h"
#include "mpi/check/message.h"
#include "mpi/request/request.h"

struct MPIR_Check {
    Call call;
    int holders; /* the call or its request, and a window until the access is complete */
    bool is_persistent;
    Claim claims[3];
    int claim_count;

    /* Each of these is zeroes in an operation of another kind. */
    Sending sending;
    Receiving receiving;
    struct Agreement *agreement;
    bool is_in_window; /* a window holds it, and will release its buffers */
    MPIR_Win *fetched; /* of a one-sided request that fetches, until it is completed */
    int fetched_rank;

    MPIR_Request *request;
    MPIR_Request_sort sort; /* the request's own, with a check before some steps */
    MPID_Link link;         /* among those with a request */
    Call start;             /* the latest MPI_Start or MPI_Startall */
    bool is_freed;          /* by MPI_Request_free */
    bool is_tested;
};

/* Gives a claim without spans. Once it has them, operation_hold holds it, or the start does. */
Claim *operation_claim(MPIR_Check *operation, const char *name, bool writes);
void operation_hold(MPIR_Check *operation);
/* The program may now use the buffers again. */
void operation_release_buffers(MPIR_Check *operation);
/* For each holder. */
void operation_let_go(MPIR_Check *operation);

/* Takes the operation off a matched probe's message, before that becomes a request. */
MPIR_Check *operation_detach(MPIR_Request *request);

/* Calls `visit` for each that has a request. */
void operations_visit(void (*visit)(MPIR_Check *operation));
/* Of those, the one that was made or started before `later`, or the latest for NULL; or NULL. */
const MPIR_Check *operation_before(const MPIR_Check *later);
/* At the end: reports a request that is still active. */
void operations_check_completed(void);

#endif
