/* What a communicator keeps for its collectives: its team and its arenas.
 *
 * An arena costs a few system calls and a few MiB a member, so a communicator starts out with
 * messages and gets one only when it has proved busy. The members agree on it in a blocking call.
 */
#include "mpi/coll/collective.h"

#include <stdlib.h>

#include "mpi/coll/coll.h"

enum {
    /* The blocking call that first tries for an arena; after a failure the count doubles. A program
     * may make many short-lived communicators, but only one world, so that can try sooner. */
    BUSY_CALLS = 32,
    BUSY_WORLD_CALLS = 4,
    MOST_ARENAS = 16, /* in a process; persistent requests get none past half of that */
};

static void destroy_state(void *object)
{
    Coll_state *state = object;
    hierarchy_leave(state->hierarchy);
    team_destroy(&state->team);
    free(state->jobs);
}

static int make_state(MPIR_Comm *comm)
{
    Coll_state *state = MPIR_Object_new(MPIR_KIND_PART, sizeof *state, destroy_state);
    if (!state)
        return MPIR_No_memory("a communicator's collectives");
    state->next_try = comm == &MPIR_world ? BUSY_WORLD_CALLS : BUSY_CALLS;
    int error = team_init(&state->team, comm);
    if (!error)
        error = team_find_jobs(&state->team, &state->jobs);
    if (error)
        MPIR_Release(state);
    else
        comm->coll = state;
    return error;
}

/* Has the plan use the shared memory that there is, or that it is now time to get. */
static int choose_hierarchy(Plan *plan, Coll_state *state)
{
    const Hierarchy *hierarchy;
    if (plan->form->kind == MPIR_PERSISTENT) {
        /* Ranks may start persistent requests in different orders, so these cannot share turns. */
        TRY(hierarchy_agree(plan, MOST_ARENAS / 2, &plan->schedule.hierarchy));
        hierarchy = plan->schedule.hierarchy;
    } else {
        const uint64_t calls = plan->serial + 1;
        if (!state->hierarchy && plan->form->kind == MPIR_BLOCKING && calls >= state->next_try) {
            state->next_try = 2 * calls;
            TRY(hierarchy_agree(plan, MOST_ARENAS, &state->hierarchy));
        }
        hierarchy = state->hierarchy;
    }
    if (hierarchy)
        plan->team = &hierarchy->team;
    return MPI_SUCCESS;
}

int collective_begin_by_messages(Plan *plan, MPIR_Comm *comm, const MPIR_Form *form)
{
    MPIR_Comm *group = MPIR_Comm_is_inter(comm) ? comm->local : comm;
    if (UNLIKELY(!group->coll))
        TRY(make_state(group));
    plan_init(plan, comm, form, &group->coll->team);
    plan->serial = comm->collectives[form->kind]++;
    Schedule *schedule = &plan->schedule;
    schedule->context = context_of_collective(comm, form->kind, plan->serial);
    schedule->call = collective_call(form);
    schedule->number = collective_number(comm);
    verdict_init(&schedule->verdict, stamp_sound(schedule->call, plan->serial, 0, 0));
    return MPI_SUCCESS;
}

int collective_begin(Plan *plan, MPIR_Comm *comm, const MPIR_Form *form)
{
    TRY(collective_begin_by_messages(plan, comm, form));
    return MPIR_Comm_is_inter(comm) ? MPI_SUCCESS : choose_hierarchy(plan, comm->coll);
}

/* A call such as MPI_Win_create runs several collectives, and stops at the first that fails. A rank
 * on which that one succeeded would wait in the next for ever. */
static bool needs_consensus(const Plan *plan)
{
    return plan->schedule.call < MPIR_CALL_COMPOSITE_END && !MPIR_Comm_is_inter(plan->comm) &&
           plan->comm->coll->jobs;
}

int collective_submit(Plan *plan)
{
    plan_wait(plan);
    if (UNLIKELY(plan->gpu))
        plan_copy(plan, plan->gpu->result, plan->gpu->staged_result);
    if (UNLIKELY(needs_consensus(plan)))
        plan_consensus(plan, plan->comm->coll->jobs);
    Schedule *lasting =
        plan->form->kind == MPIR_BLOCKING ? NULL : plan_scratch(plan, sizeof *lasting);
    if (lasting && !plan->is_out_of_memory) {
        *lasting = plan->schedule;
        return schedule_hand_over(lasting, plan->comm, plan->form->request);
    }
    const int error = plan_run_now(plan);
    schedule_release(&plan->schedule);
    return error;
}

const MPID_Variable *MPIR_Coll_counter(int index)
{
    static Arena_counts counts;
    static const MPID_Variable counters[MPIR_COLL_COUNTERS] = {
        {"coll_exchanges", "Steps of collectives in shared memory.", MPID_VARIABLE_COUNT,
         &counts.turns, NULL},
        {"coll_lines_read", "Cache lines with other ranks' flags that those steps have read.",
         MPID_VARIABLE_COUNT, &counts.lines_read, NULL},
        {"coll_widest_arena", "The most ranks that an arena of this rank has had.",
         MPID_VARIABLE_LEVEL, &counts.widest, NULL}};
    counts = arenas_sum_counts();
    return &counters[index];
}

void MPIR_Coll_end_world(void)
{
    arena_end_world();
}

int MPIR_Coll_end(void)
{
    return arena_wait_for_retired();
}
