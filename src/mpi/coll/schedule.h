/* Schedules: one rank's part in one collective, as a list of steps that can stop and go on.
 *
 * An algorithm only writes the list (see plan.h). A blocking call runs it to the end, a nonblocking
 * one leaves it to progress, and a persistent request runs it again at each start. */
#ifndef SLUICE_COLL_SCHEDULE_H
#define SLUICE_COLL_SCHEDULE_H

#include "mpi/coll/exchange.h"

typedef struct Schedule Schedule;

typedef struct Step {
    struct Step *next;
    enum {
        STEP_SEND,    /* a Transfer_step: starts it */
        STEP_RECEIVE, /* the same */
        STEP_WAIT,    /* until no transfer is under way */
        STEP_COPY,
        STEP_TRANSPOSE,
        STEP_COMBINE,
        STEP_EXCHANGE
    } kind;
} Step;

typedef struct Transfer_step {
    Step step;
    MPID_Data data;
    MPID_Comm *comm;
    int rank;
    Schedule *schedule;            /* while under way */
    struct Transfer_step *earlier; /* of those under way */
    MPID_Request request;
} Transfer_step;

typedef struct Copy_step {
    Step step;
    MPID_Data to, from;
} Copy_step;

/* Cells of bytes, row after row. */
typedef struct Matrix {
    const char *cells;
    size_t rows, columns, cell_bytes;
} Matrix;

typedef struct Transpose_step {
    Step step;
    char *to;
    Matrix from;
} Transpose_step;

typedef struct Combine_step {
    Step step;
    Reduction reduction; /* out = left op in */
    const void *left;
} Combine_step;

typedef struct Exchange_step {
    Step step;
    Exchange exchange;
} Exchange_step;

/* An object or a block of memory that the steps need. */
typedef struct Holding {
    struct Holding *next;
    void *object; /* a reference; or NULL, and the holding is itself the head of the block */
} Holding;

struct Schedule {
    Step *steps;
    Holding *holdings;
    int tag;
    bool is_persistent;
    Arena *arena;       /* or NULL; the communicator's, but a persistent one has its own */
    uint32_t exchanges; /* how many of the steps are */

    /* While it runs. */
    Step *next;
    Transfer_step *under_way;
    uint32_t turn; /* of the next exchange */
    Verdict verdict;

    /* In the forms that do not block. */
    MPIR_Request *request;
    MPID_Hook hook;
};

/* Runs all steps, waiting in the manner of `comm`, and returns the first error. */
int schedule_run(Schedule *schedule, const MPIR_Comm *comm);
/* Moves the schedule into a new request, and starts it unless it is persistent; or releases it. */
int schedule_hand_over(Schedule *schedule, MPIR_Comm *comm, MPIR_Request **request);
/* Lets go of the holdings, and so of the steps. */
void schedule_release(Schedule *schedule);

#endif
