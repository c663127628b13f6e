/* MPI_Barrier, and agreeing on whether a collective has failed. */
#include "generated/coll.h"
#include "mpi/coll/collective.h"
#include "mpi/coll/shortcut.h"

/* After the round at distance d, a member has heard of the 2d - 1 members before it. */
static void barrier_by_dissemination(Plan *plan, const Team *team)
{
    for (int64_t distance = 1; distance < team->size; distance *= 2) {
        plan_send(plan, team, NO_DATA, team_neighbour(team, distance));
        plan_receive(plan, team, NO_DATA, team_neighbour(team, -distance));
        plan_wait(plan);
    }
}

/* Half a barrier: only the leader is sure to wait for all members. */
static void report_to_leader(Plan *plan, const Team *team)
{
    static const Exchange nothing = {.from = EVERYBODY, .to = LEADER};
    if (team->arena) {
        plan_exchange(plan, team, &nothing);
    } else if (team->subteams) {
        report_to_leader(plan, &team->subteams->own);
        if (is_leader(team->subteams))
            report_to_leader(plan, &team->subteams->leaders);
    } else {
        barrier_by_dissemination(plan, team);
    }
}

static void barrier_by_leaders(Plan *plan, const Subteams *subteams)
{
    report_to_leader(plan, &subteams->own);
    if (is_leader(subteams))
        plan_barrier(plan, &subteams->leaders);
    plan_bcast(plan, &subteams->own, NO_DATA, LEADER);
}

void plan_barrier(Plan *plan, const Team *team)
{
    static const Exchange nothing = {.from = EVERYBODY, .to = EVERYBODY};
    if (team->arena)
        plan_exchange(plan, team, &nothing);
    else if (team->subteams)
        barrier_by_leaders(plan, team->subteams);
    else
        barrier_by_dissemination(plan, team);
}

static void tell_all(Plan *plan, const Team *team)
{
    for (int distance = 1; distance < team->size; distance++) {
        plan_receive(plan, team, NO_DATA, team_neighbour(team, -distance));
        plan_send(plan, team, NO_DATA, team_neighbour(team, distance));
    }
    plan_wait(plan);
}

/* The messages are empty, and their stamps carry any error. It assumes that a job dies as a whole.
 * So each job first agrees by itself, and if there are only two, the one that survives is done.
 * Otherwise the jobs' leaders tell each other twice: if one dies now and only some notice in the
 * first round, the rest hear of it in the second. */
void plan_consensus(Plan *plan, const Subteams *jobs)
{
    barrier_by_dissemination(plan, &jobs->own);
    if (jobs->leaders.size == 2)
        return;
    if (is_leader(jobs)) {
        tell_all(plan, &jobs->leaders);
        plan->ignores_losses = true;
        tell_all(plan, &jobs->leaders);
        plan->ignores_losses = false;
    }
    plan_bcast(plan, &jobs->own, NO_DATA, LEADER);
}

static void barrier_across(Plan *plan)
{
    const Team remote = team_of_peers(plan->comm);
    plan_barrier(plan, plan->team);
    if (plan->team->rank == LEADER) {
        plan_send(plan, &remote, NO_DATA, LEADER);
        plan_receive(plan, &remote, NO_DATA, LEADER);
        plan_wait(plan);
    }
    plan_bcast(plan, plan->team, NO_DATA, LEADER);
}

int MPIR_Barrier(MPIR_Comm *comm, MPIR_Form *form)
{
    if (shortcut_is_open(comm, form))
        return shortcut_barrier(comm, collective_call(form));
    Plan plan;
    TRY(collective_begin(&plan, comm, form));
    if (MPIR_Comm_is_inter(comm))
        barrier_across(&plan);
    else
        plan_barrier(&plan, plan.team);
    return collective_submit(&plan);
}
