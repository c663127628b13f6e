/* Planning: how an algorithm writes its schedule.
 *
 *     Plan plan;
 *     TRY(collective_begin(&plan, comm, form));
 *     plan_receive(&plan, plan.team, data, parent);
 *     plan_wait(&plan);
 *     ...
 *     return collective_submit(&plan);
 *
 * Nothing happens until the plan is submitted, and then the steps run in order. No planning call
 * returns an error: if memory runs out the rest is ignored, and submitting says so. */
#ifndef SLUICE_COLL_PLAN_H
#define SLUICE_COLL_PLAN_H

#include <stdalign.h>

#include "mpi/coll/schedule.h"
#include "mpi/coll/team.h"

enum { PLAN_ALIGNMENT = 16 };

typedef struct Plan {
    MPIR_Comm *comm;
    const MPIR_Form *form;
    const Team *team; /* this rank's group */
    uint64_t serial;  /* among the communicator's collectives of this form */
    Schedule schedule;
    struct Gpu_plan *gpu; /* or NULL */

    bool is_out_of_memory;
    bool ignores_losses; /* in the transfers that are being planned */
    bool has_transfers;  /* since the last wait */
    Step **end;          /* where the next step is linked in */
    Exchange_step **exchanges_end;
    char *unused;
    size_t unused_bytes;
    /* Steps and scratch buffers of a blocking call lie here, on its stack, as far as they fit. */
    alignas(PLAN_ALIGNMENT) char room[12 * KIB];
} Plan;

/* The caller says which collective it is: the schedule's context, call, number and verdict. */
void plan_init(Plan *plan, MPIR_Comm *comm, const MPIR_Form *form, const Team *team);
/* Runs the steps so far, whatever the form, and forgets them. */
int plan_run_now(Plan *plan);

/* ---- Steps ---- */

/* It takes the data's fields one by one: copying a struct that was just written would stall. */
void plan_transfer(Plan *plan, int kind, const Team *team, int member, void *base, size_t bytes,
                   const MPID_Layout *layout);

/* These two start a transfer with a member of the team. Those between two ranks match in order. */
static inline void plan_send(Plan *plan, const Team *team, MPID_Data data, int member)
{
    plan_transfer(plan, STEP_SEND, team, member, data.base, data.bytes, data.layout);
}

static inline void plan_receive(Plan *plan, const Team *team, MPID_Data data, int member)
{
    plan_transfer(plan, STEP_RECEIVE, team, member, data.base, data.bytes, data.layout);
}

/* Waits for all transfers. No other step does. */
void plan_wait(Plan *plan);
/* Does nothing if the two are the same buffer. */
void plan_copy(Plan *plan, MPID_Data to, MPID_Data from);
/* Copies the cells, column after column, to another buffer. */
void plan_transpose(Plan *plan, void *to, Matrix from);
/* out = left op right. `out` may be `right`, but not `left`. */
void plan_combine(Plan *plan, const Reduction *reduction, const void *left, const void *right,
                  void *out);
/* For a team that has an arena. */
void plan_exchange(Plan *plan, const Team *team, const Exchange *exchange);

/* Has the ranks check that they pass the same root and the same amount, since they choose the
 * algorithm by these. Either is 0 if there is none. An intercommunicator's two groups pass
 * different ones, and are not checked. */
static inline void plan_agree_on(Plan *plan, int root, size_t bytes)
{
    Verdict *verdict = &plan->schedule.verdict;
    if (!MPIR_Comm_is_inter(plan->comm))
        verdict->expected = stamp_sound(plan->schedule.call, plan->serial, root, bytes);
}

/* Says that the collective is direct, as Verdict explains. */
static inline void plan_direct(Plan *plan)
{
    plan->schedule.verdict.is_direct = true;
}

/* ---- What lasts as long as the schedule ---- */

/* Uninitialized memory, or NULL. */
void *plan_scratch(Plan *plan, size_t bytes);
/* A buffer for an operand of the reduction. */
void *plan_operand(Plan *plan, const Reduction *reduction);
/* Blocks of the counts given, one after the other from `base`. */
Blocks plan_end_to_end(Plan *plan, const void *base, const MPI_Count counts[], int ranks,
                       MPIR_Datatype *type);
/* Keeps a datatype or another object alive. Accepts NULL. */
void plan_hold(Plan *plan, void *object);
/* The same for all datatypes of `count` blocks. */
void plan_hold_types(Plan *plan, const Blocks *blocks, int count);

#endif
