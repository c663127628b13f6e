/* Schedules: one rank's part in one collective, as a list of steps that can stop and go on.
 *
 * An algorithm only writes the list (see plan.h). A blocking call runs it to the end, a nonblocking
 * one leaves it to progress, and a persistent request runs it again at each start. */
#ifndef SLUICE_COLL_SCHEDULE_H
#define SLUICE_COLL_SCHEDULE_H

#include "mpi/coll/context.h"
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
    const MPID_Comm *comm;
    int rank;
    Context_use use;
    bool ignores_loss; /* it is no error if that rank is dead */
    bool is_prepared;  /* `request` is ready for MPID_Start */

    /* While it is under way. */
    bool is_notice;
    Schedule *schedule;
    struct Transfer_step *earlier; /* of those under way */
    MPID_Comm own_comm;            /* `comm`, with the collective's context */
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
    Turn turn;
    struct Exchange_step *next_exchange;

    /* While it is in its arena's queues of these names. */
    Schedule *schedule;
    MPID_Link unfinished, unposted;
} Exchange_step;

/* An object or a block of memory that the steps need. */
typedef struct Holding {
    struct Holding *next;
    void *object; /* a reference; or NULL, and the holding is itself the head of the block */
} Holding;

struct Schedule {
    Step *steps;
    Holding *holdings;
    uint64_t context;
    MPIR_Coll_call call; /* for reports */
    int number;          /* the same: among the communicator's collectives */
    bool is_persistent;
    struct Hierarchy *hierarchy; /* a persistent one's own, or NULL */
    Exchange_step *exchanges;    /* the first of those steps */

    /* While it runs. */
    Step *next;
    Transfer_step *under_way;
    Verdict verdict;

    /* In the forms that do not block. */
    MPIR_Request *request;
    Exchange_step *first_queued;             /* it and the later ones are in their arenas' queues */
    const Step *awaited_exchange;            /* where it has stopped; NULL while it is running */
    void (*then)(void *argument, int error); /* see MPIR_Coll_then */
    void *argument;
};

/* Makes it ready to run from the first step, and takes its turns in the arenas. */
void schedule_rewind(Schedule *schedule);
/* Runs steps until one has to wait, and returns whether it reached the end. */
bool schedule_advance(Schedule *schedule);

/* For one that has stopped: whether at a wait for transfers, and not at an exchange. */
static inline bool schedule_awaits_transfer(const Schedule *schedule)
{
    return schedule->next->kind == STEP_WAIT;
}

/* Runs all steps, waiting in the manner of `comm`, and returns the first error. */
int schedule_run(Schedule *schedule, const MPIR_Comm *comm);
/* Prepares the transfers of a persistent one. Unlike starting them, that needs MPID_Lock. */
void schedule_prepare(Schedule *schedule);
/* Makes a request of a schedule that lies in one of its own holdings, and starts it unless it is
 * persistent. After a failure the schedule is released. */
int schedule_hand_over(Schedule *schedule, MPIR_Comm *comm, MPIR_Request **request);
/* Frees the holdings, in which the steps lie. */
void schedule_release(Schedule *schedule);

#endif
