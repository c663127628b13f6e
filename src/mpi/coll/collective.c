/* What a communicator keeps for its collectives: its team and its arena.
 *
 * An arena costs a few system calls and up to 2 MiB a member, so a communicator starts out with
 * messages and gets one only when it has proved busy. The members agree on it in a blocking call.
 */
#include "mpi/coll/collective.h"

#include <stdlib.h>

#include "mpi/coll/coll.h"
#include "mpi/errhan/errhan.h"

enum {
    /* The blocking call that first tries for an arena; it tries again at twice the count. The world
     * is made only once, so there a try that does not pay is lost only once. */
    BUSY_CALLS = 32,
    BUSY_WORLD_CALLS = 4,
    MOST_ARENAS = 16, /* in a process; persistent requests get none past half of that */
};

static void destroy_state(void *object)
{
    Coll_state *state = object;
    arena_leave(state->arena);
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

typedef struct Offer {
    uint64_t key;
    int is_made, is_crowded;
} Offer;

/* Unlike a broadcast, this fails on all members if one is dead, so they stop at the same step. */
static int combine_bytes(Plan *plan, const Team *node, void *bytes, size_t count, MPI_Op op)
{
    plan_allreduce(plan, node,
                   &(Reduction){bytes, bytes, (MPI_Count)count, byte_type(), MPIR_FIND(OP, op)});
    return plan_run_now(plan);
}

/* Gives all of the node's members an arena, or none of them. */
static int agree_on_arena(Plan *plan, const Team *node, int limit, Arena **agreed)
{
    Arena *arena = node->rank == LEADER ? arena_make(node, limit) : NULL;
    Offer offer = arena ? (Offer){arena->key, true, MPIR_Process.crowded} : (Offer){0};
    int error = combine_bytes(plan, node, &offer, sizeof offer, MPI_BOR);
    if (error || !offer.is_made) {
        arena_leave(arena);
        return error;
    }
    if (node->rank != LEADER)
        arena = arena_join(node, limit, offer.key);
    if (arena)
        arena->is_crowded = offer.is_crowded;

    unsigned char all_joined = arena != NULL;
    error = combine_bytes(plan, node, &all_joined, sizeof all_joined, MPI_BAND);
    if (!error && all_joined)
        *agreed = arena;
    else
        arena_leave(arena);
    return error;
}

static int try_for_arena(const Plan *plan, int limit, Arena **arena)
{
    const Team *node = plan->team->nodes ? &plan->team->nodes->own : plan->team;
    if (!node->shares_memory || node->size == 1)
        return MPI_SUCCESS;
    Plan talks;
    plan_init(&talks, plan->comm, &(MPIR_Form){.kind = MPIR_BLOCKING}, node);
    talks.schedule.context = context_for(plan->schedule.context, USE_ARENA);
    talks.schedule.call = plan->schedule.call;
    talks.schedule.number = plan->schedule.number;
    /* Ranks in different calls still agree, and the collective itself then finds the mismatch. */
    talks.schedule.verdict = verdict_expecting(stamp_of(MPIR_CALL_INTERNAL, STAMP_SOUND, 0));
    const int error = agree_on_arena(&talks, node, limit, arena);
    schedule_release(&talks.schedule);
    /* After a death the collective still runs, by messages: other nodes wait for it. */
    return error && MPIR_Class_of(error) != MPI_ERR_PROC_ABORTED ? error : MPI_SUCCESS;
}

static int choose_arena(Plan *plan, Coll_state *state)
{
    /* Ranks may start persistent requests in different orders, so these cannot take turns. */
    if (plan->form->kind == MPIR_PERSISTENT)
        return try_for_arena(plan, MOST_ARENAS / 2, &plan->schedule.arena);
    const uint64_t calls = plan->serial + 1;
    if (!state->arena && plan->form->kind == MPIR_BLOCKING && calls >= state->next_try) {
        state->next_try = 2 * calls;
        TRY(try_for_arena(plan, MOST_ARENAS, &state->arena));
    }
    plan->schedule.arena = state->arena;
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
    schedule->verdict = verdict_expecting(stamp_sound(schedule->call, plan->serial, 0, 0));
    return MPI_SUCCESS;
}

int collective_begin(Plan *plan, MPIR_Comm *comm, const MPIR_Form *form)
{
    TRY(collective_begin_by_messages(plan, comm, form));
    return MPIR_Comm_is_inter(comm) ? MPI_SUCCESS : choose_arena(plan, comm->coll);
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
    if (UNLIKELY(needs_consensus(plan)))
        plan_consensus(plan, plan->comm->coll->jobs);
    if (plan->form->kind != MPIR_BLOCKING && !plan->is_out_of_memory)
        return schedule_hand_over(&plan->schedule, plan->comm, plan->form->request);
    const int error = plan_run_now(plan);
    schedule_release(&plan->schedule);
    return error;
}

void MPIR_Coll_end_world(void)
{
    arena_end_world();
}

int MPIR_Coll_end(void)
{
    return arena_wait_for_retired();
}
